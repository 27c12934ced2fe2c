"""A kernel as a fixed number of features, for data too large for the exact solver."""
