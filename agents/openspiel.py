"""OpenSpiel's policies and bots as agents.

An agent is given an observation and no history. So they are shown a state that is imagined from the
observation, with whatever is hidden drawn at random.
"""

from typing import Any

import numpy as np

from ..common.arrays import Array
from ..common.errors import InputError
from ..envs.adapters.openspiel import SpielState, load_game
from ..envs.engine import rulebook
from ..envs.engine.batch import BatchEnv
from ..envs.engine.game import Game
from ..envs.engine.state import State
from ..envs.jit.compiler import kernel, records
from .interface import Policy
from .search.observation_check import check_imaginable


def as_agent(player: Any, game: Game) -> Any:
    """It is tried once here, so that one which cannot play is refused before any game."""
    name = type(player).__name__
    if game.registration.search is None:
        raise InputError(f"OpenSpiel's {name} needs states, and {game.name} registers no `search`")
    agent = (_SpielPolicy if hasattr(player, "action_probabilities") else _SpielBot)(game, player)
    step = (batch := BatchEnv(game, 1)).reset()
    while step.masks.sum(axis=2).max() < 2:
        step = batch.step(batch.random_actions())
    choosing = step.masks.sum(axis=2) > 1
    try:
        agent.act(step.observations[choosing], step.masks[choosing], np.random.default_rng(0))
    except Exception as error:
        raise InputError(
            f"OpenSpiel's {name} cannot be an agent in {game.label}: it raised {error!r} on a "
            "state with no history. Agents are given only their observation, so one that reads "
            "information states cannot play. Rate it in OpenSpiel, or train it on observations"
        ) from error
    return agent


class _SpielPolicy(Policy):
    def __init__(self, game: Game, policy: Any) -> None:
        super().__init__(game)
        self.name, self._policy, self._spiel = type(policy).__name__, policy, load_game(game)

    def distribution(self, observations: Array, masks: Array) -> Array:
        observations, masks = check_imaginable(self.game, observations, masks)
        shares = np.zeros(masks.shape)
        for row, observation in enumerate(observations):
            state = _Forgetful(self._spiel, observation, stream=0)
            for action, share in self._policy.action_probabilities(state, state.observer).items():
                shares[row, action] = share
        return shares


class _SpielBot:
    def __init__(self, game: Game, bot: Any) -> None:
        self.game, self.name, self._bot, self._spiel = (
            game,
            type(bot).__name__,
            bot,
            load_game(game),
        )

    def act(self, observations: Array, masks: Array, rng: np.random.Generator) -> Array:
        observations, masks = check_imaginable(self.game, observations, masks)
        actions = masks.argmax(axis=1)
        for row in np.flatnonzero(masks.sum(axis=1) > 1):
            state = _Imagined(self._spiel, observations[row], int(rng.integers(2**63)))
            actions[row] = self._bot.step(state)
        return np.asarray(actions)


class _Imagined(SpielState):
    """Its information states begin at the observation, which is enough to key a search's tree."""

    def __init__(self, game: Any, observation: Array, stream: int) -> None:
        super().__init__(game)
        record = records(game.rules.state_type)
        record["stream"] = stream
        self.observer = int(_imagine(record, game.rules.board, observation))
        self.node = State(game.rules, record)

    def resample_from_infostate(self, player_id: int, sampler: Any = None) -> SpielState:
        if self.node.history or player_id != self.observer:
            return super().resample_from_infostate(player_id, sampler)
        share = np.random.default_rng().random() if sampler is None else sampler()
        return _Imagined(self.get_game(), self.node.observation(player_id), int(share * 2**53))


class _Forgetful(_Imagined):
    """For a policy, which would otherwise look an unknown past up and fall back on a default."""

    def _no_history(self, *arguments: Any) -> Any:
        raise LookupError("it asked for the history")

    information_state_string = information_state_tensor = _no_history
    history = full_history = history_str = _no_history


@kernel
def _imagine(states: Array, boards: Array, observation: Array) -> int:
    return rulebook.imagine(states[0], boards[0], observation)
