"""Agents at work on a batch: their memory is kept, and whatever they return is checked."""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..common import limits
from ..common.arrays import Array
from ..common.errors import InputError
from ..envs.engine.batch import BatchEnv, Step
from ..envs.engine.game import Game
from .answers import PlayedTogether, unplayed
from .asked_rows import AskedRows
from .interface import Agent, has_memory
from .series import Crowd, after_ending, wiped

if TYPE_CHECKING:
    from ..envs.display.replay import Replay

Watcher = Callable[[Step, Array], None]  # sees each step, and may change the actions chosen at it


class AgentError(InputError):
    """An agent raised, or returned something illegal or misshapen. It is an `InputError`.

    Attributes:
        slot: Which game of the batch showed the fault.
        replay: That game up to the fault, where its moves were kept.

    Examples:
        >>> class Stubborn:
        ...     def act(self, observations, masks, rng):
        ...         return np.full(len(masks), 4)
        >>> try:
        ...     evaluation.match("wizard_race", Stubborn())
        ... except agents.AgentError as error:
        ...     print(error)
        agent 'Stubborn' returned the illegal action 4 (legal: [0]) in seat 0 of game 0
    """

    slot = 0
    replay: "Replay | None" = None


class LabelledAgent(NamedTuple):
    label: str
    agent: Agent


class Player:
    def __init__(self, label: str, agent: Agent, game: Game, num_games: int) -> None:
        self.label, self.agent = label, agent
        self.memory: Array | None = None  # (games, seats, size)
        made_for = getattr(agent, "game", None)
        if isinstance(made_for, Game) and _shapes(made_for) != _shapes(game):
            raise InputError(
                f"agent {label!r} was made for {made_for.in_words()}, not for {game.in_words()}"
            )
        if has_memory(agent):
            name, stated = f"memory_size of {label!r}", getattr(agent, "memory_size", None)
            size = limits.MEMORY_SIZE.check(name, stated, lowest=0)
            needed = 4 * size * num_games * (game.num_players + 2)  # and a call's two copies
            limits.check_memory(f"{name}, in {num_games:,} games,", needed, "Make it smaller")
            self.memory = np.zeros((num_games, game.num_players, size), np.float32)

    def forget(self, slots: Array) -> None:
        """For a new game with others, in which a population draws its members again."""
        if self.memory is not None:
            self.memory[slots] = 0

    def start_afresh(self, slots: Array) -> None:
        """For the next game of a series, as a co-player does. A population keeps its members."""
        if self.memory is not None and (memory := self.memory[slots]).size:
            rows = memory.reshape(-1, memory.shape[2])
            self.memory[slots] = wiped(self.agent, rows).reshape(memory.shape)

    def see_ending(
        self, ending: Step, slots: Array, seats: Array, rng: np.random.Generator
    ) -> None:
        """For the next game of a series, with its memory. `ending` is from `as_ending`."""
        if self.memory is None or not len(rows := slots * ending.acting.shape[1] + seats):
            return
        observations, masks = _take(ending.observations, rows), _take(ending.masks, rows)
        try:
            with unplayed():
                memory = after_ending(
                    self.agent, observations, masks, rng, self.memory[slots, seats]
                )
        except Exception as error:
            problem = f"raised {error!r} when shown the last observation, as in a series,"
            raise self._fault(ending, rows[0], problem) from error
        self._remember(
            ending, rows, memory, " from `see_ending`" * hasattr(self.agent, "see_ending")
        )

    def seat_alike(self, slots: Array, rng: np.random.Generator) -> None:
        """If it is a crowd, all its seats in each of these games get the same kind."""
        if self.memory is not None and isinstance(self.agent, Crowd):
            self.memory[slots] = 1 + rng.integers(self.agent.kinds, size=(len(slots), 1, 1))

    def branch(self, slots: Array) -> "Player":
        """For a branch of these slots, with a copy of what it remembers of them."""
        twin = copy.copy(self)
        twin.memory = None if self.memory is None else self.memory[slots]
        return twin

    def choose(
        self, step: Step, slots: Array, seats: Array | int, rng: np.random.Generator
    ) -> Array:
        """The agent's actions for these seats of these games."""
        rows = slots * step.acting.shape[1] + seats
        with PlayedTogether(self.label), AskedRows(rows, step):
            try:
                answer, memory = self._ask(step, rows, rng)
            except Exception as error:
                with unplayed():
                    row = self._first_to_raise(step, rows)
                raise self._fault(step, row, f"raised {error!r}") from error
            actions = self._checked(step, rows, answer)
            self._remember(step, rows, memory)
        return actions

    def choose_one(self, step: Step, seat: int, rng: np.random.Generator) -> int:
        """In a batch of one game."""
        return int(self.choose(step, np.zeros(1, int), seat, rng)[0])

    def _remember(self, step: Step, rows: Array, memory: Any, source: str = "") -> None:
        if self.memory is None:
            return
        if _shape_of(memory) != (wanted := (len(rows), self.memory.shape[2])):
            problem = f"returned memory of shape {_shape_of(memory)}{source}, not {wanted},"
            raise self._fault(step, rows[0], problem)
        self.memory[np.divmod(rows, self.memory.shape[1])] = memory

    def _ask(self, step: Step, rows: Array, rng: np.random.Generator) -> tuple[Any, Any]:
        observations, masks = _take(step.observations, rows), _take(step.masks, rows)
        if self.memory is None or not has_memory(self.agent):
            return self.agent.act(observations, masks, rng), None
        memory = _take(self.memory, rows)
        actions, memory = self.agent.act_with_memory(observations, masks, rng, memory)
        return actions, memory

    def _first_to_raise(self, step: Step, rows: Array) -> int:
        """Narrow a failed call down to one game, by halves."""
        rng = np.random.default_rng(0)
        while len(rows) > 1:
            for half in np.array_split(rows, 2):
                try:
                    self._ask(step, half, rng)
                except Exception:
                    rows = half
                    break
            else:
                break
        return int(rows[0])

    def _checked(self, step: Step, rows: Array, answer: Any) -> Array:
        if _shape_of(answer) != rows.shape or np.asarray(answer).dtype.kind not in "iu":
            found = getattr(answer, "dtype", type(answer).__name__)
            problem = f"returned {found} of shape {_shape_of(answer)}, not integers of shape"
            raise self._fault(step, rows[0], f"{problem} {rows.shape},")
        actions, count = np.asarray(answer).astype(np.int64, copy=False), step.masks.shape[2]
        legal = (actions >= 0) & (actions < count)
        legal &= step.masks.take(rows * count + actions, mode="clip")
        if not legal.all():
            first = legal.argmin()
            allowed = np.flatnonzero(_take(step.masks, rows[first])).tolist()
            problem = f"returned the illegal action {actions[first]} (legal: {allowed})"
            raise self._fault(step, rows[first], problem)
        return actions

    def _fault(self, step: Step, row: int, problem: str) -> AgentError:
        slot, seat = divmod(int(row), step.acting.shape[1])
        error = AgentError(
            f"agent {self.label!r} {problem} in seat {seat} of game {step.game_ids[slot]}"
        )
        error.slot = slot
        return error


class Side(NamedTuple):
    """A player, its generator and where it sits: in one seat, a (games, seats) mask, or all."""

    player: Player
    rng: np.random.Generator
    seats: int | Array | None = None


def decisions(batch: BatchEnv, step: Step, sides: Sequence[Side]) -> Iterator[tuple[Step, Array]]:
    """Each step from this one on, with its (games, seats) actions, just before they are played."""
    actions = np.zeros(step.acting.shape, np.int64)
    while step.acting.any():
        with PlayedTogether():
            for player, rng, own in sides:
                if batch.autoreset:
                    player.forget(step.terminated | step.truncated)
                seats: Array | int
                if isinstance(own, int):  # faster than a mask
                    slots, seats = step.acting[:, own].nonzero()[0], own
                else:
                    slots, seats = (step.acting if own is None else step.acting & own).nonzero()
                if len(slots):
                    actions[slots, seats] = player.choose(step, slots, seats, rng)
        yield step, actions
        step = batch.step(actions)


def play_out(
    batch: BatchEnv, step: Step, sides: Sequence[Side], watcher: Watcher | None = None
) -> Array:
    """(games, seats) returns of a batch that does not reset itself. `step` then shows the end."""
    returns = np.zeros_like(step.rewards)
    for _, actions in decisions(batch, step, sides):
        returns += step.rewards
        if watcher is not None:
            watcher(step, actions)
    return np.asarray(returns + step.rewards)


def as_ending(last: Step) -> Step:
    """As a series shows it. Networks pass over a step with no choice, so all is allowed."""
    return last._replace(masks=np.ones_like(last.masks))


def _shapes(game: Game) -> tuple[str, int, int, int]:
    return game.name, game.version, game.observation_size, game.num_actions


def _take(by_seat: Array, rows: Any) -> Array:
    games, seats, size = by_seat.shape
    return np.asarray(by_seat.reshape(games * seats, size).take(rows, axis=0))


def _shape_of(answer: Any) -> tuple[int, ...] | str:
    try:
        return tuple(np.shape(answer))
    except (ValueError, TypeError, RuntimeError):
        return "ragged"
