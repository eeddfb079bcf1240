"""Which vector env serves a game, its co-players, its encoder and its boards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...agents.networks.base import encoder_for
from ...agents.player import LabelledAgent
from ...agents.rewards import Reward
from ...agents.specs import AgentSpec
from ...common.errors import InputError
from ...envs.boards import Boards
from ...envs.engine.game import Game
from .base import BatchVecEnv
from .boards import BoardsVecEnv
from .encoded import EncodedVecEnv
from .partners import PartnersVecEnv
from .seat import SeatVecEnv
from .team import TeamVecEnv
from .turns import TurnsVecEnv


@dataclass(frozen=True)
class EnvMaker:
    """Makes the env that fits, with an encoder around it, on one board or on many."""

    reward: Reward  # which names the game
    others: Sequence[AgentSpec] | None  # with None, the learner has every seat
    own_seats: Sequence[int]
    draw: str
    encoder: bool | str
    series: int = 1
    all_seats: bool = False
    opposed: bool = False  # as `TurnsVecEnv` has it
    options: tuple[str, int | None, str | None] | None = None  # for `set_env_options`

    def env(self, num_games: int, seed: int | None, boards: Boards | None) -> Any:
        """On many boards, it has about the streams that so many games of the game's own have."""
        if boards is None:
            game, specs = self.reward.game, self.others
            others = None if specs is None else [one.labelled(game) for one in specs]
            return self._on(game, num_games, seed, others)
        seats = self._seats(self.reward.game)
        streams = num_games * sum(seats) // len(seats)
        return BoardsVecEnv(boards, streams, seed, self._part, lambda one: sum(self._seats(one)))

    def games_for(self, streams: int, board: Game) -> int:
        seats = self._seats(board)
        return max(streams * len(seats) // sum(seats), len(seats))

    def _seats(self, board: Game) -> Sequence[int]:
        """How many streams a game has, or several games in turn."""
        return (
            (board.num_players,) if self.others is None and board.simultaneous else self.own_seats
        )

    def _part(self, board: Game, streams: int) -> Any:
        try:
            self.reward._replace(game=board).check()
        except InputError as error:
            raise InputError(f"on {board.in_words()}, {error}") from None
        others = None if self.others is None else [one.on_board(board) for one in self.others]
        return self._on(board, self.games_for(streams, board), 0, others)

    def _on(
        self, board: Game, num_games: int, seed: int | None, others: Sequence[LabelledAgent] | None
    ) -> Any:
        reward, draw, all_seats = self.reward._replace(game=board), self.draw, self.all_seats
        env: BatchVecEnv
        if others is None and not board.simultaneous:
            env = TurnsVecEnv(board, num_games, reward, all_seats, self.opposed)
        elif others is None:
            env = TeamVecEnv(board, num_games, seed, reward, all_seats=all_seats)
        elif tuple(self.own_seats) == (1,):
            env = SeatVecEnv(board, num_games, others, seed, reward, draw, all_seats)
        else:
            seats = self.own_seats
            env = PartnersVecEnv(board, num_games, seats, others, seed, reward, draw, all_seats)
        env.series = self.series
        if self.options:
            env.set_env_options(*self.options)
        return EncodedVecEnv(env, encoder_for(board, self.encoder)) if self.encoder else env
