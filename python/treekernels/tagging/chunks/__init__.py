"""Spans of tokens: how tags write them, and how they are scored."""
