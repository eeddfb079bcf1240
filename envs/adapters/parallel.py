"""PettingZoo's Parallel form."""

from typing import Any

from pettingzoo import ParallelEnv as PettingZooParallelEnv

from ..engine.registry import GameLike
from ..engine.rulebook import TERMINAL
from .seats import Observation, Seats

Infos = dict[str, dict[str, Any]]


class ParallelEnv(Seats, PettingZooParallelEnv[str, Observation, Any]):
    """A PettingZoo Parallel env: one step is one node at which seats choose.

    An observation is a dict of `observation`, (size,) float32, and `action_mask`, (actions,) int8.
    A seat that has to wait has one action, which is ignored and may be left out.

    Args:
        game: A name, a preset, a board file or a `Game`.
        observation: `"dict"`, or `"flat"` for the array alone, with `action_mask` in the info.
        max_cycles: Cut a game off after this many steps.
        illegal_action: `"replace"` plays the lowest legal one and warns once; `"raise"` raises.
        render_mode: `"ansi"`, `"rgb_array"`, `"human"` or None.
        render_seat: Pictures show only what this seat may see. By default, everything.
        **settings: Game settings to change.

    Raises:
        InputError: If an argument is wrong, or later if an action is outside the action space.

    Examples:
        >>> observations, infos = envs.parallel_env("alfea", players=2).reset(seed=0)
        >>> {agent: seen["observation"].shape for agent, seen in observations.items()}
        {'player_0': (63,), 'player_1': (63,)}
    """

    def __init__(
        self,
        game: GameLike,
        *,
        observation: str = "dict",
        max_cycles: int | None = None,
        illegal_action: str = "replace",
        render_mode: str | None = None,
        render_seat: int | None = None,
        **settings: Any,
    ) -> None:
        shown = illegal_action, render_mode, render_seat
        super().__init__(game, settings, *shown, observation=observation, max_cycles=max_cycles)
        self._zeros = dict.fromkeys(self._players, 0.0)
        self._falses = dict.fromkeys(self._players, False)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        """Start game 0 of `seed`, or with no seed the next game. `options` are ignored."""
        self._start(seed)
        infos: Infos = {agent: {"illegal_action": False} for agent in self._players}
        return self._observe(infos), infos

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Returns observations, rewards, terminations, truncations and infos, each by agent."""
        table, count, infos = self._table, self._num_actions, {}
        if table.kind == TERMINAL or self._steps == self.max_cycles:
            raise self._no_game()
        if actions.keys() != self._seats.keys():
            actions = self._with_waiting_seats(actions)
        moves, choices = table.moves, table.legal
        for agent, seat in self._seats.items():
            action, legal, replaced = actions.get(agent), choices[seat], False
            if not (type(action) is int and 0 <= action < count and (legal or -1) >> action & 1):
                action, replaced = self._checker.check(agent, action, count, legal)
            moves[seat] = action
            infos[agent] = {"illegal_action": replaced}
        table.play()
        self._steps += 1
        if table.kind != TERMINAL and self._steps != self.max_cycles:
            falses = self._falses
            return self._observe(infos), self._zeros.copy(), falses.copy(), falses.copy(), infos
        self.agents = []
        rewards = dict(zip(self._players, table.returns.tolist(), strict=True))
        truncated = table.truncated or table.kind != TERMINAL
        terminations = dict.fromkeys(self._players, not truncated)
        truncations = dict.fromkeys(self._players, truncated)
        return self._observe(infos), rewards, terminations, truncations, infos

    def _with_waiting_seats(self, actions: dict[str, Any]) -> dict[str, Any]:
        for agent in actions.keys() - self._seats.keys():
            self._checked_agent(agent)
        waiting = (agent for agent, seat in self._seats.items() if not self._table.legal[seat])
        return dict.fromkeys(waiting, self.game.idle_action) | actions

    def _observe(self, infos: Infos) -> dict[str, Observation]:
        """If they are flat, the masks go into `infos`."""
        if self._watched:
            self.render()
        observations, copiers = {}, self._table.copiers
        for agent, seat in self._seats.items():  # a loop is quicker than a comprehension here
            observation, mask = copiers[seat]
            if self._flat:
                observations[agent], infos[agent]["action_mask"] = observation(), mask()
            else:
                observations[agent] = {"observation": observation(), "action_mask": mask()}
        return observations
