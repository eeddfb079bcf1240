"""What a board is like, for those who design it."""
