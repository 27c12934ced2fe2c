"""Parsed sentences, and the trees that are cut from them."""
