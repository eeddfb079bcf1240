"""Real inputs to try a network on. Made-up ones break those that read a field as an index."""

import numpy as np

from ...common.arrays import Array
from ...envs.engine.batch import BatchEnv
from ...envs.traits.encoding import Encoder


def real_positions(encoder: Encoder, count: int) -> tuple[Array, Array]:
    """Features and masks by output. Row k is a decision after k moves of random play."""
    batch = BatchEnv(encoder.game, count, seed=0)
    step, observations, masks = batch.reset(), [], []
    for slot in range(count):
        acting = np.flatnonzero(step.acting[slot])
        seat = acting[slot % len(acting)]
        observations.append(step.observations[slot, seat].copy())
        masks.append(step.masks[slot, seat].copy())
        step = batch.step(batch.random_actions())
    encoded = encoder.encoded(np.array(observations))
    return encoded.features, encoded.for_network(np.array(masks), encoder.num_actions)
