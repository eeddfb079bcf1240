"""An agent that asks a language model."""

import copy
import functools
import re
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError, brief, whole_number
from ...common.files import PathLike
from ...common.fingerprints import code_digest
from ...envs.display import plain
from ...envs.display.narrator import Words
from ...envs.engine import registry
from ...envs.engine.game import Game
from ..answers import Answers, Chosen, may_ask, submit
from ..interface import Agent, checked_rows, only_actions
from ..population import chances_of
from . import transcripts as transcript_files
from .recognising import ask_digest
from .replies import moves_by_name, read_move

_HOW_TO_ANSWER = "End your reply with one legal move, in square brackets."
_REMARK = re.compile(r"^- (\[.+?\])( .+)$", re.MULTILINE)
_QUOTED_LETTERS = 200
_MOST_THREADS = 1024


class _Choice(NamedTuple):
    observation: Array
    mask: Array
    prompt: str
    replies: list[str]
    action: int
    at_random: bool


class TextAgent:
    """Plays by asking a function from a prompt to a reply, such as a language model.

    A prompt holds the rules, the seat's observation and its legal moves, and nothing else. If
    `read_move` finds no move at the end of the reply, the agent asks once more, and then plays a
    legal move at random. An exception from `ask` stops the work, and no call is begun after it.

    Args:
        game: A name, a preset, a board file or a `Game`.
        ask: `ask(prompt)` returns the reply as text.
        batch_size: If given, `ask` takes a list of up to this many prompts, and returns a list.
        threads: How many calls of `ask` may be under way at once.
        transcripts: A file to which each choice that is played is added, as a line of JSON.
        name: Its label in results, and the name of the model. What a folder holds of the same name
            and the same `ask` is reused with no call. With no name, the model is asked again.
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
        self._first_ask = name and ask_digest(ask, integers=True)  # before any counter has moved
        self._batch_size = None if batch_size is None else whole_number("batch_size", batch_size, 1)
        self._threads = whole_number("threads", threads, 1, _MOST_THREADS)
        self._counts = np.zeros(len(Answers._fields), np.int64)
        self._take_board(registry.load(game, **settings))
        self._transcripts = None if transcripts is None else transcript_files.begin(transcripts)

    @property
    def answers(self) -> Answers:
        """Its counts so far, in this process. A result has those of workers too."""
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
        if not may_ask.get():  # in a trial, play that is alike only for the same model stands in
            digest = model_digest(self)
            draws = np.random.default_rng(int(digest, 16) if digest else None).random(masks.shape)
            return np.asarray(np.where(masks, draws, -1).argmax(axis=1))
        at_once = (self._batch_size or 1) * self._threads
        choices: list[_Choice] = []
        for first in range(0, len(open_rows), at_once):
            rows = open_rows[first : first + at_once]
            choices += self._choose(observations[rows], masks[rows], rng)
        if choices:
            actions[open_rows] = [one.action for one in choices]
            retried = sum(len(one.replies) > 1 for one in choices)
            answers = Answers(len(choices), retried, sum(one.at_random for one in choices))
            submit(Chosen(self.name, answers, functools.partial(self._keep, choices, answers)))
        return actions

    def for_board(self, game: Game) -> "TextAgent":
        """The same agent on other settings. The two share their counts."""
        twin = copy.copy(self)
        twin._take_board(game)
        return twin

    def _take_board(self, game: Game) -> None:
        moves_by_name(tuple(game.action_names))  # refuses names that no reply could tell apart
        self.game, self._rules = game, "\n".join(Words(game, "terminal").rules(game))

    def _choose(self, observations: Array, masks: Array, rng: np.random.Generator) -> list[_Choice]:
        prompts = [self.prompt(*row) for row in zip(observations, masks, strict=True)]
        replies = [[reply] for reply in self._replies(prompts)]
        found = [self._read(said[0], prompts[row], masks[row]) for row, said in enumerate(replies)]
        unread = [row for row, action in enumerate(found) if action is None]
        again = self._replies([_asked_again(prompts[row], replies[row][0]) for row in unread])
        for row, reply in zip(unread, again, strict=True):
            replies[row].append(reply)
            found[row] = self._read(reply, prompts[row], masks[row])
        actions = [
            int(rng.choice(np.flatnonzero(mask))) if action is None else action
            for action, mask in zip(found, masks, strict=True)
        ]
        at_random = [action is None for action in found]
        return list(map(_Choice, observations, masks, prompts, replies, actions, at_random))

    def _read(self, reply: str, prompt: str, mask: Array) -> int | None:
        for move, remark in _REMARK.findall(prompt):  # a model may copy one with its move
            reply = reply.replace(move + remark, move)
        return read_move(self.game, reply, mask)

    def _replies(self, prompts: list[str]) -> list[str]:
        size, failed = self._batch_size or 1, threading.Event()
        batches = [prompts[first : first + size] for first in range(0, len(prompts), size)]

        def call(batch: list[str]) -> list[str]:
            try:
                return [] if failed.is_set() else self._call(batch)
            except BaseException:
                failed.set()
                raise

        with ThreadPoolExecutor(self._threads) as pool:
            answered = (pool.map if len(batches) > 1 else map)(call, batches)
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

    def _keep(self, choices: list[_Choice], answers: Answers) -> None:
        if self._transcripts is not None:
            header = {"agent": self.name, **self.game.identity()}
            lines = (
                header
                | one._asdict()
                | {"observation": one.observation.tolist(), "mask": one.mask.tolist()}
                for one in choices
            )
            transcript_files.append(self._transcripts, lines)
        self._counts += answers


def model_digest(agent: TextAgent) -> str | None:
    """What stored results know it by. None if it has no name."""
    name = agent.model_name
    return code_digest([name, agent._first_ask, ask_digest(agent.ask)])[:16] if name else None


def is_named_model(agent: Any) -> bool:
    return isinstance(agent, TextAgent) and bool(agent.model_name)


def check_names_differ(agents: Iterable[Agent]) -> None:
    """Refuse two models under one name, among these agents or their members."""
    asks: dict[str, Any] = {}
    for one in (member for agent in agents for member, _ in chances_of(agent)):
        if not (isinstance(one, TextAgent) and (name := one.model_name)):
            continue
        if asks.setdefault(name, one.ask) != one.ask:
            raise InputError(
                f"two TextAgents have the name {name!r}, and results are stored by name. Give "
                "each model its own `name`"
            )


def _asked_again(prompt: str, reply: str) -> str:
    ending = " ".join(reply[-_QUOTED_LETTERS:].split())
    complaint = f"You were asked this before, and ended with {ending!r}, which is no legal move."
    return f"{prompt}\n\n{complaint}\n{_HOW_TO_ANSWER} Put it alone on the last line."
