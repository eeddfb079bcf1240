"""Search over what a seat cannot see: by Monte Carlo, or with a trained guide."""

from .guided import GuidedSearch
from .ismcts import Search

__all__ = ["GuidedSearch", "Search"]
