"""The learning behind a network: how many steps, among whom and where."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from ...envs.boards import Boards, BoardsLike, held_out_as
from ...envs.engine.game import Game

STEPS, PARTNERS, PARTNER_STEPS = "steps", "partners", "partner_steps"  # what can be unknown
SHIPPED = "shipped_"  # begins the id of a run that comes with the package, and is free as a partner

Count = TypeVar("Count", int, "Effort")


class Effort(NamedTuple):
    steps: int
    branched_steps: int = 0  # only tried, by looking ahead


class Provenance(NamedTuple):
    """Every stored network has one. Whatever makes a network from others adds theirs to its own.

    Runs are kept by their ids, so one that is met twice, or at two checkpoints, counts once.
    """

    runs: Mapping[str, Effort] = {}  # its own, and all that it started from
    partner_runs: Mapping[str, int] = {}  # the steps behind its co-players, however far back
    met: frozenset[str] = frozenset()  # the marks of the agents and boards in its past
    unknown: frozenset[str] = frozenset()
    rollout_steps: int = 0  # of its own run, which can stop only between rollouts

    @property
    def steps(self) -> int:
        """As far as they are known."""
        return sum(run.steps for run in self.runs.values())

    @property
    def branched_steps(self) -> int:
        return sum(run.branched_steps for run in self.runs.values())

    @property
    def partner_steps(self) -> int:
        """Those that `steps` does not hold already."""
        return sum(
            max(steps - self.runs.get(run, Effort(0)).steps, 0)
            for run, steps in self.partner_runs.items()
            if not run.startswith(SHIPPED)
        )

    def after(self, run: str, effort: Effort, rollout_steps: int = 0) -> "Provenance":
        """Once its own run has come this far."""
        return self._replace(runs={**self.runs, run: effort}, rollout_steps=rollout_steps)

    def inheriting(self, start: "Provenance") -> "Provenance":
        """With all that lies behind an agent whose weights or choices it took over."""
        return self._replace(
            runs=_furthest(self.runs, start.runs),
            partner_runs=_furthest(self.partner_runs, start.partner_runs),
            met=self.met | start.met,
            unknown=self.unknown | start.unknown,
        )

    def among(self, partners: Iterable["Provenance"]) -> "Provenance":
        """With the past of the co-players that it learns among."""
        record = self
        for partner in partners:
            own = {run: effort.steps for run, effort in partner.runs.items()}
            unknown = {PARTNER_STEPS if what == STEPS else what for what in partner.unknown}
            behind = _furthest(own, partner.partner_runs)
            record = record.inheriting(Provenance({}, behind, partner.met, frozenset(unknown)))
        return record

    def meeting(self, marks: Iterable[str]) -> "Provenance":
        return self._replace(met=self.met.union(marks))

    def lacking(self, *unknown: str) -> "Provenance":
        return self._replace(unknown=self.unknown.union(unknown))

    def on_boards(self, game: Game, boards: BoardsLike = ()) -> "Provenance":
        """With the marks of any held-out boards that it learns on. No generator draws one."""
        played = Boards(game, boards).listed if boards else [game]
        return self.meeting(mark for board in played for mark in held_out_as(board))

    def to_dict(self) -> dict[str, Any]:
        runs = {run: effort._asdict() for run, effort in self.runs.items()}
        sets = {"met": sorted(self.met), "unknown": sorted(self.unknown)}
        return self._asdict() | {"runs": runs, "partner_runs": dict(self.partner_runs), **sets}

    @classmethod
    def from_dict(cls, stored: Any) -> "Provenance":
        """What a file says. If that is damaged, nothing is known."""
        try:
            record = cls(
                {run: Effort(**effort) for run, effort in stored["runs"].items()},
                dict(stored["partner_runs"]),
                frozenset(map(str, stored["met"])),
                frozenset(map(str, stored["unknown"])),
                stored["rollout_steps"],
            )
        except (AttributeError, LookupError, TypeError, ValueError):
            return UNKNOWN
        counts = [count for effort in record.runs.values() for count in effort]
        counts += [*record.partner_runs.values(), record.rollout_steps]
        return record if all(type(count) is int and count >= 0 for count in counts) else UNKNOWN


UNKNOWN = Provenance().lacking(STEPS, PARTNERS)


def _furthest(first: Mapping[str, Count], second: Mapping[str, Count]) -> dict[str, Count]:
    return {**first, **{run: max(far, first.get(run, far)) for run, far in second.items()}}
