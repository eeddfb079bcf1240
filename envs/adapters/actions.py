"""What the adapters do with an action that is outside the space, or illegal."""

import warnings
from typing import Any

from ...common.errors import InputError, suggest, whole_number
from ..jit.intrinsics import bit_indices

_MODES = ("replace", "raise")


class ActionChecker:
    """Several official checkers ignore masks, so by default an illegal action is replaced.

    It never ends the game: a losing fairy would use that.
    """

    def __init__(self, illegal_action: str) -> None:
        if illegal_action not in _MODES:
            raise InputError(
                f"unknown illegal_action {illegal_action!r}; {suggest(illegal_action, _MODES)}"
            )
        self._raises, self._warned = illegal_action == "raise", False

    def check(self, who: str, action: Any, count: int, legal: int) -> tuple[int, bool]:
        """The action to play, and whether it replaces an illegal one. `legal` is a bit set."""
        number = whole_number(f"the action of {who}", action, 0, count - 1)
        if not legal or legal >> number & 1:
            return number, False
        allowed = bit_indices(legal)
        self.complain(who, number, allowed)
        return allowed[0], True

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
