"""What the adapters do with an action that is outside the space, or illegal."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ...common.arrays import Array
from ...common.errors import InputError, check_known, whole_number
from ..jit.intrinsics import bit_indices


def checked_limit(name: str, steps: Any) -> int | None:
    """A limit on an episode's length. Gymnasium writes -1 for none."""
    return None if steps is None or steps == -1 else whole_number(name, steps, 1)


class ActionChecker:
    """Several official checkers ignore masks, so by default an illegal action is replaced.

    It never ends the game: a losing fairy would use that.
    """

    def __init__(self, illegal_action: str) -> None:
        check_known("illegal_action", ("replace", "raise"), illegal_action)
        self._raises, self._warned = illegal_action == "raise", False

    def check(self, who: str, action: Any, count: int, legal: int) -> tuple[int, bool]:
        """The action to play, and whether it replaces an illegal one. `legal` is a bit set."""
        number = whole_number(f"the action of {who}", action, 0, count - 1)
        if not legal or legal >> number & 1:
            return number, False
        allowed = bit_indices(legal)
        self.complain(who, number, allowed)
        return allowed[0], True

    def check_all(
        self, who: Callable[[int], str], actions: Array, masks: Array, where: Any = True
    ) -> tuple[Array, Array]:
        """`check` for the rows of (n, actions) masks."""
        if actions.min() < 0 or actions.max() >= masks.shape[1]:
            raise InputError(f"actions must lie from 0 to {masks.shape[1] - 1}, not {actions}")
        illegal = where & ~masks[np.arange(len(masks)), actions]
        if not illegal.any():
            return actions, illegal
        row = int(illegal.argmax())
        self.complain(who(row), actions[row], masks[row].nonzero()[0].tolist())
        return np.where(illegal, masks.argmax(axis=1), actions), illegal

    def complain(self, who: str, action: int, allowed: list[int]) -> None:
        problem = f"action {action} is illegal for {who}; legal: {allowed}"
        if self._raises:
            raise InputError(problem)
        if not self._warned:
            self._warned = True
            warnings.warn(
                f"{problem}. Illegal actions are replaced by the lowest legal one and flagged in "
                "info['illegal_action']; pass illegal_action='raise' for an error instead",
                stacklevel=4,
            )
