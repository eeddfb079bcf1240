"""One seat of each game, among other agents."""

from collections.abc import Iterator, Sequence

from ...agents.player import LabelledAgent
from ...agents.single_seat.seat_batch import SeatBatch
from ...common.arrays import Array
from ...common.errors import InputError
from ...envs.engine.batch import BatchEnv
from ...envs.engine.game import Game
from .accompanied import AccompaniedVecEnv

_MOST_IDLE_GAMES = 10_000


def tries_for_a_choice(game: Game) -> Iterator[int]:
    """Loop over it while new games end before the learner has chosen anything."""
    yield from range(_MOST_IDLE_GAMES)
    raise InputError(f"in {game.in_words()} a seat almost never has a choice: nothing to learn")


class SeatVecEnv(AccompaniedVecEnv):
    """One stream a game. The learner's seat is drawn each game, and `others` play the rest.

    Forced moves cost no steps, and a game in which the learner never has a choice is passed over.
    """

    def _legal(self) -> Array:
        return self._games.masks

    def _seat_others(self, others: Sequence[LabelledAgent]) -> None:
        self._games.set_others(others)

    @property
    def co_player_numbers(self) -> Array:
        return self._games.other_seats.co_player_numbers

    def _first_stream(self) -> tuple[BatchEnv, int]:
        return self._games.batch, int(self._games.seats[0])

    def _begin(self, seed: int | None) -> None:
        self._games = SeatBatch(
            self.game,
            self.num_envs,
            self.others,
            seed=seed,
            draw=self.draw,
            skip_forced=True,
            observe_all=self.all_seats or self.watches_others,
        )
        self._games.notes_choices = self.watches_others

    def _start_games(self, streams: Array, staying: Array) -> Array:
        for _ in tries_for_a_choice(self.game):
            self._games.reset(streams, staying=staying)
            if not (streams := streams & self._games.over).any():
                break
        return self._observed(self._games.shown.observations, self._games.own_rows)

    def _advance(self, actions: Array) -> tuple[Array, Array, Array, Array]:
        games = self._games
        moving = games.ask_others()
        if self.dice_sets:
            trials = self._trials()
            branch = games.branch(trials.streams, trials.deals, trials.seed)
            branch.move(trials.actions)
            self._note_tried(trials, branch.shown, branch.returns, branch.own_rows)
        games.move(actions, moving)
        self._note_actions(games.first_choices, games.own_rows)
        outcome = self.reward.outcome(games.returns)[games.slots, games.seats]
        observations = self._observed(games.shown.observations, games.own_rows)
        return observations, outcome, games.over, games.truncated
