"""Matches, tournaments, statistics, exploitability and reports."""

from ..common.workers.ray_cluster import private_ray
from .balancing.running import Balance, balance
from .benchmarking.puzzle_sets import task_puzzles
from .benchmarking.study import Benchmark, benchmark
from .exact.bounds import ExploitBounds
from .exact.exploitability import RaceExploit, TeamExploit, TreeExploit, exact_match, exploit
from .exact.grading import Grade, grade
from .exact.mistakes import Mistake
from .exact.puzzle_rewards import move_reward
from .exact.puzzles import puzzles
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
    "move_reward",
    "private_ray",
    "puzzles",
    "record",
    "stored_replay",
    "task_puzzles",
    "tournament",
]
