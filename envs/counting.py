"""What a game's `counts` returns, and the two hooks that fill its row.

Examples:
    >>> envs.counting.Counts((envs.counting.Count("turns", "turns taken"),)).names
    ['turns']
"""

from .engine.rulebook import count_end, count_move
from .traits.counts import Count, Counts, Landings

__all__ = ["Count", "Counts", "Landings", "count_end", "count_move"]
