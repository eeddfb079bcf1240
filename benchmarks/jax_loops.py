"""Random play through JaxMARL's interface, for our env and theirs alike."""

from collections.abc import Callable
from typing import Any

_SCANNED_STEPS = 32


def scanned_steps(env: Any, size: int, keeping: bool) -> Callable[[], int]:
    """Game steps. With `keeping`, each step's observations are copied out by agent."""
    import jax

    legal = getattr(env, "get_legal_moves", env.get_avail_actions)  # Hanabi has only the first
    keys = jax.random.split(jax.random.key(0), (_SCANNED_STEPS, size))
    actions = int(env.action_space(env.agents[0]).n)
    noise = 1 + jax.random.uniform(keys[0, 0], (_SCANNED_STEPS, size, actions))

    def once(carried: Any, drawn: Any) -> Any:
        state, (keys, noise) = carried[0], drawn
        masks = jax.vmap(legal)(state)
        actions = {agent: (mask * noise).argmax(axis=1) for agent, mask in masks.items()}
        observations, state, rewards, *_ = jax.vmap(env.step)(keys, state, actions)
        return (state, observations if keeping else None), rewards

    scan = jax.jit(lambda carried, drawn: jax.lax.scan(once, carried, drawn))
    observations, state = jax.vmap(env.reset)(keys[0])

    def work() -> int:
        jax.block_until_ready(scan((state, observations if keeping else None), (keys, noise)))
        return size * _SCANNED_STEPS

    return work
