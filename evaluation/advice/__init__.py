"""Advice for a person who plays: hints, and a review of the game."""
