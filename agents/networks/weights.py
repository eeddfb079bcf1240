"""Weight files: a network with the game, settings and observation version that it was made for."""

import contextlib
import functools
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError, brief, errors_in
from ...common.files import PathLike, check_format, user_path, with_version
from ...common.fingerprints import code_digest
from ...common.tensor_files import read_tensors, write_tensors
from ...envs.engine import registry
from ...envs.engine.batch import BatchEnv
from ...envs.engine.game import Game
from ..population import members_of, shares_of
from . import graphs
from .base import BaseNetwork, encoder_for
from .layers import layers_in
from .mlp import Network, Normaliser
from .recurrent import RecurrentNetwork
from .run_files import BEST_WEIGHTS, KEPT, LAST_WEIGHTS, weight_files

FORMAT, VERSIONS = "spellrace-weights", (1, 2, 3)

_RELEASED_FORMATS = {"spellrace-normalised-weights": "mlp", "spellrace-recurrent-weights": "gru"}
_SHIPPED = Path(__file__).resolve().parents[1]
_OWN_CLASSES = (Network, RecurrentNetwork, graphs.GraphNetwork, graphs.RecurrentGraphNetwork)
_EXPORT = "`training.export` writes a torch module as one"
_PLAIN_COPY = (
    "If it plays as its weights do, make a plain `Network` or `RecurrentNetwork` with all the same "
    "arguments: the layers, and any activation, reads_mask, sample, normaliser, critic and encoded"
)


def save_weights(
    path: PathLike, network: BaseNetwork, origin: Mapping[str, Any] | None = None
) -> None:
    """Write a network to a file, with the game and settings that it is for, and if it samples.

    Args:
        path: The file to write: ONNX if it ends in `.onnx`, and else safetensors.
        network: A `Network`, a `RecurrentNetwork`, or any that `load_weights` gave.
        origin: Any JSON that says how it was made. By default, what its own file said.

    Raises:
        InputError: If it is no such network, or its layers do not fit its game or are not finite.

    Examples:
        >>> agents.save_weights("mine.safetensors", agents.load("champion", "alfea"))
        >>> evaluation.match("alfea", "mine.safetensors", games=10).games
        10
    """
    if type(network) not in _OWN_CLASSES:  # a subclass may play otherwise than its weights do
        cure = _PLAIN_COPY if isinstance(network, BaseNetwork) else _EXPORT
        kind = type(network).__name__
        raise InputError(f"{path}: a weights file holds one of our networks, not a {kind}. {cure}")
    with errors_in(path):
        network.check()
    header = with_version({**network.game.identity(), "observation_version": network.game.version})
    header |= {} if network.game.is_vetted else {"observations": _observations_digest(network.game)}
    header["origin"] = dict(stated_origin(network) if origin is None else origin)
    # It gets the lowest version that holds it, so a release either plays it rightly or refuses it.
    header |= {"sample": True} if network.sample else {}
    file = user_path(path)
    is_plain = isinstance(network, Network) and not (network.normaliser or network.encoder.name)
    version = 3 if network.sample else 1 if is_plain and not is_onnx(file) else 2
    if is_onnx(file):
        from .onnx_files import write_onnx

        write_onnx(file, {"format": FORMAT, "version": version, **header}, network)
        return
    header |= {"architecture": network.architecture, **network.options()}
    write_tensors(path, FORMAT, version, header, network.tensors())


def load_weights(
    path: PathLike,
    game: registry.GameLike,
    sample: bool | None = None,
    strict: bool = True,
    **settings: Any,
) -> BaseNetwork:
    """Read a network. Nothing is unpickled, and none of its author's code is run.

    Args:
        path: A weights or `.onnx` file; a run folder, which stands for its best weights; or
            `RUN@last` or `RUN@STEPS`, for another of its checkpoints.
        game: The game that it is to play: a name, a preset, a board file or a `Game`.
        sample: Whether it draws its actions, or plays the likeliest. By default it plays as the
            network that was stored did.
        strict: If false, weights for other settings of the same sizes are taken too, as those
            that were trained on many boards always are.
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
    if not isinstance(sample, bool | None):
        raise InputError(f"sample must be true or false, not {brief(sample)}")
    header, tensors = read_weights(file)
    sample = header.get("sample") is True if sample is None else sample
    try:
        _check_game(header, game, strict)
        network = _network(header, tensors, game, sample)
    except KeyError as error:
        raise InputError(f"{file}: damaged: {error} is missing") from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    if isinstance(origin := header.get("origin"), dict):
        network._as_loaded = weights_digest(network), origin | _origin_from_path(file, origin)
    return network


def onnx_agent(
    graph: Any,
    game: registry.GameLike,
    *,
    sample: bool = False,
    skips_forced: bool = False,
    encoder: bool | str = False,
    **settings: Any,
) -> BaseNetwork:
    """Make an agent of an ONNX graph from [any framework](../own_method.md#any-framework).

    No other file is read, and none of its author's code is run.

    Args:
        graph: A path, an `onnx.ModelProto` or its bytes.
        game: A name, a preset, a board file or a `Game`.
        sample: Whether it draws its action. By default it plays the likeliest legal one.
        skips_forced: Set it if it has memory, and never saw moves that leave no choice.
        encoder: True or a name, if it reads that encoder's features and gives its outputs.
        **settings: Game settings to change.

    Raises:
        InputError: If a port does not fit the game, or its answers depend on other rows.

    Examples:
        >>> import onnx.parser
        >>> graph = onnx.parser.parse_model('''
        ...     <ir_version: 8, opset_import: ["": 18]>
        ...     first_five (float[n, 48] seen) => (float[n, 5] scores) {
        ...         places = Constant<value_ints = [0, 1, 2, 3, 4]>()
        ...         scores = Gather<axis = 1>(seen, places)
        ...     }''')
        >>> agent = agents.onnx_agent(graph, "wizard_race")
        >>> evaluation.match("wizard_race", agent, games=10).games
        10
    """
    from .foreign_graphs import adopted
    from .onnx_files import bytes_of, is_ours

    reading, (name, data) = encoder_for(registry.load(game, **settings), encoder), bytes_of(graph)
    with errors_in(name):
        if is_ours(data):
            raise InputError("spellrace wrote it, so it is an agent as it is: name it by its path")
        return adopted(data, reading, bool(sample), bool(skips_forced))


def _origin_from_path(file: Path, origin: dict[str, Any]) -> dict[str, Any]:
    """What would be lost once the network travels without its folder."""
    if file.resolve().is_relative_to(_SHIPPED):
        return {"shipped": True}
    told: dict[str, Any] = {"run_steps": origin.get("run_steps", origin.get("steps"))}
    if file.parent.name == KEPT or file.name in (BEST_WEIGHTS, LAST_WEIGHTS):
        told["named_by_step"] = file.parent.name == KEPT
    if file.name == BEST_WEIGHTS and "run_steps" not in origin:
        # They were chosen from a whole run, and those of the first release do not say how long.
        whole = origin.get("training")
        with contextlib.suppress(InputError, OSError):  # the last may be missing or damaged
            whole = read_weights(file.with_name(LAST_WEIGHTS))[0].get("origin")
        told["run_steps"] = whole.get("steps") if isinstance(whole, dict) else None
    return {name: value for name, value in told.items() if origin and value is not None}


def read_weights(file: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the tensors, or an InputError that says what is wrong with the file."""
    if not is_onnx(file):
        return read_tensors(file, (FORMAT, *_RELEASED_FORMATS), VERSIONS, limits.WEIGHT_BYTES)
    from .onnx_files import read_onnx

    header, tensors = read_onnx(file)
    check_format(header, FORMAT, VERSIONS, file)
    return header, tensors


def origin_as_loaded(agent: object) -> dict[str, Any]:
    """What a network's file said of how it was made. Any other agent has none."""
    record = agent._as_loaded if isinstance(agent, BaseNetwork) else None
    return record[1] if record else {}


def stated_origin(agent: Any) -> dict[str, Any]:
    """The same, with `altered` if its weights have changed since."""
    origin = origin_as_loaded(agent)
    altered = origin and agent._as_loaded[0] != weights_digest(agent)
    return origin | {"altered": True} if altered else origin


def weights_digest(agent: object) -> str | None:
    """Of what decides the play of a network of ours, or a population of them. Else None."""
    members = members_of(agent)
    if any(type(member) not in _OWN_CLASSES for member in members):
        return None
    parts = [
        [
            member.options().get("activation", "relu"),
            [part for name, part in member.tensors().items() if not name.startswith("critic.")],
            *["skips_forced"] * member.options().get("skips_forced", False),
            *filter(None, [member.encoder.name]),
        ]
        for member in members
    ]
    if len(parts) > 1 and (weights := shares_of(agent)):
        parts.append([repr(weights)])
    return code_digest(parts[0] if len(parts) == 1 else parts)[:16]


def prefixed_tensors(network: BaseNetwork, prefix: str) -> dict[str, Array]:
    """A network that training made, to be stored among other tensors."""
    return {
        prefix + f"_{name}".removeprefix("_layers"): tensor
        for name, tensor in network.tensors().items()
    }


def network_in(
    like: BaseNetwork, tensors: Mapping[str, Array], prefix: str, sample: bool = False
) -> BaseNetwork | None:
    """The reverse of `prefixed_tensors`, for one `like` another. None if the prefix has none."""
    own = {
        group + name.removeprefix(start): tensor
        for start, group in ((f"{prefix}.", "layers."), (f"{prefix}_", ""))
        for name, tensor in tensors.items()
        if name.startswith(start)
    }
    header = {"architecture": like.architecture, **like.options()}
    return _network(header, own, like.game, sample) if own else None


def is_onnx(file: Path) -> bool:
    return file.suffix.lower() == ".onnx"


def _network(
    header: dict[str, Any], tensors: dict[str, Array], game: Game, sample: bool
) -> BaseNetwork:
    architecture = header.get("architecture") or _RELEASED_FORMATS.get(header["format"], "mlp")
    if (encoded := str(header.get("encoder", ""))) and encoded not in game.encoders:
        raise InputError(
            f"these weights read the features of the encoder {brief(encoded)}, but "
            f"{game.name} registers {', '.join(map(repr, game.encoders)) or 'none'}"
        )
    if architecture == "onnx":
        graphs.check_self_contained(graph := tensors["graph"].tobytes())
        network = graphs.graph_network(
            encoder_for(game, encoded), graph, sample, header["skips_forced"] is True
        )
        network.check()
        return network
    layers, critic = layers_in(tensors, "layers"), layers_in(tensors, "critic")
    if architecture == "gru":
        cell = layers_in(tensors, "cell")
        return RecurrentNetwork(game, cell, layers, sample=sample, critic=critic, encoded=encoded)
    if architecture != "mlp":
        raise InputError(f"its architecture {brief(architecture)} is unknown to this release")
    if not layers or not isinstance(header["reads_mask"], bool):
        raise InputError("damaged: it has no layers, or 'reads_mask' is neither true nor false")
    normaliser = None
    if any(name.startswith("input.") for name in tensors):
        normaliser = Normaliser(*(tensors[f"input.{name}"] for name in Normaliser._fields))
    options: dict[str, Any] = {
        "reads_mask": header["reads_mask"],
        "sample": sample,
        "critic": critic,
        "encoded": encoded,
    }
    return Network(game, layers, header["activation"], normaliser=normaliser, **options)


@functools.lru_cache(maxsize=8)
def _observations_digest(game: Game) -> str:
    """A digest of the observations in a few seeded games, which shows an edit to `observe`."""
    batch, digest = BatchEnv(game, 32, 0), hashlib.sha256()
    step = batch.reset()
    for _ in range(128):
        digest.update((step.observations[step.acting].round(4) + 0).tobytes())  # -0.0 is 0.0
        step = batch.step(batch.random_actions())
    return digest.hexdigest()[:16]


def _check_game(header: dict[str, Any], game: Game, strict: bool) -> None:
    if str(header["game"]).partition("-v")[0] != game.name:
        raise InputError(f"these weights are for {header['game']}, not {game.name}")
    if header["observation_version"] != game.version:
        raise InputError(
            f"these weights read observation version {brief(header['observation_version'])}, "
            f"but {game.name} is at version {game.version}"
        )
    comparable = "observations" in header and header["settings"] == game.settings.plain()
    if strict and comparable and header["observations"] != _observations_digest(game):
        raise InputError(
            f"these weights are for other observations: {game.name}'s rules or `observe` have "
            "changed since. Train again, or to play them anyway add :strict=false to their name"
        )
    match header.get("origin"):
        case {"training": {"boards": boards}} if boards:
            return
    if strict and (changed := game.settings.changes_from(header["settings"], game.settings.unseen)):
        raise InputError(
            f"these weights are for other settings: {'; '.join(changed)}. To play them anyway, "
            "where the sizes fit, add :strict=false to the agent's name"
        )
