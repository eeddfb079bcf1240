"""Agents and exact answers for the race."""
