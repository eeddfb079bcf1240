"""Exact answers for the two-player race."""
