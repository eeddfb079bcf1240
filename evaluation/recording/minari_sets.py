"""Rows as a Minari data set: an episode for each seat of each game."""

import contextlib
import itertools
import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import minari
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import create_namespace, list_local_namespaces
from minari.storage import get_dataset_path

from ...agents.specs import AgentSpec
from ...common.errors import InputError, brief
from ...common.files import scratch_beside, writing_to
from ...envs.adapters.registration import gymnasium_id
from ...envs.adapters.spaces import observation_box, seat_space
from ...envs.engine import registry
from ...envs.engine.game import Game
from .rows import RecordedUnit

_EPISODES_AT_ONCE = 16
# An object has no name to be loaded by. This is refused as one, and the error quotes it.
_NAMELESS = "an object was recorded, so give recover_environment `others`"
# More than HDF5 needs beside the arrays, for one episode and for its index of them all.
_EPISODE_BYTES, _INDEX_BYTES = 2**15, 2**17


@contextlib.contextmanager
def minari_writer(
    name: str,
    game: Game,
    header: dict[str, Any],
    overwrite: bool,
    named: Sequence[AgentSpec] = (),
    flat: bool = False,
) -> Iterator[Callable[[RecordedUnit], None]]:
    """It is written to a hidden folder, which takes its name once it is whole."""
    namespace, folder = _place_of(name)
    _finish_replacing(folder)
    if folder.exists() and not (overwrite and (folder / "data/metadata.json").exists()):
        raise InputError(f"{folder} exists. Choose another id, or for a data set pass --overwrite")
    with contextlib.ExitStack() as held:
        with writing_to(folder):
            # Outside the namespace, so that a failure makes none and any later run sweeps it.
            scratch = held.enter_context(scratch_beside(Path(get_dataset_path(folder.name))))
            storage = _new_storage(scratch / "data", game, _env_spec(game, named, flat), flat)

        def write(unit: RecordedUnit) -> None:
            episodes = _episodes(game, unit, flat)
            with writing_to(folder):
                while some := list(itertools.islice(episodes, _EPISODES_AT_ONCE)):
                    _check_room(storage.data_path, _most_bytes(game, some))
                    storage.update_episodes(some)

        yield write
        with writing_to(folder):
            about = {
                "dataset_id": name,
                "minari_version": minari.__version__,
                "algorithm_name": ", ".join(header["agents"]),
                "description": json.dumps(header),
            }
            storage.update_metadata(about)
            if namespace and namespace not in list_local_namespaces():
                create_namespace(namespace)
            _replace(folder, scratch)


def _place_of(name: str) -> tuple[str | None, Path]:
    try:
        namespace, _, _ = parse_dataset_id(name)
    except (TypeError, ValueError):
        raise InputError(f"{brief(name)} is no Minari id: write it as in alfea/mine-v0") from None
    return namespace, Path(get_dataset_path(name))


def _env_spec(game: Game, named: Sequence[AgentSpec], flat: bool) -> EnvSpec | None:
    """One seat of the game, among the agents that were recorded."""
    identity = game.identity()
    if (entry := registry.find(identity["game"])) is None:
        return None
    registered = gymnasium.spec(gymnasium_id(entry))
    others = [spec.text or _NAMELESS for spec in named]
    options = {"others": others or "random", "observation": "flat" if flat else "dict"}
    return EnvSpec(
        registered.id,
        registered.entry_point,
        max_episode_steps=game.max_length + 1,  # never reached, but d3rlpy needs one
        kwargs=registered.kwargs | identity["settings"] | options,
    )


def _new_storage(data: Path, game: Game, spec: EnvSpec | None, flat: bool) -> MinariStorage:
    data.mkdir(parents=True)
    seen = seat_space(observation_box(game), game.num_actions, flat)
    return MinariStorage.new(data, seen, spaces.Discrete(game.num_actions), spec, "hdf5")


def _most_bytes(game: Game, episodes: list[EpisodeBuffer]) -> int:
    row_bytes = 4 * game.observation_size + game.num_actions + 16
    rows = sum(len(episode.actions) + 1 for episode in episodes)
    # HDF5 pads an array to whole chunks, which can double it.
    return int(2 * rows * row_bytes + len(episodes) * _EPISODE_BYTES + _INDEX_BYTES)


def _check_room(data: Path, needed: int) -> None:
    """HDF5 crashes the process when a write fails. So its file is first grown, and cut back."""
    (path,) = data.glob("*.hdf5")
    size = path.stat().st_size
    with path.open("ab") as file:
        file.write(bytes(needed))
    os.truncate(path, size)


def _replace(folder: Path, scratch: Path) -> None:
    """A folder cannot take another's place in one step, so the old one is first set aside."""
    for path in (scratch / "data").iterdir():
        with path.open("rb+") as written:
            os.fsync(written.fileno())
    try:
        if folder.exists():
            folder.rename(_set_aside(folder))
        scratch.rename(folder)
    finally:
        _finish_replacing(folder)


def _finish_replacing(folder: Path) -> None:
    """Delete an old data set that was set aside, or put it back if no new one took its place."""
    old = _set_aside(folder)
    if old.exists() and folder.exists():
        shutil.rmtree(old)
    elif old.exists():
        old.rename(folder)


def _set_aside(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.old")


def _episodes(game: Game, unit: RecordedUnit, flat: bool) -> Iterator[EpisodeBuffer]:
    rows = unit.rows
    places = (rows.games - unit.numbers.start) * game.num_players + rows.seats
    order = np.argsort(places, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(places[order])) + 1):
        number, seat = int(rows.games[own[0]]), int(rows.seats[own[0]])
        end = number - unit.numbers.start, seat
        observations = np.vstack([rows.observations[own], unit.last.observations[end]])
        masks = {"action_mask": np.vstack([rows.masks[own], unit.last.masks[end]]).astype(np.int8)}
        seen, infos = (
            (observations, masks) if flat else ({"observation": observations} | masks, None)
        )
        steps: list[Any] = [
            part[own] for part in (rows.actions, rows.rewards, rows.terminated, rows.truncated)
        ]
        yield EpisodeBuffer(None, None, {"game": number, "seat": seat}, seen, *steps, infos=infos)
