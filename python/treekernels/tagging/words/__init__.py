"""What taggers see of words: features, lists of words, and vectors."""
