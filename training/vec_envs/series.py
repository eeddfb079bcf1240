"""Where each stream is in its series of games."""

import numpy as np

from ...common.arrays import Array


class SeriesProgress:
    """Between two games of a series a stream takes one step, in which it sees the ending."""

    def __init__(self, length: int, streams: int) -> None:
        self.length = length
        self.between_games = np.zeros(streams, np.bool_)
        self._played = np.zeros(streams, np.int64)  # of its games

    def begin(self, played: Array | int = 0) -> None:
        self.between_games, self._played[:] = np.zeros_like(self.between_games), played

    def step(self, game_over: Array, out_of_time: Array) -> tuple[Array, Array, Array]:
        """The streams whose series is now over, goes on to its next game, and was cut short."""
        ended = game_over & ~self.between_games
        self._played += ended
        complete = self._played >= self.length
        over = complete | out_of_time
        going_on, self.between_games = self.between_games & ~over, ended & ~over
        self._played[over] = 0
        return over, going_on, over & ~complete
