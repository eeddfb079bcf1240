"""An agent that asks a language model."""

import contextlib
import copy
import json
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError, brief, whole_number
from ...common.files import PathLike, user_path
from ...envs.display import plain
from ...envs.display.narrator import Words
from ...envs.engine import registry
from ...envs.engine.game import Game
from ..interface import checked_rows, only_actions
from .replies import action_in

FORMAT, VERSION = "spellrace-transcript", 1
_HOW_TO_ANSWER = "End your reply with one legal move, in square brackets."
_QUOTED_LETTERS = 200
_MOST_THREADS = 1024


class Answers(NamedTuple):
    """How well a `TextAgent` kept to the form. A forced move is not asked for, and not counted.

    Attributes:
        choices: How many it was asked for.
        retried: How many of those it was asked for twice, as its reply named no legal move.
        at_random: How many were then played at random.

    Examples:
        >>> print(agents.Answers(200, 30, 5))
        of 200 choices, 30 were asked for twice, and 5 (2.5%) were played at random
    """

    choices: int = 0
    retried: int = 0
    at_random: int = 0

    def __str__(self) -> str:
        share = self.at_random / max(self.choices, 1)
        return (
            f"of {self.choices:,} choices, {self.retried:,} were asked for twice, and "
            f"{self.at_random:,} ({share:.1%}) were played at random"
        )


class TextAgent:
    """Plays by asking a function from a prompt to a reply, such as a language model.

    A prompt holds the rules, the seat's observation and its legal moves, and nothing else. A reply
    may give its move as `[move]`, `\\boxed{move}` or `Final Answer: move`, or be just the move. If
    it names no legal one, the agent asks once more, and then plays a legal move at random.

    Args:
        game: A name, a preset, a board file or a `Game`.
        ask: `ask(prompt)` returns the reply as text.
        batch_size: If given, `ask` takes a list of up to this many prompts, and returns a list.
        threads: How many calls of `ask` may be under way at once.
        transcripts: A file to which each choice is added, as a line of JSON.
        name: Its label in results. A benchmark's folder reuses what it holds under this name, so
            change it with the model. With none, nothing is reused.
        **settings: Game settings to change.

    Raises:
        InputError: If an argument is wrong, or two actions of the game have the same name.

    Examples:
        >>> agent = agents.TextAgent("wizard_race", lambda prompt: "I will [advance].")
        >>> found = evaluation.match("wizard_race", [agent, "random"], games=20)
        >>> 0 < agent.answers.at_random < agent.answers.choices  # in a duel it cannot advance
        True
    """

    def __init__(
        self,
        game: registry.GameLike,
        ask: Callable[[Any], Any],
        *,
        batch_size: int | None = None,
        threads: int = 1,
        transcripts: PathLike | None = None,
        name: str | None = None,
        **settings: Any,
    ) -> None:
        if not callable(ask):
            raise InputError(f"ask must be a function from a prompt to a reply, not {brief(ask)}")
        self.ask, self.model_name, self.name = ask, name, name or type(self).__name__
        self._batch_size = None if batch_size is None else whole_number("batch_size", batch_size, 1)
        self._threads = whole_number("threads", threads, 1, _MOST_THREADS)
        self._counts = np.zeros(len(Answers._fields), np.int64)
        self._take_board(registry.load(game, **settings))
        self._transcripts = None if transcripts is None else user_path(transcripts).absolute()
        _check_is_ours(self._transcripts)
        self._keep([])  # so that a bad path shows before anything is paid for

    @property
    def answers(self) -> Answers:
        """Its counts so far, in this process."""
        return Answers(*self._counts.tolist())

    def prompt(self, observation: Array, mask: Array) -> str:
        """What it asks for one seat's (size,) observation and (actions,) mask."""
        (observation,), (mask,) = checked_rows(self.game, [observation], [mask])  # type: ignore[arg-type]
        legal, names = np.flatnonzero(mask).tolist(), self.game.action_names
        briefing = self.game.registration.part("briefing", plain.briefing)
        situation, glosses = briefing(self.game, observation, legal)
        moves = [
            f"- [{names[at]}] {gloss}".strip() for at, gloss in zip(legal, glosses, strict=True)
        ]
        parts = {"Rules": [self._rules], "Situation": situation, "Legal moves": moves}
        sections = ("\n".join([f"# {heading}", *lines]) for heading, lines in parts.items())
        return "\n\n".join([*sections, _HOW_TO_ANSWER])

    def act(self, observations: Array, masks: Array, rng: np.random.Generator) -> Array:
        """(n,) legal actions. `rng` is used only for those that are played at random."""
        observations, masks = checked_rows(self.game, observations, masks)
        actions, open_rows = only_actions(masks)
        at_once = (self._batch_size or 1) * self._threads
        for first in range(0, len(open_rows), at_once):
            rows = open_rows[first : first + at_once]
            actions[rows] = self._choose(observations[rows], masks[rows], rng)
        return actions

    def for_board(self, game: Game) -> "TextAgent":
        """The same agent on other settings. The two share their counts."""
        twin = copy.copy(self)
        twin._take_board(game)
        return twin

    def _take_board(self, game: Game) -> None:
        names = game.action_names
        if any(action_in(f"[{name}]", names) != action for action, name in enumerate(names)):
            raise InputError(
                f"the action_names of {game.label} must differ in more than case or punctuation, "
                "for a reply to name one"
            )
        self.game, self._rules = game, "\n".join(Words(game, "terminal").rules(game))

    def _choose(self, observations: Array, masks: Array, rng: np.random.Generator) -> list[int]:
        prompts = [self.prompt(*row) for row in zip(observations, masks, strict=True)]
        replies = [[reply] for reply in self._replies(prompts)]
        found = [self._legal_in(said[0], mask) for said, mask in zip(replies, masks, strict=True)]
        unread = [row for row, action in enumerate(found) if action is None]
        again = self._replies([_asked_again(prompts[row], replies[row][0]) for row in unread])
        for row, reply in zip(unread, again, strict=True):
            replies[row].append(reply)
            found[row] = self._legal_in(reply, masks[row])
        actions = [
            int(rng.choice(np.flatnonzero(mask))) if action is None else action
            for action, mask in zip(found, masks, strict=True)
        ]
        self._counts += len(found), len(unread), found.count(None)
        self._keep(
            {
                "observation": observations[row].tolist(),
                "mask": masks[row].tolist(),
                "prompt": prompts[row],
                "replies": replies[row],
                "action": action,
                "at_random": found[row] is None,
            }
            for row, action in enumerate(actions)
        )
        return actions

    def _legal_in(self, reply: str, mask: Array) -> int | None:
        action = action_in(reply, self.game.action_names)
        return action if action is not None and mask[action] else None

    def _replies(self, prompts: list[str]) -> list[str]:
        size = self._batch_size or 1
        batches = [prompts[first : first + size] for first in range(0, len(prompts), size)]
        with ThreadPoolExecutor(self._threads) as pool:
            answered = (pool.map if len(batches) > 1 else map)(self._call, batches)
            return [reply for replies in answered for reply in replies]

    def _call(self, prompts: list[str]) -> list[str]:
        replies = self.ask(prompts) if self._batch_size else [self.ask(prompts[0])]
        if not isinstance(replies, list | tuple) or len(replies) != len(prompts):
            raise InputError(
                f"with batch_size, ask must return a list with a reply for each of its "
                f"{len(prompts)} prompts, not {brief(replies)}"
            )
        for reply in replies:
            if not isinstance(reply, str | None):  # None is how some services refuse
                raise InputError(f"ask must return its reply as text, not {brief(reply)}")
        return [reply or "" for reply in replies]

    def _keep(self, choices: Iterable[dict[str, Any]]) -> None:
        if (path := self._transcripts) is None:
            return
        header = {"format": FORMAT, "version": VERSION, "agent": self.name, **self.game.identity()}
        text = "".join(json.dumps(header | choice) + "\n" for choice in choices)
        path.parent.mkdir(parents=True, exist_ok=True)
        # In one write, at the end, so that the lines of several workers do not mix.
        with path.open("ab", buffering=0) as file:
            file.write(text.encode())


@contextlib.contextmanager
def counting_answers(agents: Iterable[tuple[str, Any]]) -> Iterator[dict[str, Answers]]:
    """Yields a dict. At the end it has, by label, what each `TextAgent` has added to its counts."""
    readers = {  # twins for other boards share their counts
        id(one._counts): (label, one, one.answers)
        for label, one in agents
        if isinstance(one, TextAgent)
    }
    added: dict[str, Answers] = {}
    yield added
    for label, reader, before in readers.values():
        total = np.subtract(reader.answers, before) + added.get(label, Answers())
        added[label] = Answers(*total.tolist())


def _check_is_ours(path: Path | None) -> None:
    start = json.dumps({"format": FORMAT})[:-1].encode()
    if path is not None and path.is_file():
        with path.open("rb") as file:
            if file.read(len(start)) not in (b"", start):
                raise InputError(f"{path} holds something other than transcripts: name another")


def _asked_again(prompt: str, reply: str) -> str:
    ending = " ".join(reply[-_QUOTED_LETTERS:].split())
    complaint = (
        f"You were asked this before, and named none of the legal moves. You ended: {ending!r}"
    )
    return f"{prompt}\n\n{complaint}\n{_HOW_TO_ANSWER}"
