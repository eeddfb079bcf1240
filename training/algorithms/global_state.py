"""What training borrows from the whole process: random generators and torch's settings."""

import contextlib
import os
import random
import threading
from collections.abc import Iterator

import numpy as np
import torch
from threadpoolctl import threadpool_limits

_turn = threading.RLock()


class RandomStates:
    """The states of Python's, NumPy's and torch's global generators on the CPU, as they are now."""

    def __init__(self) -> None:
        self._states = random.getstate(), np.random.get_state(), torch.get_rng_state()

    def put_back(self) -> None:
        random.setstate(self._states[0])
        np.random.set_state(self._states[1])
        torch.set_rng_state(self._states[2])

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Draw on from these states, and keep those that the block leaves."""
        self.put_back()
        yield
        self._states = RandomStates()._states


@contextlib.contextmanager
def training_conditions() -> Iterator[None]:
    """Set torch up for small networks, and put the caller's settings and generators back after.

    Stable-Baselines3 draws from the global generators, so threads of one process take turns here.
    The number of torch's threads is the learner's to set.
    """
    with _turn:
        before, generators = torch.get_num_threads(), RandomStates()
        try:
            with threadpool_limits(1, "blas"), unchecked_distributions():
                yield
        finally:
            torch.set_num_threads(before)
            generators.put_back()


@contextlib.contextmanager
def unchecked_distributions() -> Iterator[None]:
    """Checking their arguments takes longer than a small network does."""
    before = torch.distributions.Distribution._validate_args
    torch.distributions.Distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        torch.distributions.Distribution.set_default_validate_args(before)


def seed_cpu(seed: int) -> None:
    """Seed what `training_conditions` puts back. `torch.manual_seed` would reach every GPU too."""
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)


@contextlib.contextmanager
def seeded_accelerator(device: torch.device, seed: int) -> Iterator[None]:
    """Seed this one device's generator, unless it is the CPU, and put it back after."""
    if device.type == "cpu":
        yield
        return
    backend = torch.get_device_module(device)
    before = backend.get_rng_state(device)
    backend.set_rng_state(torch.Generator(device).manual_seed(seed).get_state(), device)
    try:
        yield
    finally:
        backend.set_rng_state(before, device)


@contextlib.contextmanager
def flushed_denormals() -> Iterator[None]:
    """A sure policy's tiny probabilities would slow its gradients to a third."""
    before = torch.tensor(1e-40, dtype=torch.float64).float().item() == 0  # torch has no getter
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(before)


def _free_turn() -> None:
    """A forked child lacks the thread that held the turn, and would wait for it for ever."""
    global _turn
    _turn = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_turn)
