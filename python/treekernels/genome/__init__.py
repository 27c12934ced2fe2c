"""A genomicist's files around a model of DNA: genomes, variants, peaks and LS-GKM's models."""
