"""Learners that update on each mistake."""
