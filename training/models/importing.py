"""Turning a Stable-Baselines3 zip into a weight file, with nothing unpickled.

The zip's `data` is read as JSON text, its pickled fields are ignored, and `policy.pth` is read
with torch's tensors-only loader.
"""

import contextlib
import io
import json
import re
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...agents.networks.base import chosen_encoder
from ...agents.networks.layers import Layer
from ...agents.networks.mlp import Network
from ...agents.specs import AgentsLike
from ...common import limits
from ...common.errors import InputError, errors_in, require_extra
from ...common.files import PathLike, user_path
from ...envs.boards import Boards, BoardsLike
from ...envs.engine import registry
from ...envs.engine.game import Game
from . import normalisation
from .declaring import save_declared

_ACTIVATIONS = {
    "Tanh": "tanh",
    "ReLU": "relu",
    "LeakyReLU": "leaky_relu",
    "ELU": "elu",
    "SiLU": "silu",
}
_POLICY_MODULES = (
    "stable_baselines3.common.policies",
    "sb3_contrib.common.maskable.policies",
    "spellrace.training.models.policies",
    "spellrace.training.fast.policy",  # as the first zips of FastPPO have it
)
_PLAIN_EXTRACTORS = ("FlattenExtractor", "CombinedExtractor")
_HARMLESS_OPTIONS = {
    *("net_arch", "activation_fn", "ortho_init", "optimizer_class", "optimizer_kwargs"),
    *("share_features_extractor", "normalize_images", "features_extractor_class"),
    *("features_extractor_kwargs", "log_std_init"),
}
_PLAIN_TENSOR = re.compile(
    r"(mlp_extractor\.(policy|value)_net\.\d+|(action|value)_net)\.(weight|bias)"
)


class _Policy(NamedTuple):
    layers: list[Layer]
    activation: str
    keys: list[str]
    data: dict[str, Any]


def import_sb3(
    archive: PathLike,
    game: registry.GameLike,
    out: PathLike,
    *,
    steps: int | None = None,
    others: AgentsLike | None = None,
    overwrite: bool = False,
    plain_observations: bool = False,
    mean: ArrayLike | None = None,
    variance: ArrayLike | None = None,
    clip: float = normalisation.CLIP,
    epsilon: float = normalisation.EPSILON,
    boards: BoardsLike | None = None,
    encoder: bool | str | None = None,
    **settings: Any,
) -> Network:
    """Turn a Stable-Baselines3 zip into a weights file. Nothing in the zip is unpickled.

    A zip does not say how long its model learned, or among whom. Declare `steps` and `others`, or
    a benchmark gives it no standard score.

    Args:
        archive: A saved MaskablePPO or PPO with an `MlpPolicy` or a `MultiInputPolicy`. As in
            `model.save`, its `.zip` may be left out.
        game: The game that it was trained on.
        out: The file to write.
        steps: All the decisions that it learned from, in every call of `learn`.
        others: Every agent that it learned among, or `[]` for self-play alone.
        overwrite: Whether that file may be replaced.
        plain_observations: Set it if the model saw our observations unchanged, though its zip shows
            other bounds or a `VecNormalize`, such as one that scaled only the rewards.
        mean: (size,), if it was trained behind `VecNormalize`: its `obs_rms.mean`.
        variance: Its `obs_rms.var`.
        clip: Its `clip_obs`.
        epsilon: Its `epsilon`.
        boards: As its `vec_env` was given them.
        encoder: Likewise.
        **settings: Game settings to change.

    Raises:
        InputError: If the zip is damaged, is for other sizes, holds more than plain layers, or
            learned from normalised observations whose statistics are not given.

    Examples:
        >>> from sb3_contrib import MaskablePPO
        >>> MaskablePPO("MlpPolicy", training.vec_env("alfea", 1)).save("mine.zip")
        >>> training.import_sb3("mine.zip", "alfea", "mine.safetensors").activation
        'tanh'
    """
    game, archive, out = registry.load(game, **settings), _zip_at(archive), user_path(out)
    policy = _read_policy(archive)
    many = None if boards is None else Boards(game, boards)
    network = _network(policy, game, archive, chosen_encoder(game, encoder, many))
    if network.encoder.name and (mean is not None or variance is not None):
        raise InputError("mean and variance are for observations, not for an encoder's features")
    if mean is not None and variance is not None:
        scaling = normalisation.normaliser(game, network.reads_mask, mean, variance, clip, epsilon)
        if policy.keys[:1] == ["observation"] and np.shape(mean) != (game.observation_size,):
            raise InputError(f"mean and variance must have {game.observation_size} values")
        options: dict[str, Any] = {"reads_mask": network.reads_mask, "normaliser": scaling}
        network = Network(game, network.layers, network.activation, **options)
    elif mean is not None or variance is not None:
        raise InputError("give both mean and variance, or neither")
    elif not plain_observations and (
        sign := normalisation.sign_of_changed_observations(policy.data, network.encoder)
    ):
        raise InputError(
            f"{archive}: {sign}, so it would play badly on plain ones. Give their `mean` and "
            "`variance` (--normalisation FILE.npz), or if it did see them unchanged, "
            "`plain_observations=True` (--plain-observations)"
        )
    counted, rollout, streams = (  # only since `learn` last reset its counter
        max(count, 0) if isinstance(count := policy.data.get(name), int) else 0
        for name in ("num_timesteps", "n_steps", "n_envs")
    )
    save_declared(network, archive, out, overwrite, steps, others, many, counted, rollout * streams)
    return network


def only_fitting_game(archive: PathLike, settings: dict[str, Any]) -> str:
    """The one game in the catalogue whose sizes the zip has, under these settings."""
    policy = _read_policy(_zip_at(archive))
    fitting = []
    for name in registry.CATALOGUE:
        with contextlib.suppress(InputError):
            _network(policy, registry.load(name, **settings), archive)
            fitting.append(name)
    if len(fitting) != 1:
        which = f"it fits {' and '.join(fitting)}" if fitting else "its sizes fit no game as set"
        raise InputError(f"{archive}: {which}. Name the game with --game, and --set its settings")
    return fitting[0]


def _zip_at(name: PathLike) -> Path:
    path = user_path(name)
    with_ending = Path(f"{path}.zip")
    return with_ending if not path.is_file() and with_ending.is_file() else path


def _read_policy(archive: Path) -> _Policy:
    require_extra("train", "Importing a Stable-Baselines3 zip", "torch")
    with errors_in(archive):
        data, tensors = _read(archive)
        activation, keys = _activation(data), _observation_keys(data)
        return _Policy(_actor(tensors), activation, keys, data)


def _network(policy: _Policy, game: Game, source: PathLike, encoded: bool | str = False) -> Network:
    layers, activation, keys, _ = policy
    if keys == ["observation", "action_mask"]:
        first = layers[0]
        layers = [
            first._replace(weight=np.roll(first.weight, game.num_actions, axis=0)),
            *layers[1:],
        ]
    # Gymnasium's FlattenObservation makes a Box with the mask before the observation, too.
    flattened = not keys and len(layers[0].weight) == game.num_actions + game.observation_size
    try:
        reads_mask = not encoded and (flattened or len(keys) == 2)
        return Network(game, layers, activation, reads_mask=reads_mask, encoded=encoded)
    except InputError as error:
        fitting = [name for name, one in game.encoders.items() if one.size == len(layers[0].weight)]
        if fitting and not encoded:
            cure = "give `encoder` and `boards` as in training"
            raise InputError(f"{source} reads the features of {fitting[0]}: {cure}") from None
        raise InputError(f"{source}: {error}") from None


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    import torch

    try:
        with zipfile.ZipFile(path) as archive:
            for member in ("data", "policy.pth"):
                if member not in archive.namelist():
                    raise InputError(f"it has no {member!r}, so it is no Stable-Baselines3 model")
                _check_size(member, archive.getinfo(member).file_size)
            text, policy = archive.read("data"), archive.read("policy.pth")
        if zipfile.is_zipfile(io.BytesIO(policy)):
            with zipfile.ZipFile(io.BytesIO(policy)) as inner:
                _check_size("policy.pth", sum(part.file_size for part in inner.infolist()))
    except InputError:
        raise
    except Exception as error:  # each kind of compression fails in its own way
        raise InputError(f"cannot be read as a zip: {error}") from None
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"its 'data' is damaged: {error}") from None
    try:
        tensors = torch.load(io.BytesIO(policy), map_location="cpu", weights_only=True)
    except Exception:
        tensors = None
    if not isinstance(tensors, dict) or not all(map(torch.is_tensor, tensors.values())):
        raise InputError("its 'policy.pth' is damaged, or holds something other than tensors")
    if not isinstance(data, dict):
        raise InputError("its 'data' is no JSON object")
    _check_size("policy.pth", sum(4 * tensor.numel() for tensor in tensors.values()))
    return data, tensors


def _check_size(member: str, size: int) -> None:
    if size > limits.ARRAY_BYTES.most:
        raise InputError(f"{member} is larger than the limit of {limits.ARRAY_BYTES.most:,} bytes")


def _section(data: dict[str, Any], name: str) -> dict[str, Any]:
    section = data.get(name)
    return section if isinstance(section, dict) else {}


def _activation(data: dict[str, Any]) -> str:
    """Our name for it. Whatever would make the policy more than plain layers is refused."""
    module = _section(data, "policy_class").get("__module__")
    if module not in _POLICY_MODULES:
        raise InputError(
            f"its policy comes from {module!r}; only the MlpPolicy and MultiInputPolicy of "
            "FastPPO, MaskablePPO and PPO can be converted"
        )
    options = _section(data, "policy_kwargs")
    for name in sorted(options.keys() - _HARMLESS_OPTIONS):
        if not name.startswith(":"):
            raise InputError(f"the policy option {name!r} cannot be converted")
    extractor = str(options.get("features_extractor_class", ""))
    plain = [
        f"<class 'stable_baselines3.common.torch_layers.{name}'>" for name in _PLAIN_EXTRACTORS
    ]
    if extractor and extractor not in plain:
        raise InputError(f"the features extractor {extractor} cannot be converted")
    activation = str(options.get("activation_fn", "<class 'torch.nn.modules.activation.Tanh'>"))
    for name, ours in _ACTIVATIONS.items():
        if activation == f"<class 'torch.nn.modules.activation.{name}'>":
            return ours
    raise InputError(
        f"the activation {activation} cannot be converted; {', '.join(_ACTIVATIONS)} can"
    )


def _observation_keys(data: dict[str, Any]) -> list[str]:
    """The keys of a Dict space, or none for a Box."""
    actions, observations = _section(data, "action_space"), _section(data, "observation_space")
    if not str(actions.get(":type:")).endswith(".Discrete'>"):
        raise InputError(f"its action space is {actions.get(':type:')}, not Discrete")
    kind = str(observations.get(":type:"))
    if kind.endswith(".Box'>"):
        return []
    keys = re.findall(r"'(\w+)'(?::|,) \w+\(", str(observations.get("spaces")))
    if not kind.endswith(".Dict'>") or set(keys) - {"action_mask"} != {"observation"}:
        raise InputError(
            f"its observation space, {kind} {keys or ''}, is neither a flat Box nor a Dict of "
            "action_mask and observation"
        )
    return keys


def _actor(tensors: dict[str, Any]) -> list[Layer]:
    for name in tensors:
        if not _PLAIN_TENSOR.fullmatch(str(name)):
            raise InputError(f"its policy has the extra part {name!r}, which cannot be converted")
    hidden = {int(name.split(".")[2]) for name in tensors if ".policy_net." in name}
    names = [*(f"mlp_extractor.policy_net.{index}" for index in sorted(hidden)), "action_net"]
    try:
        pairs = [(tensors[f"{name}.weight"], tensors[f"{name}.bias"]) for name in names]
    except KeyError as error:
        raise InputError(f"its policy lacks {error}") from None
    if any(weight.ndim != 2 or not weight.is_floating_point() for weight, _ in pairs):
        raise InputError("its policy has weights that are no matrix of real numbers")
    return [
        Layer(weight.detach().float().numpy().T, bias.detach().float().numpy())
        for weight, bias in pairs
    ]
