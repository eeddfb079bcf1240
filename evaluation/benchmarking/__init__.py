"""Versioned tasks, and studies of methods over their seeds."""
