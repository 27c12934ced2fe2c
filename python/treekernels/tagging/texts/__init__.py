"""Raw texts: their tokens, and their spans as tags."""
