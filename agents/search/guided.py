"""Search with a trained guide: its policy plays on, and its critic judges where that leads.

Every legal action is tried in the same imagined games, on the same stratified dice. Lines that meet
in one position are merged, so each position is judged, or searched deeper, only once.
"""

from typing import Any, Literal

import numpy as np

from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError
from ...common.settings import Settings
from ...envs.engine import registry
from ...envs.engine.branching import can_imagine, imagine, spread_deals
from ...envs.engine.game import Game
from ..interface import Agent, can_act, checked_rows, has_memory, only_actions
from ..player import AgentError, Player
from ..rewards import Reward, is_zero_sum_self_play
from ..series import after_ending
from .lines import Lines, distinct_rows
from .observation_check import check_imaginable

_LINES_AT_ONCE = 2**15
_DEEPER_DEALS = 36  # every pair of faces, for each position below the first choice
# It leaves the guide's own action only for one that is better by this many standard errors.
_STANDARD_ERRORS = 1.0


class _CriticsTraining(Settings):
    shaping: float = 0.0
    team_reward: bool = False
    likes: dict[str, float] = {}  # noqa: RUF012  (pydantic copies it)
    gamma: float = 1.0
    mode: Literal["self", "fixed", "pool"] = "self"


class GuidedSearch:
    """The agent `search:guide=AGENT`. It goes by its observations alone.

    Args:
        game: A name, a preset, a board file or a `Game`.
        guide: An agent with `values`. If it has memory, so has the search.
        deals: How many imagined games each action is tried in. By default 864 where nothing is
            hidden, and else 216.
        depth: How many choices are played before the critic is asked. By default 2 in a duel with
            nothing hidden, and else 1.
        training: The `shaping`, `team_reward`, `likes`, `gamma` and `mode` that the critic learned
            with. By default those that its file states, or else self-play for the game's returns.

    Raises:
        InputError: If the guide has no `values`, or the game cannot be imagined.

    Examples:
        >>> search = agents.load("search:guide=champion-v2,deals=36", "alfea")
        >>> step = envs.batch_env("alfea", 2).reset()
        >>> search.action_values(step.observations[:, 0], step.masks[:, 0]).shape
        (2, 7)
    """

    def __new__(
        cls,
        game: Any = None,
        guide: Any = None,
        deals: Any = None,
        depth: Any = None,
        training: Any = None,
    ) -> Any:
        return super().__new__(_WithMemory if has_memory(guide) else cls)

    def __init__(
        self,
        game: registry.GameLike,
        guide: Any,
        deals: int | None = None,
        depth: int | None = None,
        training: dict[str, Any] | None = None,
    ) -> None:
        self.game = game = registry.load(game)
        if not (hasattr(guide, "values") and can_act(guide)):
            raise InputError(
                "the guide of `search` must be one agent with `values`, such as champion-v2 or a "
                "run that `spellrace train` made. Bots, populations and `champion` have no critic"
                + ". Here, give the agent that `agents.load` makes"
                * isinstance(guide, str)
            )
        if not can_imagine(game):
            raise InputError(f"a guided `search` needs `imagine`, which {game.name} lacks")
        self.guide, self._critic_seats = guide, getattr(guide, "critic_seats", 1)
        self._training = training
        if training is None:
            training = getattr(guide, "training_settings", {})
        else:
            training = _CriticsTraining.checked(training).plain()
        self.reward, self.gamma = Reward.of(game, training), training.get("gamma", 1.0)
        self.reward.check()
        sees_all = game.open_hands or self._critic_seats == game.num_players
        self._judges_both_sides = sees_all and is_zero_sum_self_play(
            self.reward, training.get("mode", "self"), has_memory(guide)
        )
        if deals is None:
            deals = 864 if game.open_hands else 216
        if depth is None:
            depth = 2 if game.open_hands and self._judges_both_sides else 1
        self.deals = limits.SEARCH_DEALS.check("deals", deals)
        self.depth = limits.SEARCH_DEPTH.check("depth", depth)

    def for_board(self, board: Game) -> "GuidedSearch":
        """The same search on other settings, if its guide can play those."""
        guide = self.guide.for_board(board) if hasattr(self.guide, "for_board") else self.guide
        return GuidedSearch(board, guide, self.deals, self.depth, self._training)

    def action_values(
        self,
        observations: Array,
        masks: Array,
        rng: np.random.Generator | None = None,
        memory: Array | None = None,
    ) -> Array:
        """What each action is worth, on the scale of the guide's `values`: targets for training.

        Args:
            observations: (n, size), each of a seat that is to act.
            masks: Their (n, actions) masks.
            rng: Draws the imagined games and their dice.
            memory: (n, memory_size), for a guide that has one. None is the start of a game.

        Returns:
            (n, actions) float64, with NaN for an illegal action.
        """
        observations, masks = check_imaginable(self.game, observations, masks)
        only_actions(masks)  # refuses an empty mask
        if memory is not None:
            wanted = len(masks), getattr(self.guide, "memory_size", 0)
            if np.shape(memory) != wanted:
                raise InputError(f"memory must have the shape {wanted}, not {np.shape(memory)}")
        values, rng = np.empty(masks.shape), np.random.default_rng(rng)
        for rows in self._in_parts(np.arange(len(masks))):
            values[rows] = self._values_by_deal(observations, masks, memory, rows, rng).mean(axis=2)
        return values

    def act(self, observations: Array, masks: Array, rng: np.random.Generator) -> Array:
        """(n,) actions: the guide's, but for those that the search finds clearly worse."""
        observations, masks = checked_rows(self.game, observations, masks)
        own = self.guide.act(observations, masks, rng)
        return self._improved(own, observations, masks, None, rng)

    def _improved(
        self,
        own: Array,
        observations: Array,
        masks: Array,
        memory: Array | None,
        rng: np.random.Generator,
    ) -> Array:
        actions, open_rows = only_actions(masks)
        check_imaginable(self.game, observations[open_rows], masks[open_rows])
        for rows in self._in_parts(open_rows):
            worth = self._values_by_deal(observations, masks, memory, rows, rng)
            gains = worth - worth[np.arange(len(rows)), own[rows], None]
            error = gains.std(axis=2) / np.sqrt(self.deals)
            lower_bounds = gains.mean(axis=2) - _STANDARD_ERRORS * error
            is_better = np.nanmax(lower_bounds, axis=1) > 0
            actions[rows] = np.where(is_better, np.nanargmax(lower_bounds, axis=1), own[rows])
        return actions

    def _in_parts(self, rows: Array) -> list[Array]:
        size = max(_LINES_AT_ONCE // (self.deals * self.game.num_actions // 3 + 1), 1)
        return [rows[first : first + size] for first in range(0, len(rows), size)]

    def _values_by_deal(
        self,
        observations: Array,
        masks: Array,
        memory: Array | None,
        rows: Array,
        rng: np.random.Generator,
    ) -> Array:
        """(rows, actions, deals): what each legal action is worth in each deal."""
        game, seed = self.game, int(rng.integers(2**63))
        each = 1 if game.open_hands and not game.simultaneous else self.deals
        worlds = imagine(game, observations[rows], each, seed)
        assert worlds.observers is not None
        worlds.skip_forced = True  # a critic learns only where there is a choice
        lines = Lines(worlds, Player("guide", self.guide, game, worlds.num_games), worlds.observers)
        if memory is not None and lines.player.memory is not None:
            lines.player.memory[np.arange(len(lines.seats)), lines.seats] = np.repeat(
                memory[rows], each, axis=0
            )
        at, actions = masks[rows].nonzero()
        slots = at[:, None] * each + np.arange(self.deals) % each
        deals = spread_deals(len(rows), self.deals, seed)[at]
        moves = lines.choices(np.ones(len(lines.seats), np.bool_), rng)[slots.ravel()]
        tried = lines.branch(slots.ravel(), deals.ravel(), seed)
        moves[np.arange(len(moves)), tried.seats] = actions.repeat(self.deals)
        before = self.reward.progress(observations[rows])[at].repeat(self.deals)
        worth = np.full((len(rows), game.num_actions, self.deals), np.nan)
        found = self._move_values(tried, moves, before, self.depth, rng)
        worth[at, actions] = found.reshape(deals.shape)
        return worth

    def _move_values(
        self, lines: Lines, moves: Array, before: Array, depth: int, rng: np.random.Generator
    ) -> Array:
        """Play these (slots, seats) moves, and return their value to each line's seat.

        `before` is the shaping that each of those seats has been paid so far.
        """
        own = np.arange(len(moves)), lines.seats
        step = lines.batch.step(moves)
        returns = step.rewards.copy()
        while not self._judges_both_sides:
            if not (waiting := step.acting.any(axis=1) & ~step.acting[own]).any():
                break
            step = lines.batch.step(lines.choices(waiting, rng), waiting)
            returns[waiting] += step.rewards[waiting]
        worth = self.reward.outcome(returns)[own].astype(np.float64)
        if self.reward.shaping or self.reward.likes:
            worth += self.reward.gained(moves[own], step.observations[own], before)
        if len(slots := np.flatnonzero(~(step.terminated | step.truncated))):
            signs = np.where(step.acting[own], 1, -1)
            lines = lines._replace(seats=np.where(signs > 0, lines.seats, 1 - lines.seats))
            after = self._state_values(lines, slots, depth - 1, rng)
            worth[slots] += self.gamma * signs[slots] * after
        return np.asarray(worth)

    def _state_values(
        self, lines: Lines, slots: Array, depth: int, rng: np.random.Generator
    ) -> Array:
        """The value of each of these slots to its seat, which is to choose."""
        seen = lines.view(slots, self.game.num_players if depth else self._critic_seats)
        first, kinds = distinct_rows(np.hstack([seen, *lines.memory(slots)]))
        if not depth:
            return np.asarray(self._ask_critic(seen[first], lines.memory(slots[first]))[kinds])
        chosen = np.zeros(len(lines.seats), np.bool_)
        chosen[slots[first]] = True
        moves, values = lines.choices(chosen, rng), []
        for part in np.array_split(slots[first], -(-len(first) * _DEEPER_DEALS // _LINES_AT_ONCE)):
            seed, copies = int(rng.integers(2**63)), part.repeat(_DEEPER_DEALS)
            deeper = lines.branch(
                copies, spread_deals(len(part), _DEEPER_DEALS, seed).ravel(), seed
            )
            before = self.reward.progress(lines.view(part)).repeat(_DEEPER_DEALS)
            worth = self._move_values(deeper, moves[copies], before, depth, rng)
            values.append(worth.reshape(len(part), -1).mean(axis=1))
        return np.asarray(np.concatenate(values)[kinds])

    def _ask_critic(self, observations: Array, memory: list[Array]) -> Array:
        values, wanted = np.asarray(self.guide.values(observations, *memory)), len(observations)
        if values.shape != (wanted,):
            raise AgentError(
                f"the guide's `values` must have the shape ({wanted},), not {values.shape}"
            )
        if not np.isfinite(values).all():
            raise AgentError("the guide's `values` are not all finite")
        return values


class _WithMemory(GuidedSearch):
    """It keeps its guide's memory. In its imagined games, the other seats' begin blank."""

    @property
    def memory_size(self) -> int:
        return int(self.guide.memory_size)

    def act_with_memory(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> tuple[Array, Array]:
        observations, masks = checked_rows(self.game, observations, masks)
        own, after = self.guide.act_with_memory(observations, masks, rng, memory.copy())
        return self._improved(own, observations, masks, memory, rng), after

    def see_ending(
        self, observations: Array, masks: Array, rng: np.random.Generator, memory: Array
    ) -> Array:
        return np.asarray(after_ending(self.guide, observations, masks, rng, memory))


def guide_of(agent: Agent) -> Agent:
    """What has learned: a guided search's guide, or else the agent itself."""
    return agent.guide if isinstance(agent, GuidedSearch) else agent
