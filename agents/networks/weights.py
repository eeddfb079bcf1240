"""Weight files: a network with the game, settings and observation version that it was made for."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError, brief
from ...common.files import PathLike
from ...common.fingerprints import code_digest
from ...common.tensor_files import read_tensors, write_tensors
from ...envs.engine import registry
from ...envs.engine.game import Game
from ..population import members_of
from .mlp import Layer, Network, Normaliser
from .recurrent import AnyNetwork, RecurrentNetwork
from .run_files import weight_files

FORMAT, VERSION = "spellrace-weights", 1
# Formats of their own, so that a release that cannot play them refuses them and does not misplay.
NORMALISED_FORMAT, RECURRENT_FORMAT = "spellrace-normalised-weights", "spellrace-recurrent-weights"
FORMATS = (FORMAT, NORMALISED_FORMAT, RECURRENT_FORMAT)


def save_weights(
    path: PathLike, network: AnyNetwork, origin: Mapping[str, Any] | None = None
) -> None:
    """Write a network as a safetensors file, with the game and settings that it is for.

    Args:
        path: The file to write.
        network: A `Network` or a `RecurrentNetwork`.
        origin: Any JSON that says how it was made. By default, what its own file said.

    Raises:
        InputError: If it is no such network, or its layers do not fit its game or are not finite.

    Examples:
        >>> agents.save_weights("mine.safetensors", agents.load("champion", "alfea"))
        >>> evaluation.match("alfea", "mine.safetensors", games=10).games
        10
    """
    if not isinstance(network, AnyNetwork):
        raise InputError(
            f"{path}: a weights file holds a Network or a RecurrentNetwork, not a "
            f"{type(network).__name__}. To use any other agent by name, give it as module:factory"
        )
    try:
        network.check()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    header = {**network.game.identity(), "observation_version": network.game.version}
    kind = RECURRENT_FORMAT
    if isinstance(network, Network):
        header |= {"activation": network.activation, "reads_mask": network.reads_mask}
        kind = FORMAT if network.normaliser is None else NORMALISED_FORMAT
    header["origin"] = dict(stated_origin(network) if origin is None else origin)
    write_tensors(path, kind, VERSION, header, network_tensors(network))


def load_weights(
    path: PathLike,
    game: registry.GameLike,
    sample: bool = False,
    strict: bool = True,
    **settings: Any,
) -> AnyNetwork:
    """Read a network. Nothing is unpickled.

    Args:
        path: A weights file; a run folder, which stands for its best weights; or `RUN@last` or
            `RUN@STEPS`, for another of its checkpoints.
        game: The game that it is to play: a name, a preset, a board file or a `Game`.
        sample: Whether it draws its actions. By default it plays the likeliest.
        strict: If false, weights for other settings of the same sizes are taken too.
        **settings: Game settings to change.

    Raises:
        InputError: If the file is damaged, or is for another game, version or settings.

    Examples:
        >>> agents.save_weights("mine.safetensors", agents.load("champion", "alfea"))
        >>> len(agents.load_weights("mine.safetensors", envs.load("alfea")).layers)
        3
    """
    game, (file, *more) = registry.load(game, **settings), weight_files(path)
    if more:
        raise InputError(f"{path} is a population of {len(more) + 1} networks: name one of them")
    if file.suffix.lower() == ".zip":
        raise InputError(f"{path}: convert a Stable-Baselines3 zip with `spellrace import` first")
    header, tensors = read_tensors(file, FORMATS, VERSION, limits.WEIGHT_BYTES)
    try:
        _check_game(header, game, strict)
        network = _network(header, tensors, game, sample)
    except KeyError as error:
        raise InputError(f"{file}: damaged: {error} is missing") from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    if isinstance(origin := header.get("origin"), dict):
        network._as_loaded = weights_digest(network), origin
    return network


def stated_origin(agent: Any) -> dict[str, Any]:
    """What a network's file said of how it was made, with `altered` if it has changed since."""
    if not isinstance(agent, AnyNetwork) or agent._as_loaded is None:
        return {}
    digest, origin = agent._as_loaded
    return origin if digest == weights_digest(agent) else origin | {"altered": True}


def weights_digest(agent: Any) -> str | None:
    """Of a network of ours, or a population of them. None for any other agent."""
    members = members_of(agent)
    if any(type(member) not in (Network, RecurrentNetwork) for member in members):
        return None
    parts = [
        [getattr(member, "activation", "relu"), list(network_tensors(member).values())]
        for member in members
    ]
    return code_digest(parts[0] if len(parts) == 1 else parts)[:16]


def network_tensors(network: AnyNetwork) -> dict[str, Array]:
    if isinstance(network, RecurrentNetwork):
        return layer_tensors(network.layers) | layer_tensors(network.cell, "cell")
    parts = {} if network.normaliser is None else network.normaliser._asdict()
    return layer_tensors(network.layers) | {f"input.{name}": part for name, part in parts.items()}


def prefixed_tensors(network: AnyNetwork, prefix: str) -> dict[str, Array]:
    """A network that training made, to be stored among other tensors."""
    cell = network.cell if isinstance(network, RecurrentNetwork) else []
    return layer_tensors(network.layers, prefix) | layer_tensors(cell, f"{prefix}_cell")


def network_in(
    game: Game, tensors: Mapping[str, Array], prefix: str, activation: str, sample: bool = False
) -> AnyNetwork:
    """The reverse of `prefixed_tensors`."""
    layers, cell = layers_in(tensors, prefix), layers_in(tensors, f"{prefix}_cell")
    if cell:
        return RecurrentNetwork(game, cell, layers, sample=sample)
    return Network(game, layers, activation, sample=sample)


def layer_tensors(layers: Sequence[Layer], prefix: str = "layers") -> dict[str, Array]:
    return {
        f"{prefix}.{index}.{part}": tensor
        for index, layer in enumerate(layers)
        for part, tensor in layer._asdict().items()
    }


def layers_in(tensors: Mapping[str, Array], prefix: str = "layers") -> list[Layer]:
    count = sum(name.startswith(f"{prefix}.") for name in tensors) // len(Layer._fields)
    return [
        Layer(*(tensors[f"{prefix}.{index}.{part}"] for part in Layer._fields))
        for index in range(count)
    ]


def _network(
    header: dict[str, Any], tensors: dict[str, Array], game: Game, sample: bool
) -> AnyNetwork:
    layers, normaliser = layers_in(tensors), None
    if header["format"] == RECURRENT_FORMAT:
        return RecurrentNetwork(game, layers_in(tensors, "cell"), layers, sample=sample)
    if not layers or not isinstance(header["reads_mask"], bool):
        raise InputError("damaged: it has no layers, or 'reads_mask' is neither true nor false")
    if header["format"] == NORMALISED_FORMAT:
        normaliser = Normaliser(*(tensors[f"input.{name}"] for name in Normaliser._fields))
    options = {"reads_mask": header["reads_mask"], "sample": sample}
    return Network(game, layers, header["activation"], normaliser=normaliser, **options)


def _check_game(header: dict[str, Any], game: Game, strict: bool) -> None:
    if str(header["game"]).partition("-v")[0] != game.name:
        raise InputError(f"these weights are for {header['game']}, not {game.name}")
    if header["observation_version"] != game.version:
        raise InputError(
            f"these weights read observation version {brief(header['observation_version'])}, "
            f"but {game.name} is at version {game.version}"
        )
    if strict and (changed := game.settings.changes_from(header["settings"], game.settings.unseen)):
        raise InputError(
            f"these weights are for other settings: {'; '.join(changed)}. To play them anyway, "
            "where the sizes fit, add :strict=false to the agent's name"
        )
