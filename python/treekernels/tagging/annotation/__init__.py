"""Active learning: choosing what to annotate next."""
