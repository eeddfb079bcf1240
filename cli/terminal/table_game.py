"""One game between people and agents at a terminal."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...agents.player import Player
from ...agents.specs import Entrant, load
from ...envs.display.narrator import Story, Words, described
from ...envs.display.replay import Replay
from ...envs.display.scenes import ONLOOKER, Cast
from ...envs.engine.batch import Step
from ...envs.engine.game import Game
from ...envs.engine.randomness import derive_seed, seed_key
from ...envs.engine.state import observations_of
from . import asking
from .output import say

HUMAN = "human"
_CLEAR_SCREEN = "\033[2J\033[3J\033[H"


class TableGame:
    def __init__(self, game: Game, seated: Sequence[Entrant], seed: int | None) -> None:
        key = seed_key(seed)
        self._dice, self._rng, dealer = (
            np.random.default_rng(derive_seed(key, use)) for use in ("dice", "agents", "figures")
        )
        self._people = [seat for seat, one in enumerate(seated) if one.source == HUMAN]
        self._players = {
            seat: Player(one.label, load(one, game), game, 1)
            for seat, one in enumerate(seated)
            if seat not in self._people
        }
        figures = Words(game).FIGURES
        looks = dealer.permutation(len(figures))[: game.num_players].tolist()
        names = [f"{figures[look]} ({one.label})" for look, one in zip(looks, seated, strict=True)]
        self._secrets = len(self._people) > 1 and not game.open_hands
        viewer = ONLOOKER if self._secrets else next(iter(self._people), None)
        self._story = Story(game.new_state(), viewer, Cast(names, looks))

    def replay(self) -> Replay:
        state = self._story.state
        return Replay(state.game, state.history, self._story.cast)

    def play(self) -> None:
        say(*(f"Seat {seat}: {name}" for seat, name in enumerate(self._story.cast.names)))
        self._settle_who_starts()
        story = self._story
        while story.state.kind != "terminal":
            routine = story.in_routine  # the board shows how a deal came out
            lines = story.apply(self._next_move())
            say(*([] if routine else lines))
        self._show_board(None)

    def _settle_who_starts(self) -> None:
        game, story = self._story.state.game, self._story

        def ask_seats(question: str, several: bool) -> list[int]:
            return asking.ask_seats(question, game.num_players, several)

        if self._people:
            story.state = story.words.ask_who_starts(game, ask_seats).new_state()
        if story.state.seat is not None:
            say(f"{story.cast.names[story.state.seat]} starts.")

    def _next_move(self) -> Any:
        state = self._story.state
        if state.kind == "chance":
            outcomes, probabilities = zip(*state.chance_outcomes(), strict=True)
            return self._dice.choice(outcomes, p=probabilities)
        if state.seat is not None:
            return self._action_of(state.seat)
        return [self._action_of(seat) for seat in range(state.game.num_players)]

    def _action_of(self, seat: int) -> int:
        if seat in self._players:
            return int(
                self._players[seat].choose(self._as_step(), np.zeros(1, int), seat, self._rng)[0]
            )
        state, names = self._story.state, list(self._story.cast.names)
        game, legal = state.game, state.legal_actions(seat)
        if game.simultaneous and legal == [game.idle_action]:
            return game.idle_action
        # Where all choose at once, a seat's only action is as secret as any.
        hidden = self._secrets and (game.simultaneous or len(legal) > 1)
        if hidden and sys.stdin.isatty():
            asking.wait(f"{names[seat]}, press Enter when the others look away: ")
        explain = self._story.words.explain_action
        choices = {action: explain(game, state.view(), names, seat, action) for action in legal}
        try:
            self._show_board(seat if hidden or not self._secrets else None)
            return asking.choose(names[seat], choices, secretly=hidden and game.simultaneous)
        finally:
            if hidden and sys.stdout.isatty():
                print(_CLEAR_SCREEN, end="", flush=True)

    def _as_step(self) -> Step:
        state = self._story.state
        masks = np.array([state.action_mask(seat) for seat in range(state.game.num_players)])[None]
        observations, no = observations_of(state.game, state.record)[None], np.zeros(1, np.bool_)
        acting = np.asarray(masks.any(axis=2))
        rewards = np.zeros(masks.shape[:2], np.float32)
        return Step(observations, masks, acting, rewards, no, no, np.zeros(1, np.int64))

    def _show_board(self, seat: int | None) -> None:
        game = self._story.state.game
        say("", *described(game, self._story.scene(seat)).splitlines(), "")
