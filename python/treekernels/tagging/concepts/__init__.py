"""Concept tagging: re-ranking a first tagger's annotations with a kernel."""
