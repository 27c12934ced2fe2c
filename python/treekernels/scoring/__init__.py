"""Fitted models. They import neither scikit-learn nor SciPy, and so start fast."""
