"""The models that give each token a tag, and the features that they read."""
