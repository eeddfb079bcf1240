"""The games in OpenSpiel. Importing this module registers `spellrace_alfea` and the rest."""

from typing import Any, ClassVar

import numpy as np
import pyspiel

from ...common.errors import InputError
from ..alfea.settings import COLOUR_NAMES
from ..engine import registry
from ..engine.game import Game

# OpenSpiel's parameters are scalars, and its game strings reserve commas and brackets.
_USUAL = "usual"  # for a setting whose default follows another
_FOLLOWING = {"course": _USUAL, "events": _USUAL, "max_turns": 0}
_SPECIAL_PLAYERS = {
    "chance": pyspiel.PlayerId.CHANCE,
    "simultaneous": pyspiel.PlayerId.SIMULTANEOUS,
    "terminal": pyspiel.PlayerId.TERMINAL,
}


def load_game(game: registry.GameLike, **settings: Any) -> Any:
    """A `pyspiel.Game` for anything that `envs.load` takes."""
    loaded = registry.load(game, **settings)
    return pyspiel.load_game(f"spellrace_{loaded.name}", _parameters(loaded))


def _parameters(game: Game) -> dict[str, Any]:
    parameters = game.settings.plain()
    if "course" in parameters:
        parameters["course"] = ";".join(COLOUR_NAMES[colour] for colour in parameters["course"])
    else:
        events = (":".join(map(str, event.values())) for event in parameters["events"])
        parameters["events"] = ";".join(events) or "none"
    return {
        name: value if name in game.given else _FOLLOWING.get(name, value)
        for name, value in parameters.items()
    }


def _settings(parameters: dict[str, Any]) -> dict[str, Any]:
    settings = {name: value for name, value in parameters.items() if value != _FOLLOWING.get(name)}
    if "course" in settings:
        settings["course"] = settings["course"].split(";")
    if "events" in settings:
        events = (event.split(":") for event in settings["events"].split(";") if event != "none")
        settings["events"] = [dict(zip(("tile", "event", "to"), e, strict=False)) for e in events]
    return settings


def _game_type(name: str, game: Game) -> Any:
    kinds = pyspiel.GameType
    players = type(game.settings).model_fields["players"].metadata
    perfect, imperfect = (
        kinds.Information.PERFECT_INFORMATION,
        kinds.Information.IMPERFECT_INFORMATION,
    )
    return kinds(
        short_name=f"spellrace_{name}",
        long_name=f"spellrace: {name}",
        dynamics=kinds.Dynamics.SIMULTANEOUS if game.simultaneous else kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=perfect if game.open_hands else imperfect,
        utility=kinds.Utility.GENERAL_SUM if game.team_game else kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        min_num_players=players[0].ge,
        max_num_players=players[1].le,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_parameters(registry.named(name, {})),
    )


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    entry: ClassVar[str]

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        self.rules = game = registry.named(self.entry, _settings(params or {}))
        info = pyspiel.GameInfo(
            num_distinct_actions=game.num_actions,
            max_chance_outcomes=game.num_outcomes,
            num_players=game.num_players,
            min_utility=game.return_range[0],
            max_utility=game.return_range[1],
            utility_sum=None if game.team_game else 0.0,
            max_game_length=game.max_length,
        )
        super().__init__(_game_type(self.entry, game), info, params or {})

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "SpielObserver":
        if params:
            raise InputError(f"the observer takes no parameters, not {params!r}")
        return SpielObserver(self.rules, iig_obs_type)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.get_parameters(),)


class SpielState(pyspiel.State):  # type: ignore[misc]
    """`node` is the spellrace `State`, which checks every move."""

    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.node = game.rules.new_state()

    def current_player(self) -> Any:
        return _SPECIAL_PLAYERS.get(self.node.kind, self.node.seat)

    def _legal_actions(self, player: int) -> list[int]:
        return self.node.legal_actions(player)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.node.chance_outcomes()

    def _apply_action(self, action: int) -> None:
        self.node.apply(action)

    def _apply_actions(self, actions: list[int]) -> None:
        self.node.apply(list(actions))

    def _action_to_string(self, player: int, action: int) -> str:
        return f"outcome {action}" if player < 0 else self.node.game.action_names[action]

    def is_terminal(self) -> bool:
        return self.node.kind == "terminal"

    def returns(self) -> list[float]:
        return self.node.returns()

    def __str__(self) -> str:
        return str(self.node.view())


class SpielObserver:
    def __init__(self, game: Game, kind: Any) -> None:
        own = pyspiel.PrivateInfoType.SINGLE_PLAYER
        if kind is not None and not (kind.public_info and kind.private_info == own):
            raise InputError(
                "only a single player's observation, with public information, is offered"
            )
        self._perfect_recall = kind is not None and kind.perfect_recall
        self.tensor = None if self._perfect_recall else np.zeros(game.observation_size, np.float32)
        self.dict = {} if self.tensor is None else {"observation": self.tensor}

    def set_from(self, state: SpielState, player: int) -> None:
        if self.tensor is None:  # else a learner would be handed an empty tensor, and play blind
            raise InputError(
                f"{state.node.game.label} has no information-state tensor. Use "
                "information_state_string, or observation_tensor, which has no perfect recall"
            )
        self.tensor[:] = state.node.observation(player)

    def string_from(self, state: SpielState, player: int) -> str:
        if self._perfect_recall:
            return state.node.information_state(player)
        return " ".join(f"{value:.4g}" for value in state.node.observation(player).tolist())


# OpenSpiel makes games from classes, and pickles them by their names in this module.
for _name in registry.CATALOGUE:
    _class_name = f"Spiel{_name.title().replace('_', '')}"
    globals()[_class_name] = type(
        _class_name, (SpielGame,), {"entry": _name, "__module__": __name__}
    )
    pyspiel.register_game(_game_type(_name, registry.named(_name, {})), globals()[_class_name])
