"""JaxMARL's interface. The engine runs on the host, in one callback a step."""

import functools
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax.custom_batching import custom_vmap
from jaxmarl.environments import multi_agent_env, spaces

from ...common.errors import InputError, brief
from .jax_host import Host, Shown

# JAX copies a callback's argument of over 100 KiB on another thread. That is slow, and with a
# single core, or a callback on each, it waits for ever.
_PIECE_WORDS = 25_000

ByAgent = dict[str, jax.Array]
Transition = tuple[ByAgent, "JaxState", ByAgent, ByAgent, dict[str, jax.Array]]


@struct.dataclass
class JaxState(multi_agent_env.State):
    """It holds the game's secrets and its future dice, so it is no input for an agent."""

    record: jax.Array
    company: jax.Array
    legal: jax.Array
    observations: jax.Array
    made_by: str = struct.field(pytree_node=False)  # the engine checks no record that it is given


class JaxEnv(multi_agent_env.MultiAgentEnv):
    def __init__(self, host: Host) -> None:
        super().__init__(host.seating.own_seats)
        self.game, self._host = host.game, host
        game, box = self.game, (self.game.layout.low, self.game.layout.high)
        for agent in self.agents:
            self.observation_spaces[agent] = spaces.Box(*box, (game.observation_size,))
            self.action_spaces[agent] = spaces.Discrete(game.num_actions)
        self._example = host.reset(np.zeros((1, 2), np.int32))  # for its shapes
        self._name = f"{game.in_words()} among {host.seating}"

    @property
    def name(self) -> str:
        return self.game.name

    @property
    def agent_classes(self) -> dict[str, list[str]]:
        return {"players": list(self.agents)}

    @functools.partial(jax.jit, static_argnums=0)
    def reset(self, key: jax.Array) -> tuple[ByAgent, JaxState]:
        shown = self._call(self._host.reset, _words(key))
        state = self._state(shown, jnp.bool_(False), jnp.int32(0))
        return self.get_obs(state), state

    @functools.partial(jax.jit, static_argnums=0)
    def step(
        self,
        key: jax.Array,
        state: JaxState,
        actions: ByAgent,
        reset_state: JaxState | None = None,
    ) -> Transition:
        """A game that ends is followed by the one that `reset(key)` begins, or by `reset_state`."""
        if reset_state is None:
            return self._transition(key, state, actions, restart=True)
        found: Transition = super().step(key, state, actions, reset_state)
        return found

    @functools.partial(jax.jit, static_argnums=0)
    def step_env(self, key: jax.Array, state: JaxState, actions: ByAgent) -> Transition:
        """A game that has ended stays as it is, and pays nothing more."""
        return self._transition(key, state, actions, restart=False)

    def get_obs(self, state: Any) -> ByAgent:
        return {agent: state.observations[..., at, :] for at, agent in enumerate(self.agents)}

    @functools.partial(jax.jit, static_argnums=0)
    def get_avail_actions(self, state: JaxState) -> ByAgent:
        legal = jnp.where(state.legal == 0, 1 << self.game.idle_action, state.legal)
        bits = jnp.arange(self.game.num_actions)
        return {
            agent: legal[..., at, None] >> bits & 1 == 1 for at, agent in enumerate(self.agents)
        }

    def get_acting(self, state: JaxState) -> ByAgent:
        """Whether each agent's next action counts. One who waits has a single, ignored, action."""
        return {agent: state.legal[..., at] != 0 for at, agent in enumerate(self.agents)}

    def _transition(
        self, key: jax.Array, state: JaxState, actions: ByAgent, restart: bool
    ) -> Transition:
        if (made_by := getattr(state, "made_by", type(state).__name__)) != self._name:
            raise InputError(f"this env plays {self._name}, and was given a state of {made_by}")
        if state.record.ndim != 1:
            raise InputError("a step takes one game's state. For many, use jax.vmap(env.step)")
        kept = state.record, state.company, state.legal, state.done[None].astype(jnp.int32)
        step = functools.partial(self._host.step, restart)
        shown = self._call(step, *kept, self._stacked(actions), _words(key))
        over = shown.terminated | shown.truncated
        steps = jnp.where(over & restart, 0, state.step + ~state.done)
        state = self._state(shown, over & (not restart), steps)
        rewards = {agent: shown.rewards[at] for at, agent in enumerate(self.agents)}
        dones = dict.fromkeys([*self.agents, "__all__"], over)
        # JaxMARL's trainers reshape every info to one value an agent.
        truncated = jnp.full(self.num_agents, shown.truncated)
        infos = {"illegal_action": shown.illegal, "truncated": truncated}
        return self.get_obs(state), state, rewards, dones, infos

    def _stacked(self, actions: ByAgent) -> jax.Array:
        if not (isinstance(actions, Mapping) and actions.keys() == set(self.agents)):
            raise InputError(f"actions must be a dict for {self.agents}, not {brief(actions)}")
        given = {agent: jnp.asarray(actions[agent]) for agent in self.agents}
        for agent, action in given.items():
            if action.size != 1 or action.dtype.kind not in "iu":
                found = f"{action.dtype} of shape {action.shape}"
                raise InputError(f"the action of {agent} must be one integer, not {found}")
        return jnp.concatenate([action.reshape(1) for action in given.values()], dtype=jnp.int32)

    def _state(self, shown: Any, done: jax.Array, step: jax.Array) -> JaxState:
        kept = shown.record, shown.company, shown.legal, shown.observations
        return JaxState(done, step, *kept, made_by=self._name)

    def _call(self, function: Callable[..., Shown], *arguments: jax.Array) -> Any:
        found = _batched(function, self._example)(*(one[None] for one in arguments))
        return jax.tree.map(lambda part: part[0], found)


def _batched(function: Callable[..., Shown], example: Shown) -> Any:
    """A function of (games, width) int32 arrays as one callback, within any number of `vmap`s."""

    @custom_vmap
    def call(*arrays: jax.Array) -> Any:
        games, ends = len(arrays[0]), np.cumsum([0, *(one.size for one in arrays)]).tolist()

        def on_host(*pieces: jax.Array) -> Shown:
            flat = np.concatenate(pieces)
            return function(*(flat[at:end].reshape(games, -1) for at, end in pairwise(ends)))

        # Each argument of a callback costs more than copying it does.
        flat = jnp.concatenate([one.ravel() for one in arrays])
        shapes = [jax.ShapeDtypeStruct((games, *one.shape[1:]), one.dtype) for one in example]
        pieces = jnp.array_split(flat, 1 + flat.size // _PIECE_WORDS)
        return jax.pure_callback(on_host, Shown._make(shapes), *pieces)

    @call.def_vmap
    def _(size: int, mapped: Any, *arrays: jax.Array) -> Any:
        games = arrays[0].shape[-2]
        whole = (jnp.broadcast_to(one, (size, *one.shape[-2:])) for one in arrays)
        found = call(*(one.reshape(size * games, one.shape[2]) for one in whole))
        found = jax.tree.map(lambda one: one.reshape(size, games, *one.shape[1:]), found)
        return found, jax.tree.map(lambda _: True, found)

    return call


def _words(key: jax.Array) -> jax.Array:
    if (data := jax.random.key_data(key)).ndim != 1:
        raise InputError("this takes one key. For many games, use jax.vmap")
    return jax.lax.bitcast_convert_type(data[:2], jnp.int32)
