"""Matches, tournaments, statistics, exploitability and reports."""

from .exploitability import RaceExploit, TeamExploit, exact_match, exploit
from .matches import Match, match
from .statistics import Estimate
from .store import stored_replay
from .tournaments import Tournament, tournament

__all__ = [
    "Estimate",
    "Match",
    "RaceExploit",
    "TeamExploit",
    "Tournament",
    "exact_match",
    "exploit",
    "match",
    "stored_replay",
    "tournament",
]
