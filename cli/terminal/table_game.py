"""One game between people and agents at a terminal."""

import contextlib
import functools
import sys
from collections.abc import Sequence
from typing import Any

from ...agents.player import Player
from ...agents.specs import parse_spec
from ...common.errors import brief
from ...envs.display.ink import short_name
from ...envs.display.narrator import Story, Words
from ...envs.display.replay import Replay, Seat
from ...envs.display.scenes import ONLOOKER, Scene
from ...envs.engine.randomness import seed_key
from ...evaluation.advice import words as advice_words
from ...evaluation.advice.adviser import Adviser
from ...evaluation.table.session import THROW, THROW_ALL, Session, cast_of, rng_for
from . import asking
from .output import say
from .save_file import SaveFile
from .screen import FIGURE_GAP, Board, Screen
from .seating import pawns_for

_HELP = (
    "Type a choice's number, or enough of its name. You may also type:",
    "rules   the rules, with this board's numbers\n"
    "hint    what the best agent would choose, and each choice's chances\n"
    "save    keep the game, to go on with `spellrace play FILE`\n"
    "quit    leave the game",
)
_WORKING = "Working out a hint. The first one can take ten seconds..."


class TableGame:
    """`begun` is the game so far, which may have no moves and no cast."""

    def __init__(
        self, begun: Replay, seated: Sequence[Seat], seed: int | None, file: SaveFile
    ) -> None:
        game = begun.game
        self._file, self._begun, self._seated, self._key = file, begun, seated, seed_key(seed)
        self.people = [seat for seat, one in enumerate(seated) if one.person]
        self._players = {
            seat: Player(one.label, parse_spec(one.agent).load(game), game, 1)
            for seat, one in enumerate(seated)
            if one.agent is not None
        }
        self._secrets = len(self.people) > 1 and not game.open_hands
        self._screen, self._terminal = Screen(bool(self.people)), Words(game, "terminal")
        self._story: Story
        self._session: Session

    @functools.cached_property
    def _adviser(self) -> Adviser:
        return Adviser(self._session.game)

    def sit_down(self, pawns: Sequence[str]) -> None:
        """Settle the pawns and who starts, or else retell the moves so far."""
        game, moves, cast = self._begun.game, self._begun.moves, self._begun.cast
        if cast is None or pawns:
            dealer = rng_for(self._key, "figures", self._begun)
            looks = pawns_for(game, self._seated, pawns, dealer, self._screen, self._ask_early)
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
                game,
                lambda asked, several: asking.ask_seats(asked, known, several, self._ask_early),
            )
        begun = Replay(game, moves, cast, self._seated)
        self._session = Session(begun, self._players, self._key, self._screen.live)
        viewer = ONLOOKER if self._secrets else next(iter(self.people), None)
        self._story = Story(game.new_state(), viewer, cast)
        if not moves and self._story.state.seat is not None:
            self._screen.tell([f"{cast.names[self._story.state.seat]} starts."])
        for move in moves:
            self._tell(move)
        self._screen.mark_read()

    def play(self) -> None:
        self._screen.tell(self._file.keep(self.replay()))
        self._follow()
        while awaited := self._session.awaited():
            self._session.commit(awaited[0], self._answer_of(awaited[0]))
            self._follow()
        self._screen.show(self._board(self._story.scene()))

    def offer_to_save(self) -> None:
        """A game that has no file yet would be lost on leaving."""
        with contextlib.suppress(EOFError):
            while self._file.path is None and self._session.state.kind != "terminal":
                answer = asking.read("Save the game first? (yes, save FILE, or Enter for no): ")
                word, _, name = answer.partition(" ")
                if word.lower() in ("", "n", "no"):
                    return
                if word.lower() in ("y", "yes", "save"):
                    outcome = self._file.save_as(name, self.replay())
                    say(*[outcome] * (self._file.path is None))

    def review(self) -> None:
        with contextlib.suppress(EOFError):
            if self._screen.live:
                asking.read("Press Enter for a review of the choices, or type quit: ")
                say("", "Looking back at the choices...")
            say(*advice_words.reviewed(self._adviser, self.replay(), self.people))

    def replay(self) -> Replay:
        return self._session.replay()

    def _follow(self) -> None:
        for move in self._session.advance():
            self._tell(move)
            self._screen.tell(self._file.keep(self.replay()))
            if interlude := self._story.interlude():
                self._pause("Press Enter to go on: ", interlude)

    def _tell(self, move: Any) -> None:
        routine = self._story.in_routine  # the board shows how a deal came out
        lines = self._story.apply(move)
        self._screen.tell([] if routine else lines)

    def _answer_of(self, seat: int) -> int:
        game, state = self._session.game, self._session.state
        offers, who = self._session.offers(seat), self._called(seat)
        if THROW in offers:
            prompt = f"{who}, press Enter to {self._session.throwing_verb()} (or type all): "
            return THROW_ALL if self._pause(prompt, self._story.scene()).lower() == "all" else THROW
        hidden = self._secrets and self._session.must_look_alone(seat)
        if hidden and sys.stdin.isatty():
            self._ask(f"{who}, press Enter when the others look away: ", self._story.scene())
        try:
            scene = self._story.scene(seat if hidden else None)
            return self._choose(
                seat, scene, secretly=hidden and (game.simultaneous or state.may_hide(seat))
            )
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
                self._screen.remark(self._board(scene), listed, _WORKING, relist=False)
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
            if page := self._page_for(answer):
                self._screen.page(page)
            elif command.lower() == "save":
                note = self._file.save_as(rest, self.replay())
            elif answer.lower() == "hint" and choices is None:
                note = "There is no choice to make just now."
            else:
                return answer

    def _ask_early(self, prompt: str) -> str:
        """As `_ask`, while there is no board to show."""
        while page := self._page_for(answer := asking.read(prompt)):
            say(*"\n\n".join(page).splitlines(), "")
        return answer

    def _page_for(self, answer: str) -> Sequence[str]:
        if answer.lower() == "rules":
            return list(self._terminal.rules(self._begun.game))
        return _HELP if answer.lower() in ("help", "?") else ()

    def _board(self, scene: Scene) -> Board:
        return functools.partial(self._terminal.screen, self._story.state.game, scene)

    def _called(self, seat: int) -> str:
        return short_name(self._story.cast.names[seat])
