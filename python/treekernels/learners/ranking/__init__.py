"""Ranking items within a query, and choosing the best of a list of candidates."""
