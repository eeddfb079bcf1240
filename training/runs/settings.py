"""What a training run can be told."""

import itertools
import os
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from ...agents.networks.base import chosen_encoder, encoder_for
from ...agents.networks.mlp import Network
from ...agents.networks.recurrent import RecurrentNetwork
from ...agents.single_seat.cast import DRAWS
from ...agents.spec_text import spec_of
from ...common import limits
from ...common.errors import InputError, differences, errors_in
from ...common.files import PathLike
from ...common.reading import read_toml, read_versioned_toml
from ...common.settings import Settings, one_of, ranged, setting
from ...envs.boards import Boards
from ...envs.engine import registry
from ...envs.engine.game import Game
from ..algorithms.settings import ALGORITHMS, AlgorithmSettings, EveryAlgorithm

FORMAT, VERSION = "spellrace-training", 1
MODES, ACTIVATIONS = ("self", "fixed", "pool"), ("relu", "tanh")
_DIVERSITY = {"fcp": 0.0, "mep": 0.05, "comedi": 0.4}  # the usual one of each generator
_CHECKPOINTS_A_RUN, _MOST_STEPS_BETWEEN = 10, 2_000_000


def _path_as_text(value: Any) -> Any:
    return spec_of(value) if isinstance(value, os.PathLike) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


_Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], BeforeValidator(_as_list)]


_Seats = Annotated[tuple[Annotated[int, Field(ge=1)], ...], BeforeValidator(_as_list)]


class RunSettings(Settings):
    """How long it is, where it runs and what it keeps."""

    steps: int = ranged(4_000_000, 1, 10**12, "decisions to learn from, rounded up to a rollout")
    seed: int = ranged(0, 0, 2**63 - 1, "fixes the games, the first weights and the evaluation")
    algorithm: Annotated[str, BeforeValidator(one_of([*ALGORITHMS], "algorithm"))] = setting(
        "ppo", ", ".join(ALGORITHMS), "masked PPO, or [trying every action](lookahead.md)"
    )
    boards: str | tuple[str | dict[str, Any], ...] = setting(
        (),
        "a generator's name, or a list of board files and tables of settings",
        "train on [many boards](boards.md); with no `model`, `encoder` is then a portable one",
    )
    checkpoint_steps: int = ranged(
        0, 0, 10**12, "steps between checkpoints; 0 for a tenth of the run, at most 2,000,000"
    )
    keep_checkpoints: bool = setting(
        True, "true or false", "keep each one's weights, as `RUN@STEPS`"
    )
    evaluation_games: int = ranged(
        4096,
        2,
        10**7,
        "games with each co-player that [choose the best weights](#choosing-the-best-weights)",
    )
    device: str = setting("cpu", "a torch device, such as cpu, cuda or auto", "where to learn")
    threads: int = ranged(1, 1, 64, "the cores that one run may use")


class CoPlayerSettings(Settings):
    """Who has the other seats."""

    mode: Annotated[str, BeforeValidator(one_of(MODES, "mode"))] = setting(
        "self",
        ", ".join(MODES),
        "who fills the other seats: the network itself, `others`, or a pool of it, its past "
        "versions and `others`; `fixed` if `others` is given",
    )
    others: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = setting(
        (),
        "a list of agents",
        "opponents or partners, drawn each game; in a pool, the game's weakest bot if none",
    )
    draw: Annotated[str, BeforeValidator(one_of(DRAWS, "draw"))] = setting(
        "seat",
        ", ".join(DRAWS),
        "one kind of co-player is drawn for each seat or each game; `game` with `population`",
    )
    own_seats: _Seats = setting(
        (1,),
        "up to 16 numbers of seats",
        "where all act at once, how many seats the learner has among others. With `[1, 2]` it has "
        "one in half of the games, and two in the rest",
        min_length=1,
        max_length=16,
    )
    series: int = ranged(
        1,
        1,
        limits.SERIES.most,
        "games among the same co-players, [through which its memory goes on](series.md)",
    )
    pool_size: int = ranged(6, 1, 64, "past versions in the pool; one joins at each checkpoint")
    population: int = ranged(0, 0, 256, "self-play runs that are trained first, and join `others`")
    population_steps: int = ranged(0, 0, 10**12, "steps of each; 0 for `steps` / `population`")
    population_method: Annotated[
        str, BeforeValidator(one_of([*_DIVERSITY], "population_method"))
    ] = setting(
        "fcp", ", ".join(_DIVERSITY), "[how they are made to differ](partners.md#generators)"
    )
    diversity: float = ranged(
        0.0,
        0,
        10,
        f"the weight of that; 0 for mep's {_DIVERSITY['mep']} or comedi's {_DIVERSITY['comedi']}",
    )
    prioritised: float = ranged(
        0.0,
        0,
        10,
        "how much it [favours the hardest members](partners.md#prioritised-sampling); 3 with mep",
    )


class RewardSettings(Settings):
    """What the learner is paid. No reported score goes by these."""

    shaping: float = ranged(
        0.0, 0, 10, "extra reward for progress: in Alfea a magic chip, in the race a lap of lead"
    )
    team_reward: bool = setting(
        False, "true or false", "in a cooperative game, learn from the team's win alone"
    )
    likes: dict[str, Annotated[float, Field(ge=-10, le=10)]] = setting(
        {},
        "a table of actions or observation fields, each -10 to 10",
        "extra reward at each step for that action, or for each unit of that field",
    )


class NetworkSettings(Settings):
    """What learns."""

    hidden: _Widths = setting(
        (128, 128), "1 to 8 widths up to 4,096", "the actor's layers", min_length=1, max_length=8
    )
    activation: Annotated[str, BeforeValidator(one_of(ACTIVATIONS, "activation"))] = setting(
        "relu", ", ".join(ACTIVATIONS), "after each hidden layer; `memory` needs relu"
    )
    critic: _Widths = setting(
        (64, 64), "up to 8 such widths", "the critic's layers; `[]` for `hidden`", max_length=8
    )
    memory: int = ranged(0, 0, 1024, "the width of a GRU beside the observation; 0 for none")
    central_critic: bool = setting(False, "true or false", "the critic sees what every seat sees")
    encoder: Annotated[bool | str, Field(union_mode="left_to_right")] = setting(
        False,
        "true, false or an encoder's name",
        "the network reads [the game's features](lookahead.md#encoders); with `lookahead` and no "
        "`model`, true if the game has any",
    )
    start_from: Annotated[str, BeforeValidator(_path_as_text)] = setting(
        "",
        "a weights file, run folder or champion",
        "the first weights; `hidden`, `activation`, `memory` and `encoder` then default to theirs",
    )
    model: str = setting(
        "", "module:name[:option=value,...]", "[your own network](own_method.md), in place of ours"
    )
    loss: str = setting(
        "", "module:name[:option=value,...]", "a term of your own, added to the algorithm's"
    )


class TrainSettings(EveryAlgorithm, NetworkSettings, RewardSettings, CoPlayerSettings, RunSettings):
    """Every setting of a training run. The page on training lists them with their ranges.

    Examples:
        >>> training.TrainSettings.checked({"others": "greedy"}).mode
        'fixed'
    """

    elsewhere: ClassVar[Mapping[str, str]] = {
        **Settings.elsewhere,
        **dict.fromkeys(("n_steps", "num_steps"), "rollout"),
        **dict.fromkeys(("n_envs", "num_envs"), "streams"),
        **dict.fromkeys(("ent_coef", "entropy_coef", "entropy_coeff"), "entropy"),
        **dict.fromkeys(("net_arch", "policy_kwargs", "hidden_sizes"), "hidden"),
        **dict.fromkeys(("n_epochs", "update_epochs"), "epochs"),
        "total_timesteps": "steps",
        "lr": "learning_rate",
        "activation_fn": "activation",
        "clip_coef": "clip_range",
        "minibatch_size": "batch_size",
    }

    @property
    def looks_ahead(self) -> bool:
        """Whether the algorithm is `lookahead`."""
        return self.algorithm == "lookahead"

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        def resolve(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        algorithm = algorithm_of(self)
        for name, value in algorithm.defaults(self).items():
            if name not in self.model_fields_set:
                resolve(name, value)
        for other in ALGORITHMS.values():
            for name, field in other.model_fields.items():
                if name not in algorithm.model_fields and getattr(self, name) != field.default:
                    raise InputError(f"{name} needs algorithm={other.algorithm_name}")
        if self.population_method == "mep" and "prioritised" not in self.model_fields_set:
            resolve("prioritised", 3.0)
        resolve("diversity", self.diversity or _DIVERSITY[self.population_method])
        algorithm.check_fit(self)
        if self.memory and self.activation != "relu":
            raise InputError(f"memory needs activation=relu, not {self.activation}")
        if (self.population or self.prioritised) and "draw" not in self.model_fields_set:
            resolve("draw", "game")
        if self.prioritised and self.draw != "game":
            raise InputError(
                "prioritised, which mep turns on, needs draw=game to know each game's partner"
            )
        if self.population_method == "comedi" and self.boards:
            raise InputError("comedi learns on one board: leave out boards")
        if self.population and not self.population_steps:
            resolve("population_steps", -(-self.steps // self.population))
        if (self.others or self.population) and "mode" not in self.model_fields_set:
            resolve("mode", "fixed")
        accompanied = bool(self.others or self.population)
        if self.mode == ("self" if accompanied else "fixed"):
            need = "takes no others" if accompanied else "needs others: name at least one agent"
            raise InputError(f"mode {self.mode!r} {need}")
        if self.streams * self.rollout > limits.ROLLOUT.most:
            raise InputError(
                f"streams times rollout is {self.streams * self.rollout:,}, and the limit is "
                f"{limits.ROLLOUT.most:,} decisions between updates. Lower one of them"
            )
        if not self.checkpoint_steps:
            steps = -(-self.steps // _CHECKPOINTS_A_RUN)
            resolve("checkpoint_steps", min(steps, _MOST_STEPS_BETWEEN))
        return self


def algorithm_of(settings: TrainSettings) -> type[AlgorithmSettings]:
    return ALGORITHMS[settings.algorithm]


def split_settings(
    game: registry.GameLike, given: Mapping[str, Any]
) -> tuple[Game, dict[str, Any]]:
    """The game with its own settings among `given`, and the rest, which are training's."""
    loaded = registry.load(game)
    given = loaded.settings.respelled(given)
    TrainSettings.check_names(given, beside=type(loaded.settings).model_fields)
    ours = {name: value for name, value in given.items() if name in TrainSettings.model_fields}
    return registry.load(loaded, **{name: given[name] for name in given if name not in ours}), ours


def shape_of(agent: Any) -> dict[str, Any] | None:
    """The settings that a network's shape comes from, if training could go on from it."""
    plain = isinstance(agent, Network) and agent.normaliser is None
    plain = plain and agent.activation in ACTIVATIONS and not agent.reads_mask
    if not (plain or isinstance(agent, RecurrentNetwork)) or len(agent.layers) < 2:
        return None
    return {
        "hidden": tuple(len(layer.bias) for layer in agent.layers[:-1]),
        "activation": getattr(agent, "activation", "relu"),
        "memory": getattr(agent, "memory_size", 0),
        "encoder": agent.encoder.name or False,
    }


def check_shape(start: Any, settings: TrainSettings) -> None:
    """A network with no memory can start one that has some."""
    if (shape := shape_of(start)) is None:
        raise InputError(
            "must be a ReLU network, or a Tanh one, that has hidden layers and reads observations "
            "alone. A model of your own goes on only with that `model`"
        )
    wanted = {name: getattr(settings, name) for name in shape}
    wanted["encoder"] = encoder_for(start.game, settings.encoder).name or False
    if changed := differences(shape | {"memory": shape["memory"] or settings.memory}, wanted):
        raise InputError(f"does not fit: {'; '.join(changed)}")


def tuned_settings(game: Game, given: Mapping[str, Any]) -> TrainSettings:
    """`given`, over the defaults that the game registers."""
    settings = TrainSettings.checked({**game.registration.training, **given})
    tuned = {**game.registration.training, **algorithm_of(settings).defaults_in(game, settings)}
    settings = TrainSettings.checked(chosen := tuned | dict(given))
    if settings.boards and not settings.model and "encoder" not in given:
        chosen["encoder"] = (
            chosen_encoder(game, None, Boards(game, settings.boards)) or settings.encoder
        )
    if may_follow_every_seat(game, settings) and are_duels(game, settings) and not game.open_hands:
        chosen = {"central_critic": True} | chosen
    if settings.mode == "pool" and not chosen.get("others"):
        chosen["others"] = [next(iter(game.registration.yardsticks), "random")]
    return TrainSettings.checked(chosen)


def may_follow_every_seat(game: Game, settings: TrainSettings) -> bool:
    """Whether one stream can follow all the seats of a game of turns."""
    needs_one_seat = settings.memory or settings.shaping or settings.likes or settings.loss
    is_able = algorithm_of(settings).follows_every_seat and not needs_one_seat
    return is_able and settings.mode == "self" and not game.simultaneous


def are_duels(game: Game, settings: TrainSettings) -> bool:
    boards = Boards(game, settings.boards).sample if settings.boards else [game]
    return all(board.is_duel for board in boards)


def check_room(game: Game, settings: TrainSettings, runs: int = 1) -> None:
    """Refuse settings that are each within their limit, but together need too much memory."""
    decisions = settings.streams * settings.rollout
    widths = (*max(settings.hidden, settings.critic, key=sum), 3 * settings.memory)
    seats = game.num_players if settings.central_critic or settings.loss else 1
    inputs = encoder_for(game, settings.encoder).size * seats + settings.memory
    branches = settings.streams * algorithm_of(settings).branches(game, settings)
    weights = sum(a * b for a, b in itertools.pairwise((inputs, *widths)))
    floats = (
        2 * decisions * (inputs + game.num_actions + 8)  # the buffer, reshuffled
        + branches * (2 * inputs + game.num_players * game.observation_size)
        + 6 * max(min(settings.batch_size, decisions), settings.streams) * sum(widths)
        + 3 * weights * (8 + settings.pool_size * (settings.mode == "pool"))
    )
    cure = "Lower streams, rollout, batch_size or hidden" + ", or use fewer workers" * (runs > 1)
    limits.check_memory("this training", 4 * floats * runs, cure, in_this_process=runs == 1)


def check_all_apply(game: Game, settings: TrainSettings, given: Mapping[str, Any]) -> None:
    """Refuse a setting that was changed, but would do nothing in this run."""
    needs = {
        "population_steps": ("population", settings.population),
        "population_method": ("population", settings.population),
        "diversity": ("population_method=mep or comedi", settings.population_method != "fcp"),
        "prioritised": ("others or a population", settings.others or settings.population),
        "pool_size": ("mode=pool", settings.mode == "pool"),
        "draw": ("others, a population or a pool", settings.mode != "self"),
        "team_reward": ("a cooperative game", game.team_game),
    }
    for name, (needed, is_there) in needs.items():
        changed = getattr(settings, name) != TrainSettings.model_fields[name].default
        if name in given and changed and not is_there:
            raise InputError(f"{name} would do nothing here: it needs {needed}")
    if settings.population_method == "comedi" and not game.team_game:
        raise InputError(
            f"comedi seeks conventions, so it needs a cooperative game, not {game.label}"
        )


class _Unfitted(TrainSettings):
    """Whether a file's settings fit together is known only once the flags are added."""

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        return self


def read_config(path: PathLike) -> dict[str, Any]:
    """The settings in a training TOML file, each within its range."""
    given = read_versioned_toml(path, FORMAT, VERSION)
    if not (given or read_toml(path)):  # one that states its format is empty on purpose
        raise InputError(f"{path}: holds no settings")
    with errors_in(path):
        _Unfitted.checked(given)
    return given
