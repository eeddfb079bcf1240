"""What a study's store holds, as rows: participants, answers, games and decisions."""

import collections
import datetime
import re
from typing import Any, NamedTuple

import numpy as np

from ...common.errors import InputError
from ...envs.display.replay import Replay
from ...evaluation.results import payoff_of
from ..store import Database, ParticipantRows
from .design import Question, Step, Study
from .prices import Decided, prices_of

Row = dict[str, Any]
PEOPLE, SCRIPTS = "people", "scripts"
_NOUN = "(?i:partner|opponent)s?"
_PARTNER = re.compile(rf"\b{_NOUN}\s+([A-Z])\b")
_PARTNER_ALONE = re.compile(rf"(?:{_NOUN}\s+)?([A-Za-z])")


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

    def only_of(self, numbers: set[int]) -> "Records":
        participants, answers, decided = (
            [row for row in rows if row["participant"] in numbers]
            for rows in (self.participants, self.answers, self.decisions)
        )
        games = [game for game in self.games if game.row["participant"] in numbers]
        return Records(self.study, participants, answers, games, decided)

    def finishers(self, played_by: str) -> dict[str, list[int]]:
        """By order, with every order."""
        orders = map(self.study.order_in_words, range(len(self.study.orders)))
        found: dict[str, list[int]] = {order: [] for order in orders}
        for one in self.participants:
            if one["finished"] and one["played_by"] == played_by:
                found[one["order"]].append(one["participant"])
        return found


def read_records(store: Database, workers: int | None) -> Records:
    if (stored := store.fact("study")) is None:
        raise InputError(f"{store.file} holds no study. `spellrace serve --study FILE` runs one")
    records = Records(Study.model_validate_json(stored), [], [], [], [])
    for rows in filter(None, map(store.all_of_participant, store.participant_numbers())):
        _add_participant(store, rows, records)
    nodes = collections.defaultdict(set)
    for row in records.decisions:
        nodes[row["table"]].add(row["node"])
    games = [
        Decided(row["table"], replay, row["seat"], frozenset(nodes[row["table"]]))
        for row, replay in records.games
    ]
    prices = prices_of(store, games, workers)
    for row in records.decisions:
        row |= prices[row["table"]][row["node"]]._asdict()
    return records


def _add_participant(store: Database, rows: ParticipantRows, records: Records) -> None:
    participant, study = rows.participant, records.study
    steps, order = (
        study.steps(participant["ordering"]),
        study.order_in_words(participant["ordering"]),
    )
    scripted = participant["scripted"] or any(one["scripted"] for one in rows.decisions)
    who = {"participant": participant["number"], "played_by": SCRIPTS if scripted else PEOPLE}
    records.participants.append(
        who
        | {"id": participant["id"], "finished": participant["step"] == len(steps) - 1}
        | {"order": order, "began": _time(participant["began"])}
        | {"last_step": _time(participant["seen"]), "query": participant["query"]}
        | _stop_at(steps, participant["step"])
    )
    questions = {one.name: one for one in study.questions}
    lettered = {step.partner[-1]: step for step in steps if step.condition}
    for one in rows.answers:
        answer = _answer(questions[one["question"]], one["answer"], lettered)
        records.answers.append(who | _place_of(steps[one["step"]]) | answer)
    for table in rows.tables:
        replay, step = store.replay_at(table), steps[table["step"]]
        where = _place_of(step) | {"practice": not step.condition}
        where |= {"game": step.game + 1, "table": table["number"]}
        records.games.append(StudyGame(who | where | _outcome(replay), replay))
        for one in rows.decisions:
            if one["table_number"] == table["number"] and one["answer"] >= 0:  # else it is a die
                records.decisions.append(who | where | _decision(replay, one))


def _stop_at(steps: list[Step], number: int) -> Row:
    """Where one who has not finished is, or was last."""
    step = steps[number]
    what = {"text": "instructions", "game": f"game {step.game + 1}"}.get(step.kind, step.kind)
    if step.block is None and step.kind == "questions":
        what = f"questions {step.questions[0].when}"
    words = f"{step.partner}: {what}" if step.partner else what
    facts = {"step": number + 1, "stopped_at": words, "stopped_in": step.condition}
    return dict.fromkeys(facts) if step.kind == "done" else facts


def _answer(question: Question, given: str, lettered: dict[str, Step]) -> Row:
    """A letter is another condition in each order, so this also says what it was for her."""

    def condition(found: re.Match[str]) -> str:
        step = lettered.get(found[1].upper())
        return step.condition if step else found[0]

    answer = float(given) if question.is_numeric else given
    picked = given if question.kind == "choice" else ""
    alone = re.search(_NOUN, f"{question.text} {picked}") and _PARTNER_ALONE.fullmatch(picked)
    unblinded = condition(alone) if alone else _PARTNER.sub(condition, picked)
    texts = " ".join([question.text, *question.ends])
    named = [lettered[one] for one in sorted(lettered.keys() & _PARTNER.findall(texts))]
    return {
        "question": question.name,
        "answer": answer,
        "unblinded": unblinded or answer,
        "about": ", ".join(f"{step.partner} = {step.condition}" for step in named),
    }


def asked(answer: Row) -> str:
    """What its question is called in a table. One that names a partner differs by order."""
    return f"{answer['question']} ({answer['about']})" if answer["about"] else answer["question"]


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


def _time(seconds: float) -> str:
    return datetime.datetime.fromtimestamp(seconds, datetime.UTC).isoformat(timespec="milliseconds")
