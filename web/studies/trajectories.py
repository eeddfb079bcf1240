"""The participants' own decisions, in the form that `spellrace record` writes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...evaluation.advice.adviser import step_of
from ...evaluation.advice.review import decisions
from ...evaluation.recording.npz import npz_writer
from ...evaluation.recording.rows import RecordedUnit, Rows
from ...evaluation.recording.running import header_of
from .records import StudyGame


def write_trajectories(path: Path, games: Sequence[StudyGame], played_by: str) -> None:
    """Of games that are over. Each goes by its table's number, as in the CSV files."""
    header = header_of(games[0].replay.game, [played_by], len(games), None)
    with npz_writer(path, header | {"played_by": played_by}) as write:
        for row, replay in games:
            seat, number, end = row["seat"], row["table"], replay.state()
            if not (made := decisions(replay, seat)):
                continue
            states, actions = zip(*made, strict=True)
            last = np.arange(len(made)) == len(made) - 1
            rows = Rows(
                np.full(len(made), number, np.int64),
                np.full(len(made), seat, np.int8),
                np.array([state.observation(seat) for state in states]),
                np.array([state.action_mask(seat) for state in states]),
                np.array(actions, np.int64),
                np.where(last, row["return"], 0).astype(np.float32),
                last & (not end.truncated),
                last & end.truncated,
            )
            write(RecordedUnit(range(number, number + 1), rows, step_of(end)))
