"""Trained networks, played in NumPy, and their files."""
