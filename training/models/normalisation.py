"""Policies that were trained on changed observations: noticing them, and their statistics."""

import re
import zipfile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...agents.networks.mlp import Normaliser
from ...common import limits
from ...common.arrays import Array
from ...common.errors import InputError
from ...common.files import PathLike, user_path
from ...envs.engine.game import Game
from ...envs.traits.encoding import Encoder

CLIP, EPSILON = 10.0, 1e-8  # as VecNormalize has them

_NUMBER = re.compile(r"-?(?:inf|\d+\.?\d*(?:e[-+]?\d+)?)")
_BOUNDS = re.compile(r"'observation'[:,] Box\((\[[^]]*\]|[^,]*), (\[[^]]*\]|[^,]*),")
_NPZ_NAMES = {"mean": "mean", "variance": "variance", "var": "variance"}
_NPZ_NAMES |= {"clip": "clip", "clip_obs": "clip", "epsilon": "epsilon"}


def sign_of_changed_observations(data: dict[str, Any], encoder: Encoder) -> str | None:
    """What in a Stable-Baselines3 zip's `data` shows that its policy never saw ours as they are."""
    original, last = (data.get(name) for name in ("_last_original_obs", "_last_obs"))
    if original is not None and original != last:
        return "it learned from observations behind VecNormalize"
    if encoder.name:  # features have no bounds
        return None
    space, size = data["observation_space"], (game := encoder.game).observation_size
    found = _BOUNDS.search(str(space.get("spaces")))
    texts = found.groups() if found else (space.get("low", ""), space.get("high", ""))
    for text, ours in zip(texts, (game.layout.low, game.layout.high), strict=True):
        # A flattened Dict has the mask's bounds first.
        theirs = np.array(_NUMBER.findall(str(text)), np.float64)[-size:]
        if len(theirs) in (1, size) and not np.allclose(theirs, ours, 1e-3, 1e-6):
            return f"it learned from observations with other bounds than {game.label} as set has"
    return None


def normaliser(
    game: Game, reads_mask: bool, mean: ArrayLike, variance: ArrayLike, clip: float, epsilon: float
) -> Normaliser:
    """Statistics of the observation alone leave a mask that is read beside it as it is."""
    size, width = game.observation_size, game.observation_size + game.num_actions * reads_mask
    try:
        means, variances = np.array(mean, np.float64), np.array(variance, np.float64)
        clip, epsilon = float(clip), float(epsilon)
    except (TypeError, ValueError):
        raise InputError("mean, variance, clip and epsilon must be numbers") from None
    if means.shape != variances.shape or means.shape not in ((size,), (width,)):
        raise InputError(
            f"mean and variance must each have {size} values, one for each of the observation's, "
            f"not the shapes {means.shape} and {variances.shape}"
        )
    finite = np.isfinite([means, variances]).all()
    if not (finite and (variances >= 0).all() and (variances + epsilon > 0).all() and clip > 0):
        raise InputError("mean and variance must be finite, and variance and clip positive")
    parts = means, np.sqrt(variances + epsilon), np.full(len(means), clip)
    padding = (width - len(means), 0)
    return Normaliser(
        *(
            np.pad(part, padding, constant_values=neutral)
            for part, neutral in zip(parts, (0, 1, np.inf), strict=True)
        )
    )


def read_statistics(path: PathLike) -> dict[str, Array]:
    """The arrays in an `.npz` file, as keywords for `import_sb3`. Nothing is unpickled."""
    file, found = user_path(path), {}
    try:
        with zipfile.ZipFile(file) as archive:
            largest = max((member.file_size for member in archive.infolist()), default=0)
        if largest > limits.ARRAY_BYTES.most:
            raise ValueError(f"an array is larger than {limits.ARRAY_BYTES.most:,} bytes")
        with np.load(file, allow_pickle=False) as arrays:
            found = {_NPZ_NAMES[name]: arrays[name] for name in arrays if name in _NPZ_NAMES}
    except Exception as error:  # a zip, and the arrays in it, can be wrong in many ways
        raise InputError(f"{path}: cannot be read as an .npz file of numbers: {error}") from None
    if not {"mean", "variance"} <= found.keys():
        raise InputError(f"{path}: it must hold the arrays 'mean' and 'variance'")
    return found
