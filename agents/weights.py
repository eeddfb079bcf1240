"""Weight files: a network with the game, settings and observation version that it was made for."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..envs.compiler import Array
from ..envs.errors import InputError
from ..envs.files import PathLike
from ..envs.game import Game
from .network import ACTIVATIONS, Layer, Network
from .tensor_files import read_tensors, write_tensors

FORMAT, VERSION = "spellrace-weights", 1
BEST_WEIGHTS = "best.safetensors"  # in a run folder

_UNSEEN_SETTINGS = ("first_player", "max_turns")  # no observation or choice depends on these


def save_weights(path: PathLike, network: Network, origin: Mapping[str, Any] | None = None) -> None:
    """Write `network`. `origin` is free-form JSON that says how it was made."""
    check_shapes(network, path)
    header = {
        **network.game.identity(),
        "observation_version": network.game.version,
        "activation": network.activation,
        "reads_mask": network.reads_mask,
        "origin": dict(origin or {}),
    }
    write_tensors(path, FORMAT, VERSION, header, layer_tensors(network.layers))


def load_weights(path: PathLike, game: Game, sample: bool = False, strict: bool = True) -> Network:
    """The network in a weight file or run folder. Unless `strict`, other settings are allowed."""
    file = Path(path)
    if file.is_dir():
        file /= BEST_WEIGHTS
        if not file.exists():
            raise InputError(f"{path}: no {BEST_WEIGHTS} here, so it is no trained run folder")
    if file.suffix.lower() == ".zip":
        raise InputError(f"{path}: convert a Stable-Baselines3 zip with `spellrace import` first")
    header, tensors = read_tensors(file, FORMAT, VERSION)
    try:
        _check_game(header, game, strict, file)
        layers, activation = layers_in(tensors), header["activation"]
        network = Network(game, layers, activation, reads_mask=header["reads_mask"], sample=sample)
    except KeyError as error:
        raise InputError(f"{file}: damaged: {error} is missing") from None
    check_shapes(network, file)
    return network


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


def check_shapes(network: Network, source: PathLike) -> None:
    game = network.game
    if network.activation not in ACTIVATIONS:
        raise InputError(f"{source}: unknown activation {network.activation!r}")
    width = game.observation_size + game.num_actions * network.reads_mask
    for index, (weight, bias) in enumerate(network.layers):
        if weight.ndim != 2 or weight.shape[0] != width or bias.shape != weight.shape[1:]:
            raise InputError(
                f"{source}: layer {index} has shape {weight.shape}, but for {game.label} with "
                f"these settings it must take {width} inputs"
            )
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise InputError(f"{source}: layer {index} holds values that are not finite")
        width = len(bias)
    if width != game.num_actions or not network.layers:
        raise InputError(f"{source}: has {width} outputs, but {game.label} has {game.num_actions}")


def differences(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    """Each value that a file has and the caller does not, in words."""
    return [
        f"{name} is {_brief(stored.get(name))} there and {_brief(wanted.get(name))} here"
        for name in dict.fromkeys([*wanted, *stored])
        if stored.get(name) != wanted.get(name)
    ]


def _brief(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 40 else f"{text[:37]}..."


def _check_game(header: dict[str, Any], game: Game, strict: bool, file: Path) -> None:
    if header["game"] != game.name:
        raise InputError(f"{file}: these weights are for {header['game']}, not {game.name}")
    if header["observation_version"] != game.version:
        raise InputError(
            f"{file}: these weights read observation version {header['observation_version']}, "
            f"but {game.name} is at version {game.version}"
        )
    unseen = dict.fromkeys(_UNSEEN_SETTINGS)
    changed = differences({**header["settings"], **unseen}, {**game.settings.plain(), **unseen})
    if changed and strict:
        raise InputError(f"{file}: these weights are for other settings: {'; '.join(changed)}")
