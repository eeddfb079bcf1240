"""Alfea in words and pictures."""
