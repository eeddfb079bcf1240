"""PettingZoo's AEC form."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from ...common.arrays import Array
from ..engine.registry import GameLike
from ..engine.rulebook import CHANCE, SIMULTANEOUS, TERMINAL
from ..engine.state import State
from .seats import Observation, Seats
from .spaces import seat_space, state_box

CHANCE_AGENT = "chance"


class AecEnv(Seats, AECEnv[str, Observation, Any]):
    """A PettingZoo AEC env: agents `player_0` and up act one at a time.

    An observation is a dict of `observation`, (size,) float32, and `action_mask`, (actions,) int8.
    Choices that are made at once stay secret until all are in.

    Args:
        game: A name, a preset, a board file or a `Game`.
        explicit_chance: Whether an agent `chance` plays every die, draw and tie. It observes the
            global state, and its info has the `probabilities` of its actions.
        observation: `"dict"`, or `"flat"` for the array alone, with `action_mask` in the info.
        max_cycles: Cut a game off after this many cycles. A cycle is as many decisions as there
            are seats.
        illegal_action: `"replace"` plays the lowest legal one and warns once; `"raise"` raises.
        render_mode: `"ansi"`, `"rgb_array"`, `"human"` or None.
        render_seat: Pictures show only what this seat may see. By default, everything.
        **settings: Game settings to change.

    Raises:
        InputError: If an argument is wrong, or later if an action is outside the action space.

    Examples:
        >>> env = envs.aec_env("spellbook")
        >>> env.reset(seed=0)
        >>> env.step(0)
        >>> env.agent_selection
        'player_1'
    """

    def __init__(
        self,
        game: GameLike,
        *,
        explicit_chance: bool = False,
        observation: str = "dict",
        max_cycles: int | None = None,
        illegal_action: str = "replace",
        render_mode: str | None = None,
        render_seat: int | None = None,
        **settings: Any,
    ) -> None:
        shown = illegal_action, render_mode, render_seat, explicit_chance
        super().__init__(game, settings, *shown, observation=observation, max_cycles=max_cycles)
        self._explicit_chance, self._over = explicit_chance, True
        self._last_seat = self.game.num_players - 1
        if explicit_chance:
            outcomes = self.game.num_outcomes
            self.possible_agents.append(CHANCE_AGENT)
            space = seat_space(state_box(self.game), outcomes, self._flat)
            self.observation_spaces[CHANCE_AGENT] = space
            self.action_spaces[CHANCE_AGENT] = spaces.Discrete(outcomes)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start game 0 of `seed`, or with no seed the next game. `options` are ignored."""
        self._start(seed)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._replaced = dict.fromkeys(self.agents, False)  # each agent's last action
        self._seat, self._over = self._table.seat, False
        self._show()

    def observe(self, agent: str) -> Observation:
        """What an agent sees now, in fresh arrays."""
        table, seat = self._table, self._seats.get(agent)
        if seat is not None:
            observation, mask = table.copiers[seat]
        else:
            self._checked_agent(agent)  # only `chance` may see everything
            observation, mask = self.state, self._possible_outcomes
        return (
            observation() if self._flat else {"observation": observation(), "action_mask": mask()}
        )

    def step(self, action: Any) -> None:
        """Play the selected agent's action; None once its game is over."""
        table = self._table
        if self._over:
            if not self.agents:
                raise self._no_game()
            self._was_dead_step(action)
            return
        agent, seat = self.agent_selection, self._seat
        if table.kind == CHANCE:
            possible = sum(1 << int(outcome) for outcome in self._probabilities().nonzero()[0])
            checked = self._checker.check(agent, action, self.game.num_outcomes, possible)
            table.moves[0], self._replaced[agent] = checked
        elif type(action) is int and action >= 0 and table.legal[seat] >> action & 1:
            table.moves[seat], self._replaced[agent] = action, False
        else:
            checked = self._checker.check(agent, action, self._num_actions, table.legal[seat])
            table.moves[seat], self._replaced[agent] = checked
        self._steps += table.kind != CHANCE
        if table.kind == SIMULTANEOUS and seat < self._last_seat:
            self._seat += 1
        else:
            table.play()
            self._seat = table.seat
            cycles = self.max_cycles
            if table.kind == TERMINAL or (cycles and self._steps >= cycles * len(self._players)):
                self._finish()
        self._show()

    def _show(self) -> None:
        self.agent_selection = self._players[self._seat]
        infos: dict[str, dict[str, Any]] = {}
        self.infos = infos
        for agent, replaced in self._replaced.items():
            infos[agent] = {"illegal_action": replaced}
        if self._flat:
            for agent, seat in self._seats.items():
                infos[agent]["action_mask"] = self._table.masks[seat].copy()
        if self._explicit_chance:
            infos[CHANCE_AGENT]["probabilities"] = self._probabilities()
            if self._flat:
                infos[CHANCE_AGENT]["action_mask"] = self._possible_outcomes()
            if self._table.kind == CHANCE and not self._over:
                self.agent_selection = CHANCE_AGENT
        if self._watched:
            self.render()

    def _finish(self) -> None:
        self._over, truncated = True, self._table.truncated or self._table.kind != TERMINAL
        self.rewards = self.rewards | dict(
            zip(self._players, self._table.returns.tolist(), strict=True)
        )
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, not truncated)
        self.truncations = dict.fromkeys(self.agents, truncated)
        self._seat = 0

    def _possible_outcomes(self) -> Array:
        outcomes = np.zeros(self.game.num_outcomes, np.int8)
        outcomes[self._probabilities() > 0 if self._table.kind == CHANCE else 0] = 1
        return outcomes

    def _probabilities(self) -> Array:
        probabilities = np.zeros(self.game.num_outcomes)
        for outcome, probability in State(self.game, self._table.record).chance_outcomes():
            probabilities[outcome] = probability
        return probabilities
