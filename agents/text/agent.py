"""An agent that asks a language model."""

import copy
import functools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError, brief, whole_number
from ...common.files import PathLike
from ...common.fingerprints import code_digest
from ...envs.engine import registry
from ...envs.engine.game import Game
from ..answers import Answers, Chosen, may_ask, submit
from ..asked_rows import places_of
from ..interface import Agent, checked_rows, only_actions
from ..population import chances_of
from . import transcripts as transcript_files
from .calling import call_each, is_async
from .prompts import Prompter, asked_again, without_remarks
from .recognising import ask_digest
from .replies import read_move

_ASYNC_CALLS, _MOST_THREADS = 16, 1024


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
        ask: `ask(prompt)` returns the reply as text. If it is async, it runs on an event loop of
            our own, so the agent plays the same inside a running loop and outside one.
        batch_size: If given, `ask` takes a list of up to this many prompts, and returns a list.
        threads: How many calls of `ask` may be under way at once. By default that is 1, or 16 of
            an `async def`.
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
        threads: int | None = None,
        transcripts: PathLike | None = None,
        name: str | None = None,
        **settings: Any,
    ) -> None:
        if not callable(ask):
            raise InputError(f"ask must be a function from a prompt to a reply, not {brief(ask)}")
        self.ask, self.model_name, self.name = ask, name, name or type(self).__name__
        self._first_ask = name and ask_digest(ask, as_made=True)  # before any log or counter grows
        self._batch_size = None if batch_size is None else whole_number("batch_size", batch_size, 1)
        if threads is None:
            threads = _ASYNC_CALLS if is_async(ask) else 1
        self._threads = whole_number("threads", threads, 1, _MOST_THREADS)
        self._counts = np.zeros(len(Answers._fields), np.int64)
        self.game = registry.load(game, **settings)
        self._prompter = Prompter(self.game)
        self._transcripts = None if transcripts is None else transcript_files.begin(transcripts)

    @property
    def answers(self) -> Answers:
        """Its counts so far, in this process. A result has those of workers too."""
        return Answers(*self._counts.tolist())

    def prompt(self, observation: Array, mask: Array) -> str:
        """What it asks for one seat's (size,) observation and (actions,) mask."""
        (observation,), (mask,) = checked_rows(self.game, [observation], [mask])  # type: ignore[arg-type]
        return self._prompter(observation, mask)

    def act(self, observations: Array, masks: Array, rng: np.random.Generator) -> Array:
        """(n,) legal actions. `rng` is used only for those that are played at random."""
        observations, masks = checked_rows(self.game, observations, masks)
        actions, open_rows = only_actions(masks)
        if not may_ask.get():  # in a trial, play that is alike only for the same model stands in
            digest = model_digest(self)
            draws = np.random.default_rng(int(digest, 16) if digest else None).random(masks.shape)
            return np.asarray(np.where(masks, draws, -1).argmax(axis=1))
        # Threads get all the rows, so that one slow reply does not leave the others idle.
        at_once = (self._batch_size or 1) if self._threads == 1 else len(masks) + 1
        choices: list[_Choice] = []
        for first in range(0, len(open_rows), at_once):
            rows = open_rows[first : first + at_once]
            choices += self._choose(observations[rows], masks[rows], rng)
        if choices:
            actions[open_rows] = [one.action for one in choices]
            retried = sum(len(one.replies) > 1 for one in choices)
            answers = Answers(len(choices), retried, sum(one.at_random for one in choices))
            places = places_of(observations)
            placed = [places[row] for row in open_rows], choices, answers
            submit(Chosen(self.name, answers, functools.partial(self._keep, *placed)))
        return actions

    def for_board(self, game: Game) -> "TextAgent":
        """The same agent on other settings. The two share their counts."""
        twin = copy.copy(self)
        twin.game, twin._prompter = game, Prompter(game)
        return twin

    def _choose(self, observations: Array, masks: Array, rng: np.random.Generator) -> list[_Choice]:
        prompts = [*map(self._prompter, observations, masks)]
        replies = [[reply] for reply in self._replies(prompts)]
        found = [self._read(said[0], prompts[row], masks[row]) for row, said in enumerate(replies)]
        unread = [row for row, action in enumerate(found) if action is None]
        again = self._replies([asked_again(prompts[row], replies[row][0]) for row in unread])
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
        return read_move(self.game, without_remarks(reply, prompt), mask)

    def _replies(self, prompts: list[str]) -> list[str]:
        size = self._batch_size
        requests = size and [prompts[at : at + size] for at in range(0, len(prompts), size)]
        answered = call_each(self.ask, requests or prompts, self._threads, self._checked)
        return [reply for replies in answered for reply in replies]

    def _checked(self, prompts: str | list[str], replies: Any) -> list[str]:
        if isinstance(prompts, str):
            replies = [replies]
        elif not isinstance(replies, list | tuple) or len(replies) != len(prompts):
            raise InputError(
                f"with batch_size, ask must return a list with a reply for each of its "
                f"{len(prompts)} prompts, not {brief(replies)}"
            )
        for reply in replies:
            if not isinstance(reply, str | None):  # None is how some services refuse
                raise InputError(f"ask must return its reply as text, not {brief(reply)}")
        return [reply or "" for reply in replies]

    def _keep(self, places: list[Any], choices: list[_Choice], answers: Answers) -> None:
        if self._transcripts is not None:
            header = {"agent": self.name, **self.game.identity()}
            lines = (
                header
                | place
                | one._asdict()
                | {"observation": one.observation.tolist(), "mask": one.mask.tolist()}
                for place, one in zip(places, choices, strict=True)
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
