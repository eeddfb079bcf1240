"""Participants' ways through a study, as the store keeps them."""

import collections
import difflib
import functools
import re
import secrets
import time
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, urlencode

from ...common import limits
from ...common.errors import InputError, brief
from ..refusal import RefusalError
from ..store import Database, ErasurePendingError, SeriesPlace
from ..tables import HOUR, ServedTables
from .commitment import commit_to
from .design import PLACEHOLDER, Step, Study

_ID = re.compile(r"[\w.@+-]{1,100}")


class Participants:
    def __init__(self, tables: ServedTables, study: Study) -> None:
        self._tables, self._store, self._study = tables, tables.store, study
        commit_to(study, tables.store, tables.agents)
        # A study that has begun goes on storing the parameters that it has stored so far.
        stored = (parse_qsl(query) for query in tables.store.participants_queries())
        self._kept = {study.id_parameter, *(study.kept_parameters or ())}
        self._kept |= {name for pairs in stored for name, _ in pairs}

    def join(self, query: str, nonce: str, scripted: bool) -> str:
        """Called on consent, before which nothing is stored. Returns the participant's token."""
        kept = [pair for pair in parse_qsl(query) if pair[0] in self._kept]
        given = id_in(query, self._study)
        with self._store.writing():
            given = _as_stored(self._store, given)
            token = self._store.token_for("participant", given, nonce)
            if self._store.participant(token):
                return token
            if self._store.participant_with_id(given):
                message = "You began in another browser. Go on there, or ask us for a new link."
                raise RefusalError(HTTPStatus.CONFLICT, message)
            if len(self._store.participant_numbers()) >= limits.STORED_TABLES.most:
                raise RefusalError(HTTPStatus.FORBIDDEN, "This study is full.")
            start = self._rarest_start(scripted)
            self._store.add_participant(given, token, urlencode(kept), start, scripted)
        return token

    def page(self, token: str) -> dict[str, Any]:
        """What the participant is to do now. It names neither a condition nor an agent."""
        row, study = self._row(token), self._study
        steps = study.steps(row["ordering"])
        step = steps[row["step"]]
        page = {"title": study.title, "step": row["step"], "steps": len(steps), "kind": step.kind}
        page |= {"heading": step.partner, "text": step.text, "id": row["id"]}
        if step.kind == "game":
            assert step.block is not None
            page["heading"] = f"{step.partner}: game {step.game + 1} of {step.block.games}"
            first_game = next(one for one in steps if one.kind == "game")
            page["tips"] = not step.condition if study.practice else step is first_game
            page["table"] = self._begun_table(token, row, step)
        elif step.kind == "questions":
            page["questions"] = [one.model_dump(exclude={"name", "when"}) for one in step.questions]
            page["longest_answer"] = limits.ANSWER.most
        elif step.kind == "done":
            page["code"] = study.completion_code
            page["url"] = study.link(study.completion_url, row["id"])
        return page

    def finish_step(self, token: str, number: int, answers: Sequence[str], scripted: bool) -> None:
        """Any step but the present one has been finished, or is not due, and is left alone."""
        with self._store.writing():
            row = self._row(token)
            step = self._study.steps(row["ordering"])[row["step"]]
            if number != row["step"] or step.kind == "done":
                return
            if step.kind == "game" and not self._store.finished_table(row["number"], number):
                raise RefusalError(HTTPStatus.CONFLICT, "This game is not over yet.")
            self._store.finish_step(row, _checked(step, answers), scripted)

    def withdraw(self, token: str) -> None:
        """It is confirmed only once no file holds her data. Until then the page asks again."""
        if row := self._store.participant(token):
            self._store.delete_participant(row["number"])
        try:
            self._store.erase_deleted()
        except ErasurePendingError:
            message = "You have withdrawn. Your data are still being erased."
            raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, message) from None

    def _row(self, token: str) -> Any:
        if row := self._store.participant(token):
            return row
        raise RefusalError(
            HTTPStatus.NOT_FOUND,
            "This link leads to no participant here. If you took part, your data have been "
            "deleted, or you have been given a new link.",
        )

    def _rarest_start(self, scripted: bool) -> tuple[int, int]:
        """An order and a first seat. Those of whoever has given up are dealt out again."""
        last_step, since = len(self._study.steps(0)) - 1, time.time() - HOUR
        taken = self._store.starts_taken(scripted, last_step, since)
        by_order = collections.Counter(ordering for ordering, _ in taken)
        order = min(range(len(self._study.orders)), key=by_order.__getitem__)
        by_seat = collections.Counter(seat for ordering, seat in taken if ordering == order)
        return order, min(range(self._study.board.num_players), key=by_seat.__getitem__)

    def _begun_table(self, token: str, row: Any, step: Step) -> str:
        assert step.block is not None
        board, own = self._study.board, _table_token(self._store, token, row["step"])
        seated, place = self._study.seats(step, row["first_seat"]), (row["number"], row["step"])
        previous = self._store.finished_table(row["number"], row["step"] - 1) if step.game else None
        series = (
            SeriesPlace(step.block.keep_memory, previous, step.game)
            if self._study.is_series(step.block)
            else None
        )
        self._tables.begin(own, board, seated, (), step.block.hints, place, series)
        return own


def id_in(query: str, study: Study) -> str:
    given = dict(parse_qsl(query)).get(study.id_parameter, "").strip()
    given = given.replace(" ", "+")  # which a query reads as a space
    if not _ID.fullmatch(given) or PLACEHOLDER.search(f"={given}"):
        message = f"This link lacks your id ({study.id_parameter}). Open it from your invitation."
        raise RefusalError(HTTPStatus.BAD_REQUEST, message)
    return given


def _as_stored(store: Database, given: str) -> str:
    """People type their ids in any case."""
    alike = [one for one in store.participant_ids() if one.casefold() == given.casefold()]
    return alike[0] if len(alike) == 1 else given


def _table_token(store: Database, token: str, step: int) -> str:
    return store.token_for("game", token, step)


def new_address(store: Database, given: str) -> str:
    """For one who has lost her browser. Her old address then leads nowhere."""
    number, token = _number_of(store, given), secrets.token_hex(16)
    with store.writing():
        store.replace_token(number, token, functools.partial(_table_token, store, token))
    return f"{store.fact('url') or 'THE_STUDYS_ADDRESS'}#participant={token}"


def delete_participant(store: Database, given: str) -> None:
    store.delete_participant(_number_of(store, given))


def _number_of(store: Database, given: str) -> int:
    if not (row := store.participant_with_id(_as_stored(store, given.strip()))):
        ids = store.participant_ids()
        near = difflib.get_close_matches(given.strip().casefold(), [*map(str.casefold, ids)])
        alike = " or ".join(
            repr(one) for match in dict.fromkeys(near) for one in ids if one.casefold() == match
        )
        raise InputError(
            f"{store.file} has no participant with the id {brief(given)}, so nothing was changed"
            + f". Did you mean {alike}?" * bool(alike)
        )
    return int(row["number"])


def _checked(step: Step, answers: Sequence[str]) -> dict[str, str]:
    if len(answers) != len(step.questions):
        raise RefusalError(HTTPStatus.BAD_REQUEST, f"{len(step.questions)} answers are needed.")
    given = list(zip(step.questions, map(str.strip, answers), strict=True))
    for question, answer in given:
        if not question.accepts(answer):
            raise RefusalError(HTTPStatus.BAD_REQUEST, f"Please check: {question.text}")
    return {question.name: answer for question, answer in given if answer}
