"""Monte Carlo search over what a seat cannot see."""

from .ismcts import Search

__all__ = ["Search"]
