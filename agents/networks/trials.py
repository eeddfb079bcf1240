"""Trying a network on real inputs. Made-up ones break those that read a field as an index."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ...common.arrays import Array
from ...envs.engine.batch import BatchEnv
from ...envs.traits.encoding import Encoder

Answering = Callable[..., dict[str, Array]]  # a graph's outputs by name, from its inputs

TRIED_ROWS = 16
SAME_SUMS = 1e-4  # of the largest output, between calls of one shape
_OTHER_SUMS = 0.05  # another shape may order its sums differently, and in bfloat16
MASKED = 1e4  # a logit beyond this stands for an illegal action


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


def with_memory(outputs: Answering, features: Array, masks: Array, size: int) -> tuple[Array, ...]:
    """These inputs, and if it has a memory, one that it made itself of other rows."""
    if not size:
        return features, masks
    first = np.zeros((len(masks), size), np.float32)
    return features, masks, outputs(features, masks, first)["next_memory"][::-1].copy()


def rows_mix(outputs: Answering, inputs: Sequence[Array], found: Mapping[str, Array]) -> bool:
    """Whether what was `found` for a row changes among other rows, or alone."""
    rows = np.arange(len(inputs[0]))
    among_others = outputs(*(part[np.where(rows % 2, 0, rows)] for part in inputs))
    alone = outputs(*(part[-1:] for part in inputs))
    return not (
        agree(among_others, found, SAME_SUMS, slice(0, None, 2))
        and agree(alone, found, _OTHER_SUMS, slice(-1, None))
    )


def are_probabilities(logits: Array) -> bool:
    return bool((logits >= 0).all() and np.allclose(logits.sum(axis=1), 1, atol=0.01))


def agree(
    found: Mapping[str, Any], wanted: Mapping[str, Array], share: float, rows: slice = slice(None)
) -> bool:
    """Whether these rows of each wanted output were found, to this share of its largest number."""
    for name, ours in wanted.items():
        if (theirs := found.get(name)) is None or theirs[rows].shape != ours[rows].shape:
            return False
        slack = share * np.abs(ours).max(where=np.abs(ours) < MASKED, initial=0)
        if not np.allclose(theirs[rows], ours[rows], share, slack + 1e-6, equal_nan=True):
            return False
    return True
