"""What becomes of an env's dice when the env is copied, pickled or forked."""

import os
import secrets
import warnings
from typing import Any

_MOST_FAMILIES = 4096
_SILENCED = float("inf")

# For each seeded env that has been copied: the last game that it or a copy began by plain reset.
_last_begun: dict[str, float] = {}


class ReseedOnCopy:
    """A copy of an env that was never seeded needs dice of its own from its next reset on.

    A copy of a seeded env keeps its dice, so two that are both reset with no seed play the same
    game. That is rarely meant, and is warned of once.
    """

    def __init__(self, seeded: bool = False) -> None:
        self.seeded = seeded
        self._family: str | None = None
        self._maker: int | None = os.getpid()
        self._owner: int | None = None  # the process in which these dice were drawn

    @property
    def is_copy(self) -> bool:
        return self._maker != os.getpid()

    def needs_fresh_dice(self) -> bool:
        """Ask at each reset that is given no seed."""
        if self.seeded or self._owner == os.getpid():
            return False
        self._owner = os.getpid()
        return True

    def begins(self, game_number: int, cure: str = "reset(seed=...)") -> None:
        """Tell of each reset that is given no seed."""
        if self._family is None or (last := _last_begun.get(self._family, -1)) == _SILENCED:
            return
        _last_begun[self._family] = game_number if game_number > last else _SILENCED
        if len(_last_begun) > _MOST_FAMILIES:
            del _last_begun[next(iter(_last_begun))]
        if game_number <= last:
            warnings.warn(
                "two copies of one seeded env are starting the same game, as a copy keeps its "
                f"dice. Give each a seed of its own with {cure}, or copy the env before seeding it",
                stacklevel=2,
            )

    def __getstate__(self) -> dict[str, Any]:
        if self.seeded and self._family is None:
            self._family = secrets.token_hex(8)
        return vars(self) | {"_maker": None, "_owner": None}
