"""Exact answers for tiny Alfea games."""
