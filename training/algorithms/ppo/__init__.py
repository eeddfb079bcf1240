"""Proximal policy optimisation: ours, and sb3-contrib's."""
