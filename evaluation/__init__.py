"""Matches, tournaments, statistics, exploitability and reports."""

from ..common.workers.ray_cluster import private_ray
from .balancing.running import Balance, balance
from .benchmarking.study import Benchmark, benchmark
from .exact.bounds import ExploitBounds
from .exact.exploitability import RaceExploit, TeamExploit, TreeExploit, exact_match, exploit
from .exact.grading import Grade, grade
from .exact.mistakes import Mistake
from .matches import Match, match
from .recording.running import Recording, record
from .statistics import Estimate, Moments
from .tournaments.running import Tournament, tournament
from .tournaments.store import stored_replay

__all__ = [
    "Balance",
    "Benchmark",
    "Estimate",
    "ExploitBounds",
    "Grade",
    "Match",
    "Mistake",
    "Moments",
    "RaceExploit",
    "Recording",
    "TeamExploit",
    "Tournament",
    "TreeExploit",
    "balance",
    "benchmark",
    "exact_match",
    "exploit",
    "grade",
    "match",
    "private_ray",
    "record",
    "stored_replay",
    "tournament",
]
