"""What is known of words apart from any sentence: lists of them, and their vectors."""
