"""The probability that a chunk, a slot or a frame is right."""
