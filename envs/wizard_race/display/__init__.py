"""The race in words and pictures."""
