"""What PettingZoo's two forms share: agents, spaces, the global state and rendering."""

from typing import Any

from gymnasium import spaces

from ...common.arrays import Array
from ...common.errors import InputError, brief, suggest
from ..display.rendering import RENDER_FPS, RENDER_MODES, Renderer
from ..display.replay import Replay
from ..engine.registry import GameLike, load
from ..engine.single_game import SingleGame
from ..engine.state import State
from .actions import ActionChecker, checked_limit
from .spaces import is_flat, observation_box, seat_space, state_box

Observation = Any  # a dict of arrays, or with `observation="flat"` one array


class UnknownAgentError(InputError, KeyError):
    """A `KeyError` too, as PettingZoo's own envs raise that."""

    __str__ = InputError.__str__  # a KeyError's would put the message in quotes


class Seats:
    """`render_seat` limits pictures to what that seat may see."""

    agents: list[str]

    def __init__(
        self,
        game: GameLike,
        settings: dict[str, Any],
        illegal_action: str,
        render_mode: str | None,
        render_seat: int | None,
        explicit_chance: bool = False,
        *,
        observation: str = "dict",
        max_cycles: int | None = None,
    ) -> None:
        self._flat, self.max_cycles = is_flat(observation), checked_limit("max_cycles", max_cycles)
        self.game = game = load(game, **settings)
        self.metadata = {
            "name": f"{game.name}_v{game.version}",
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "is_parallelizable": game.simultaneous and not explicit_chance,
        }
        self._players = [f"player_{seat}" for seat in range(game.num_players)]
        self._seats = {agent: seat for seat, agent in enumerate(self._players)}
        self._num_actions = game.num_actions
        self.possible_agents = self._players.copy()
        self.agents = []
        self.observation_spaces: dict[str, Any] = {
            agent: seat_space(observation_box(game), game.num_actions, self._flat)
            for agent in self._players
        }
        self.action_spaces: dict[str, Any] = {
            agent: spaces.Discrete(game.num_actions) for agent in self._players
        }
        self.state_space = state_box(game)
        self._checker = ActionChecker(illegal_action)
        self._renderer = Renderer(game, None, render_seat)
        self.render_mode = render_mode
        self._table = SingleGame(game, bool(explicit_chance))
        self._started, self._steps = False, 0

    @property
    def render_mode(self) -> str | None:
        """It may be changed at any time."""
        return self._renderer.mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._renderer.mode, self._watched = mode, mode == "human"

    def observation_space(self, agent: str) -> Any:
        """The same for every seat."""
        return self.observation_spaces[self._checked_agent(agent)]

    def action_space(self, agent: str) -> Any:
        """`Discrete`, and the same for every seat."""
        return self.action_spaces[self._checked_agent(agent)]

    def state(self) -> Array:
        """Every seat's observation in a row, for centralised critics."""
        self._require_start()
        return self._table.observations.flatten()

    def game_state(self) -> State:
        """A copy of the game as a `State`, with its history."""
        self._require_start()
        return self._table.trace.state().clone()

    def replay(self) -> Replay:
        """The moves so far, to be saved, told or drawn."""
        return Replay(self.game, self.game_state().history)

    def render(self) -> Any:
        """Text, a (640, 1024, 3) image, or None after drawing in a window."""
        self._require_start()
        return self._renderer.render(self._table.trace.state())

    def close(self) -> None:
        """Close the window, if there is one."""
        self._renderer.close()

    def _start(self, seed: int | None) -> None:
        self._table.start(seed)
        self._started, self._steps = True, 0
        self.agents = self.possible_agents.copy()

    def _checked_agent(self, agent: str) -> str:
        if agent not in self.possible_agents:
            raise UnknownAgentError(
                f"unknown agent {brief(agent)}; {suggest(agent, self.possible_agents)}"
            )
        return agent

    def _require_start(self) -> None:
        if not self._started:
            raise InputError("call reset() first")

    def _no_game(self) -> InputError:
        self._require_start()
        return InputError("the game is over: call reset()")
