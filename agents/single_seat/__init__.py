"""A game seen from one seat, with agents in the others."""
