"""The games in OpenSpiel. Once this module is imported, each is registered as `spellrace_NAME`."""

import math
from typing import Any

import numpy as np
import pyspiel

from ...common import limits
from ...common.errors import InputError, whole_number
from ...common.reading import plain_name
from ..engine import registry
from ..engine.game import Game

# OpenSpiel's parameters are scalars, and its game strings reserve commas and brackets.
_USUAL = "usual"  # for a list that is left at its default; a number that follows others has 0
_SPECIAL_PLAYERS = {
    "chance": pyspiel.PlayerId.CHANCE,
    "simultaneous": pyspiel.PlayerId.SIMULTANEOUS,
    "terminal": pyspiel.PlayerId.TERMINAL,
}


def load_game(game: registry.GameLike, **settings: Any) -> Any:
    """A `pyspiel.Game` for anything that `envs.load` takes."""
    loaded = registry.load(game, **settings)
    name = loaded.identity()["game"]
    registry.named(name, {})  # raises unless it is registered
    spiel = pyspiel.load_game(_short_name(name), _parameters(loaded))
    if not spiel.rules.has_rules_of(loaded):
        raise InputError(f"the name {name!r} now belongs to other rules. Load this game again")
    return spiel


def _short_name(name: str) -> str:
    return f"spellrace_{plain_name(name)}"


def _parameters(game: Game) -> dict[str, Any]:
    parameters: dict[str, Any] = game.settings.plain()
    for name, value in parameters.items():
        if isinstance(value, list):
            parameters[name] = game.settings.as_word(name) if name in game.given else _USUAL
        elif name in game.settings.following and name not in game.given:
            parameters[name] = 0
    return parameters


def _settings(usual: Game, parameters: dict[str, Any]) -> dict[str, Any]:
    defaults, settings = usual.settings.plain(), {}
    for name, value in parameters.items():
        if isinstance(defaults.get(name), list):
            if value != _USUAL:
                settings[name] = usual.settings.from_word(name, value)
        elif value != 0 or name not in usual.settings.following:
            settings[name] = value
    return settings


def _game_type(name: str, game: Game) -> Any:
    kinds = pyspiel.GameType
    bounds = type(game.settings).model_fields["players"].metadata
    fewest, most = (
        next((getattr(bound, end) for bound in bounds if hasattr(bound, end)), widest)
        for end, widest in (("ge", 2), ("le", limits.SEATS.most))
    )
    perfect, imperfect = (
        kinds.Information.PERFECT_INFORMATION,
        kinds.Information.IMPERFECT_INFORMATION,
    )
    return kinds(
        short_name=_short_name(name),
        long_name=f"spellrace: {name}",
        dynamics=kinds.Dynamics.SIMULTANEOUS if game.simultaneous else kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=perfect if game.open_hands else imperfect,
        utility=kinds.Utility.ZERO_SUM if game.scoring.zero_sum else kinds.Utility.GENERAL_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        min_num_players=fewest,
        max_num_players=most,
        provides_information_state_string=True,
        provides_information_state_tensor=bool(game.recall_shapes),
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_parameters(registry.named(name, {})),
    )


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    entry: str

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        settings = _settings(registry.named(self.entry, {}), params or {})
        self.rules = game = registry.named(self.entry, settings)
        game.check_secrets()  # OpenSpiel's algorithms would solve another game
        info = pyspiel.GameInfo(
            num_distinct_actions=game.num_actions,
            max_chance_outcomes=game.num_outcomes,
            num_players=game.num_players,
            min_utility=game.return_range[0],
            max_utility=game.return_range[1],
            utility_sum=0.0 if game.scoring.zero_sum else None,
            max_game_length=game.max_length,
        )
        super().__init__(_game_type(self.entry, game), info, params or {})

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def make_py_observer(
        self, iig_obs_type: Any = None, params: Any = None
    ) -> "SpielObserver | None":
        """None for any kind but one player's view with what is public, as OpenSpiel asks."""
        if params:
            raise InputError(f"the observer takes no parameters, not {params!r}")
        kind, own = iig_obs_type, pyspiel.PrivateInfoType.SINGLE_PLAYER
        if kind is not None and not (kind.public_info and kind.private_info == own):
            return None
        return SpielObserver(self.rules, kind)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.get_parameters(),)


class SpielState(pyspiel.State):  # type: ignore[misc]
    """`node` is the spellrace `State`, which checks every move."""

    shift = 0  # the seat of player 0, for a bot that knows itself by another number than its seat's

    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.node = game.rules.new_state()

    def current_player(self) -> Any:
        seat = self.node.seat
        return _SPECIAL_PLAYERS[self.node.kind] if seat is None else self.player_in(seat)

    def seat_of(self, player: int) -> int:
        seats: int = self.node.game.num_players
        return (whole_number("player", player, 0, seats - 1) + self.shift) % seats

    def player_in(self, seat: int) -> int:
        return int((seat - self.shift) % self.node.game.num_players)

    def _legal_actions(self, player: int) -> list[int]:
        if player == pyspiel.PlayerId.SIMULTANEOUS:
            return list(range(math.prod(map(len, self._options()))))
        return self.node.legal_actions(self.seat_of(player))

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.node.chance_outcomes()

    def _apply_action(self, action: int) -> None:
        if self.node.kind == "simultaneous":
            self._apply_actions(self._joint(action))
        else:
            self.node.apply(action)

    def _apply_actions(self, actions: list[int]) -> None:
        self.node.apply(_rotated(actions, -self.shift))

    def _action_to_string(self, player: int, action: int) -> str:
        names = self.node.game.action_names
        if player == pyspiel.PlayerId.SIMULTANEOUS:
            return f"[{', '.join(names[one] for one in self._joint(action))}]"
        return f"outcome {action}" if player < 0 else names[action]

    def resample_from_infostate(self, player_id: int, sampler: Any = None) -> "SpielState":
        """`sampler` returns a number from 0 to 1, which seeds the draw."""
        seed = None if sampler is None else int(sampler() * 2**53)
        twin = SpielState(self.get_game())
        for move in self.node.resample_from_infostate(self.seat_of(player_id), seed).history:
            if isinstance(move, tuple):
                twin.apply_actions(list(move))
            else:
                twin.apply_action(move)
        twin.shift = self.shift
        return twin

    def _options(self) -> list[list[int]]:
        return [self._legal_actions(player) for player in range(self.node.game.num_players)]

    def _joint(self, flat: int) -> list[int]:
        """In OpenSpiel's numbering of joint actions, the first player's changes fastest."""
        options, actions = self._options(), []
        left = whole_number("a joint action", flat, 0, math.prod(map(len, options)) - 1)
        for legal in options:
            left, at = divmod(left, len(legal))
            actions.append(legal[at])
        return actions

    def is_terminal(self) -> bool:
        return self.node.kind == "terminal"

    def returns(self) -> list[float]:
        return _rotated(self.node.returns(), self.shift)

    def __str__(self) -> str:
        return str(self.node.view())


def _rotated(values: list[Any], first: int) -> list[Any]:
    return [*values[first:], *values[:first]]


class SpielObserver:
    def __init__(self, game: Game, kind: Any) -> None:
        self._perfect_recall = kind is not None and kind.perfect_recall
        plain = {"observation": (game.observation_size,)}
        shapes = game.recall_shapes if self._perfect_recall else plain
        sizes = [math.prod(shape) for shape in shapes.values()]
        tensor = np.zeros(sum(sizes), np.float32)
        self.tensor: Any = tensor if shapes else None
        parts = np.split(tensor, np.cumsum(sizes)[:-1]) if shapes else []
        self.dict = {
            name: part.reshape(shapes[name]) for name, part in zip(shapes, parts, strict=True)
        }

    def set_from(self, state: SpielState, player: int) -> None:
        """It raises if there is no tensor, as a learner given an empty one would play blind."""
        seen = state.node.information_tensor if self._perfect_recall else state.node.observation
        values = seen(state.seat_of(player))
        self.tensor[:] = values

    def string_from(self, state: SpielState, player: int) -> str:
        seat = state.seat_of(player)
        if self._perfect_recall:
            return state.node.information_state(seat)
        return " ".join(f"{value:.4g}" for value in state.node.observation(seat).tolist())


def _register(name: str, entry: registry.Entry) -> None:
    """OpenSpiel makes games from classes, and pickles them by their names in this module."""
    try:
        game_type = _game_type(name, registry.named(name, {}))
    except InputError:  # whoever asks for this game is told why; the others must still work
        return
    class_name = f"Spiel{plain_name(name).title().replace('_', '')}"
    globals()[class_name] = type(class_name, (SpielGame,), {"entry": name, "__module__": __name__})
    pyspiel.register_game(game_type, globals()[class_name])


registry.unloaded_games()
registry.watch(_register)
