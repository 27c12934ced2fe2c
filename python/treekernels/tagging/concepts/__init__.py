"""Annotations of an utterance, as sequences of concepts and as trees."""
