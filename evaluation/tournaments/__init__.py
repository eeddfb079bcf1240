"""Every seating on shared deals, kept as it goes, and summed up."""

from .running import Tournament, tournament

__all__ = ["Tournament", "tournament"]
