"""Exact answers for any small game, from its whole tree."""
