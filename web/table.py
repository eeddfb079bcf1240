"""One table on the server. It referees, and tells each screen only what its seats may know."""

import asyncio
import threading
import time
from http import HTTPStatus
from typing import Any

from ..envs.display.narrator import Words
from ..envs.display.panels import Outlook
from ..envs.display.replay import Replay, file_text
from ..envs.display.scenes import ONLOOKER, View
from ..evaluation.table.session import THROW, THROW_ALL, Session
from .agents import Agents, about, remembers
from .frames import Spectator
from .memories import keep_memories, recall
from .refusal import RefusalError
from .store import Database, Decision

Seats = tuple[int, ...]  # those of one screen. The screen of a stored replay has none
UNNAMED = {"here": "player", "friend": "friend", "study": "you"}


class ServedTable:
    """Its methods take turns on any threads, but news is for the event loop alone."""

    def __init__(self, number: int, store: Database, agents: Agents) -> None:
        self.number, self._store, self._agents = number, store, agents
        self._lock, self._is_awake = threading.Lock(), False
        self._waiting: dict[asyncio.Event, str] = {}  # with the tab that waits

    @property
    def is_quick(self) -> bool:
        """Whether anything that is asked of it now will take only a moment."""
        is_free = self._is_awake and not (self._lock.locked() or self.is_replay)
        is_watched = is_free and bool(self._spectators)
        return is_watched and all(one.is_quick for one in self._players.values())

    def wake(self) -> None:
        """Read it from the store, if that has not been done. All else needs this first."""
        with self._lock:
            if not self._is_awake:
                self._restore()

    async def news(self, tab: str) -> None:
        """Wait until another tab has changed something."""
        self._waiting[event := asyncio.Event()] = tab
        try:
            await event.wait()
        finally:
            del self._waiting[event]

    def announce_change(self, by_tab: str = "") -> None:
        for event, tab in self._waiting.items():
            if not tab or tab != by_tab:
                event.set()

    def play(self, move: Decision) -> None:
        """Once this returns the move is stored, but not flushed. A repeat changes nothing."""
        with self._lock:
            if self._store.answers_at(self.number, move.node).get(move.seat) == move.answer:
                return
            if move.answer not in self._offers(move.node, move.seat):
                raise RefusalError(HTTPStatus.CONFLICT, "That choice is not open just now.")
            try:
                self._session.commit(move.seat, move.answer)
                self._advance(move)
            except Exception:
                self._restore()  # so that nobody is shown what was not stored
                raise

    def seen_from(self, seats: Seats, since: int) -> dict[str, Any]:
        """All that a screen is sent, with the frames from number `since` on."""
        with self._lock:
            spectator = self._spectator(seats)
            awaited = [] if self.is_replay else self._session.awaited()
            own, names = [seat for seat in awaited if seat in seats], self._cast.names
            seated = self._seated
            return {
                "version": self.version,
                "game": self.game.label,
                "seats": seats,
                "names": names,
                "about": [about(one.agent) if self.participant is None else "" for one in seated],
                "since": since,
                "frames": spectator.frames[since:],
                "ask": self._ask(own[0], spectator, alone=len(seats) == 1) if own else None,
                "chosen": self._chosen(seats[0]) if len(seats) == 1 else None,
                "waiting": [names[seat] for seat in awaited if seat not in seats],
                "over": not awaited,
                "table": None if awaited or self.participant else self.number,
                "hints": self.gives_hints,
                "series": None if self.participant or self.is_replay else self._series(not awaited),
            }

    def people(self) -> list[int]:
        return [seat for seat, one in enumerate(self._seated) if one.person]

    def before_hint(self, node: int, seat: int) -> tuple[Replay, list[str]]:
        """Note that one was asked for. Returns the game so far, and the seat's choices."""
        with self._lock:
            if not self.gives_hints:
                raise RefusalError(HTTPStatus.FORBIDDEN, "This game has no hints.")
            if not _is_a_choice(self._offers(node, seat)):
                raise RefusalError(HTTPStatus.CONFLICT, "There is no choice to make just now.")
            self._store.add_hint(self.number, node, seat)  # the next move flushes it
            choices = self._choices(seat, self._session.state.view())
            return self._session.replay(), [one["label"] for one in choices]

    def for_review(self) -> Replay:
        with self._lock:
            if self.participant is not None or (self._session.awaited() and not self.is_replay):
                raise RefusalError(HTTPStatus.FORBIDDEN, "This game has no review now.")
            return self._session.replay()

    def _restore(self) -> None:
        self._is_awake = False
        begun = self._store.replay_at(row := self._store.table(self.number))
        assert begun.cast is not None
        self.game, self._cast, self.looks = begun.game, begun.cast, tuple(begun.cast.looks)
        self._words, self._page = Words(self.game), Words(self.game, "page")
        self.gives_hints, self.participant = bool(row["hints"]), row["participant"]
        self.is_replay, self._moved = row["seed"] is None, row["moved"]
        self._seated = begun.seats or []
        seated = enumerate([] if row["is_over"] else self._seated)
        players = {at: self._agents.player(one, self.game) for at, one in seated if not one.person}
        self._players, self._earlier_games = players, row["earlier_games"]
        self._keeps_memory = row["keeps_memory"]
        caught_up = recall(self._store, row, begun, players) if players else []
        self._session = Session(
            begun, players, row["seed"] or 0, throws_by_hand=True, caught_up=caught_up
        )
        self._spectators: dict[int | None, Spectator] = {}
        for seat, answer in self._store.answers_at(self.number, len(begun.moves)).items():
            self._session.commit(seat, answer)
        self.version = self._store.count_decisions(self.number)
        if not (row["is_over"] or self._session.awaited()):
            self._advance(None)
        self._is_awake = True

    def _advance(self, move: Decision | None) -> None:
        """Play on to the next person's choice, and store all of it or nothing."""
        now, played = time.time(), list(self._session.advance())
        with self._store.writing(flush=move is None):
            if move is not None:
                self._store.add_decision(self.number, move, now, waited=now - self._moved)
            if played:
                self._moved, over = time.time(), not self._session.awaited()
                replay = file_text(self._session.replay())
                self._store.set_replay(self.number, replay, over, self._moved)
                if self._earlier_games is not None:  # it is in a series
                    keep_memories(self._store, self.number, self._players)
        self.version += move is not None

    def _series(self, over: bool) -> dict[str, Any]:
        keeping = self._players.items() if self._keeps_memory else ()
        return {
            "game": (self._earlier_games or 0) + 1,
            "remembering": [seat for seat, one in keeping if remembers(one.agent)],
            "has_next": over and self._store.table_after(self.number) is not None,
        }

    def _offers(self, node: int, seat: int) -> list[int]:
        is_now = node == len(self._session.state.history) and not self.is_replay
        return self._session.offers(seat) if is_now else []

    def _spectator(self, seats: Seats) -> Spectator:
        viewer = None if self.is_replay else seats[0] if len(seats) == 1 else ONLOOKER
        if viewer not in self._spectators:
            self._spectators[viewer] = Spectator(self._session.replay(), viewer)
        self._spectators[viewer].follow(self._session.state.history)
        return self._spectators[viewer]

    def _ask(self, seat: int, spectator: Spectator, alone: bool) -> dict[str, Any]:
        game, state = self.game, self._session.state
        hidden = not alone and self._session.must_look_alone(seat)
        choices = self._choices(seat, view := state.view())
        throwing = choices[0]["answer"] == THROW
        return {
            "node": len(state.history),
            "seat": seat,
            "called": self._called(seat),
            "choices": choices,
            "usual": THROW if throwing else self._words.usual_action(game, view),
            "has_hint": _is_a_choice(self._session.offers(seat)),
            "tips": self._page.tips(game, view, seat),
            "private": spectator.frame_for(seat) if hidden else None,
        }

    def _called(self, seat: int) -> str:
        """Her own name, or if she gave none, her pawn's."""
        name = self._seated[seat].label
        return self._words.FIGURES[self.looks[seat]] if name in UNNAMED.values() else name

    def _chosen(self, seat: int) -> dict[str, Any] | None:
        answer = self._session.committed(seat)
        return None if answer is None else self._choice(seat, self._session.state.view(), answer)

    def _choices(self, seat: int, view: View) -> list[dict[str, Any]]:
        return [self._choice(seat, view, answer) for answer in self._session.offers(seat)]

    def _choice(self, seat: int, view: View, answer: int) -> dict[str, Any]:
        if answer == THROW:
            label, outlook = f"roll to {self._session.throwing_verb()}", Outlook()
        elif answer == THROW_ALL:
            label, outlook = "roll the rest for me", Outlook()
        else:
            label = self._words.explain_action(self.game, view, [*self._cast.names], seat, answer)
            outlook = self._page.outlook(self.game, view, seat, answer)
        return {"answer": answer, "label": label, "icon": outlook.icon, "places": outlook.places}


def _is_a_choice(offers: list[int]) -> bool:
    """One that a hint could help with."""
    return len(offers) > 1 and THROW not in offers
