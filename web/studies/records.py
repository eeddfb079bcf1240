"""What a study's store holds, as rows: participants, answers, games and decisions."""

import datetime
from typing import Any, NamedTuple

import numpy as np

from ...common.errors import InputError
from ...common.progress import progress_bar
from ...common.workers.jobs import run_jobs
from ...envs.display.replay import Replay
from ...evaluation.advice.review import cost_of, decisions
from ...evaluation.reports.text_tables import figure_columns
from ...evaluation.results import payoff_of
from ..advice import adviser_for
from ..store import Store
from .design import Step, Study

Row = dict[str, Any]
PEOPLE, SCRIPTS = "people", "scripts"


class StudyGame(NamedTuple):
    row: Row
    replay: Replay


class Records(NamedTuple):
    """Only `participants` holds ids. The rest know a participant by a number."""

    study: Study
    participants: list[Row]
    answers: list[Row]
    games: list[StudyGame]
    decisions: list[Row]


def read_records(store: Store, workers: int | None) -> Records:
    if (stored := store.fact("study")) is None:
        raise InputError(f"{store.file} holds no study. `spellrace serve --study FILE` runs one")
    records = Records(Study.model_validate_json(stored), [], [], [], [])
    made: dict[tuple[int, int], Row] = {}  # by table and node
    with store.unchanging():
        for participant in store.rows("SELECT * FROM participants ORDER BY number"):
            _read_participant(store, participant, records, made)
    with progress_bar("weighing the choices", len(records.games)) as report:
        for done, (game, weighed) in enumerate(run_jobs(_weighed, records.games, workers), 1):
            for node, figures in weighed.items():
                made.get((game.row["table"], node), {}).update(figures)
            report(done)
    records.decisions.extend(made.values())
    return records


def _read_participant(
    store: Store, participant: Any, records: Records, made: dict[tuple[int, int], Row]
) -> None:
    number, steps = participant["number"], records.study.steps(participant["ordering"])
    query = "SELECT decisions.*, hints.seat IS NOT NULL AS hinted FROM decisions JOIN tables ON "
    query += "table_number = number LEFT JOIN hints USING (table_number, node, seat) "
    decided = store.rows(f"{query} WHERE participant = ? ORDER BY number, node", number)
    scripted = participant["scripted"] or any(one["scripted"] for one in decided)
    who = {"participant": number, "played_by": SCRIPTS if scripted else PEOPLE}
    order = dict.fromkeys(step.condition for step in steps if step.condition)
    records.participants.append(
        who
        | {"id": participant["id"], "finished": participant["step"] == len(steps) - 1}
        | {"order": ", ".join(order), "began": _time(participant["began"])}
        | {"last_step": _time(participant["seen"]), "query": participant["query"]}
    )
    numeric = {one.name for one in records.study.questions if one.is_numeric}
    query = "SELECT step, question, answer FROM answers WHERE participant = ? ORDER BY rowid"
    for step, question, answer in store.rows(query, number):
        where = _place_of(steps[step]) | {"question": question}
        records.answers.append(
            who | where | {"answer": float(answer) if question in numeric else answer}
        )
    for table in store.rows("SELECT * FROM tables WHERE participant = ? ORDER BY step", number):
        replay, step = store.replay(table["number"]), steps[table["step"]]
        where = _place_of(step) | {"practice": not step.condition}
        where |= {"game": step.game + 1, "table": table["number"]}
        records.games.append(StudyGame(who | where | _outcome(replay), replay))
        for one in decided:
            if one["table_number"] == table["number"] and one["answer"] >= 0:  # else it is a die
                made[table["number"], one["node"]] = who | where | _decision(replay, one)


def _place_of(step: Step) -> Row:
    return {"condition": step.condition, "shown_as": step.partner}


def _outcome(replay: Replay) -> Row:
    seat, end = [one.person for one in replay.seats or ()].index(True), replay.state()
    returns, over = np.array([end.returns()]), end.kind == "terminal"
    results = {"payoff": float(payoff_of(replay.game).of(returns)[0, seat])}
    results["return"] = float(returns[0, seat])
    return {"seat": seat, "over": over} | (results if over else dict.fromkeys(results))


def _decision(replay: Replay, stored: Any) -> Row:
    return {
        "node": stored["node"],
        "seat": stored["seat"],
        "action": replay.game.action_names[stored["answer"]],
        "time": _time(stored["at"]),
        "seconds": stored["thought"],
        "server_seconds": round(stored["waited"], 3),
        "hinted": bool(stored["hinted"]),
    }


def _weighed(game: StudyGame) -> dict[int, Row]:
    """What each of the participant's decisions cost, by its node."""
    adviser, seat, found = adviser_for(game.replay.game), game.row["seat"], {}
    for state, action in decisions(game.replay, seat):
        slip = cost_of(adviser, state, seat, action)
        found[len(state.history)] = {
            "choices": len(state.legal_actions(seat)),
            "adviser": adviser.name,
            "advised": state.game.action_names[slip.better],
            **figure_columns("cost", slip.cost.to_dict()),
        }
    return found


def _time(seconds: float) -> str:
    return datetime.datetime.fromtimestamp(seconds, datetime.UTC).isoformat(timespec="milliseconds")
