"""One game between people and agents at a terminal."""

import contextlib
import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...agents.interface import has_memory
from ...agents.player import Player
from ...agents.specs import Entrant, load
from ...common.errors import brief
from ...envs.display.ink import short_name
from ...envs.display.narrator import Story, Words
from ...envs.display.replay import Replay, Seat
from ...envs.display.scenes import ONLOOKER, Scene
from ...envs.engine.randomness import derive_seed, seed_key
from ...evaluation.advice import words as advice_words
from ...evaluation.advice.adviser import Adviser, step_of
from . import asking
from .output import say
from .save_file import SaveFile
from .screen import FIGURE_GAP, Board, Screen
from .seating import cast_of, pawns_for

_HELP = (
    "Type a choice's number, or enough of its name. You may also type:",
    "rules   the rules, with this board's numbers\n"
    "hint    what the best agent would choose, and each choice's chances\n"
    "save    keep the game, to go on with `spellrace play FILE`\n"
    "quit    leave the game",
)


class TableGame:
    """`begun` is the game so far, which may have no moves and no cast."""

    def __init__(
        self, begun: Replay, seated: Sequence[Seat], seed: int | None, file: SaveFile
    ) -> None:
        game, key, resumed = begun.game, seed_key(seed), [len(begun.moves)] * bool(begun.moves)
        self._dice, self._rng, self._dealer = (
            np.random.default_rng(derive_seed(key, use, *resumed))
            for use in ("dice", "agents", "figures")
        )
        self._file, self._begun, self._seated = file, begun, seated
        self.people = [seat for seat, one in enumerate(seated) if one.person]
        self._players = {
            seat: Player(one.label, load(Entrant(one.label, one.agent), game), game, 1)
            for seat, one in enumerate(seated)
            if not one.person
        }
        self._secrets = len(self.people) > 1 and not game.open_hands
        self._screen, self._terminal = Screen(bool(self.people)), Words(game, "terminal")
        self._story: Story
        self._throws_by_hand = True

    @functools.cached_property
    def _adviser(self) -> Adviser:
        return Adviser(self._story.state.game)

    def sit_down(self, pawns: Sequence[str]) -> None:
        """Settle the pawns and who starts, or else retell the moves so far."""
        game, moves, cast = self._begun.game, self._begun.moves, self._begun.cast
        if cast is None or pawns:
            looks = pawns_for(game, self._seated, pawns, self._dealer, self._screen)
        else:
            looks = list(cast.looks)
        cast, words = cast_of(game, self._seated, looks), Words(game)
        say(*(f"Seat {seat}: {name}" for seat, name in enumerate(cast.names)))
        if self.people and not moves:
            known = [
                [one.label, words.FIGURES[look]]
                for one, look in zip(self._seated, looks, strict=True)
            ]
            known[self.people[0]] += ["me", "I"] * (len(self.people) == 1)
            game = words.ask_who_starts(
                game, lambda question, several: asking.ask_seats(question, known, several)
            )
        viewer = ONLOOKER if self._secrets else next(iter(self.people), None)
        self._story = Story(game.new_state(), viewer, cast)
        if not moves and self._story.state.seat is not None:
            self._screen.tell([f"{cast.names[self._story.state.seat]} starts."])
        for move in moves:
            self._remind_agents()
            self._apply(move)
        self._screen.mark_read()

    def play(self) -> None:
        self._screen.tell(self._file.keep(self.replay()))
        while self._story.state.kind != "terminal":
            self._apply(self._next_move())
            self._screen.tell(self._file.keep(self.replay()))
            if interlude := self._story.interlude():
                self._pause("Press Enter to go on: ", interlude)
        self._screen.show(self._board(self._story.scene()))

    def review(self) -> None:
        if self._screen.live:
            with contextlib.suppress(EOFError):
                asking.read("Press Enter for a review of the choices, or type quit: ")
                say("", *advice_words.reviewed(self._adviser, self.replay(), self.people))
        else:
            say(*advice_words.reviewed(self._adviser, self.replay(), self.people))

    def replay(self) -> Replay:
        state = self._story.state
        return Replay(state.game, state.history, self._story.cast, self._seated)

    def _apply(self, move: Any) -> None:
        routine = self._story.in_routine  # the board shows how a deal came out
        lines = self._story.apply(move)
        self._screen.tell([] if routine else lines)

    def _remind_agents(self) -> None:
        """An agent with memory is shown again what it saw."""
        for seat, player in self._players.items():
            if has_memory(player.agent) and self._story.state.legal_actions(seat):
                self._action_of(seat)

    def _next_move(self) -> Any:
        state = self._story.state
        if state.kind == "chance":
            self._let_them_throw()
            outcomes, probabilities = zip(*state.chance_outcomes(), strict=True)
            return self._dice.choice(outcomes, p=probabilities)
        self._throws_by_hand = True
        if state.seat is not None:
            return self._action_of(state.seat)
        return [self._action_of(seat) for seat in range(state.game.num_players)]

    def _let_them_throw(self) -> None:
        seat, verb = self._story.words.roller(self._story.state.view()) or (None, "")
        if seat in self.people and self._screen.live and self._throws_by_hand:
            prompt = f"{self._called(seat)}, press Enter to {verb} (or type all): "
            self._throws_by_hand = self._pause(prompt, self._story.scene()).lower() != "all"

    def _action_of(self, seat: int) -> int:
        state = self._story.state
        if seat in self._players:
            player = self._players[seat]
            return int(player.choose(step_of(state), np.zeros(1, int), seat, self._rng)[0])
        game, legal = state.game, state.legal_actions(seat)
        if game.simultaneous and legal == [game.idle_action]:
            return game.idle_action
        # Where all choose at once, a seat's only action is as secret as any.
        hidden = self._secrets and (game.simultaneous or len(legal) > 1)
        if hidden and sys.stdin.isatty():
            prompt = f"{self._called(seat)}, press Enter when the others look away: "
            self._ask(prompt, self._story.scene())
        try:
            scene = self._story.scene(seat if hidden else None)
            return self._choose(seat, scene, secretly=hidden and game.simultaneous)
        finally:
            self._screen.mark_read()
            if hidden:
                self._screen.wipe()

    def _choose(self, seat: int, scene: Scene, secretly: bool) -> int:
        state, words, who = self._story.state, self._story.words, self._called(seat)
        legal, names = state.legal_actions(seat), list(self._story.cast.names)
        choices = [
            words.explain_action(state.game, state.view(), names, seat, one) for one in legal
        ]
        forced = len(legal) == 1
        usual = legal[0] if forced else words.usual_action(state.game, state.view())
        # A secret prompt may go to a terminal that is not cleared, so it names no choice.
        listed, prompt = choices, f"{who}, your choice: "
        if forced and not secretly:
            listed, prompt = [], f"{who}, press Enter to {choices[0]}: "
        elif usual is not None and not secretly:
            prompt = f"{who}, your choice (Enter to {choices[legal.index(usual)]}): "
        note, hinted = None, False
        while True:
            answer = self._ask(prompt, scene, listed, note, secretly, relist=hinted)
            if usual is not None and not answer:
                return int(usual)
            if hinted := answer.lower() == "hint":
                advice = self._adviser.advise(state, seat)
                figures, note = advice_words.hint(state.game, advice, choices)
                listed = [*map(FIGURE_GAP.join, zip(choices, figures, strict=True))]
            elif len(found := asking.matches(answer, choices)) == 1:
                return legal[found[0]]
            else:
                cause = "fits several choices" if found else "is not a choice"
                what = brief(answer[:20]) if answer and not secretly else "That"
                note = f"{what} {cause}: type a name, a number up to {len(legal)}, or help."

    def _pause(self, prompt: str, scene: Scene) -> str:
        """Show a moment, and at a terminal wait."""
        if not self._screen.live:
            self._screen.show(self._board(scene))
            return ""
        answer = self._ask(prompt, scene)
        self._screen.mark_read()
        return answer

    def _ask(
        self,
        prompt: str,
        scene: Scene,
        choices: Sequence[str] | None = None,
        note: str | None = None,
        secretly: bool = False,
        relist: bool = False,
    ) -> str:
        """The first answer that is none of the commands which hold at every prompt."""
        board = self._board(scene)
        while True:
            if note is None:
                self._screen.show(board, choices or ())
            else:
                self._screen.remark(board, choices or (), note, relist)
            answer, note, relist = asking.read(prompt, secretly), "", False
            command, _, rest = answer.partition(" ")
            if answer.lower() in ("help", "?"):
                self._screen.page(_HELP)
            elif answer.lower() == "rules":
                self._screen.page(self._terminal.rules(self._story.state.game))
            elif command.lower() == "save":
                note = self._file.save_as(rest, self.replay())
            elif answer.lower() == "hint" and choices is None:
                note = "There is no choice to make just now."
            else:
                return answer

    def _board(self, scene: Scene) -> Board:
        return functools.partial(self._terminal.screen, self._story.state.game, scene)

    def _called(self, seat: int) -> str:
        return short_name(self._story.cast.names[seat])
