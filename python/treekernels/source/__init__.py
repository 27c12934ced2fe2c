"""Source code: reading it as trees, and finding the programs that are alike."""
