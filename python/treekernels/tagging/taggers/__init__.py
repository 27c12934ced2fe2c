"""The estimators: each `fit` makes a scorer, and every answer is that scorer's."""
