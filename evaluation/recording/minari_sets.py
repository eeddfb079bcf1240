"""Rows as a Minari data set: an episode for each seat of each game."""

import contextlib
import json
import secrets
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import minari
import numpy as np
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import create_namespace, list_local_namespaces
from minari.storage import get_dataset_path

from ...common.errors import InputError, brief
from ...common.files import writing_to
from ...envs.adapters.spaces import masked_space, observation_box
from ...envs.engine.game import Game
from .rows import Unit


@contextlib.contextmanager
def minari_writer(
    name: str, game: Game, header: dict[str, Any], overwrite: bool
) -> Iterator[Callable[[Unit], None]]:
    """It is written to a hidden folder, which takes its name once it is whole."""
    namespace, folder = _place_of(name)
    if folder.exists() and not (overwrite and (folder / "data/metadata.json").exists()):
        raise InputError(f"{folder} exists. Choose another id, or for a data set pass --overwrite")
    scratch = Path(get_dataset_path(f".{secrets.token_hex(4)}.partial"))
    try:
        with writing_to(folder):
            (scratch / "data").mkdir(parents=True)
        seen = masked_space(observation_box(game), game.num_actions)
        storage = MinariStorage.new(
            scratch / "data", seen, spaces.Discrete(game.num_actions), data_format="hdf5"
        )
        about = {"algorithm_name": ", ".join(header["agents"]), "description": json.dumps(header)}
        storage.update_metadata({"dataset_id": name, "minari_version": minari.__version__, **about})
        yield lambda unit: storage.update_episodes(_episodes(game, unit))
        if namespace and namespace not in list_local_namespaces():
            create_namespace(namespace)
        if folder.exists():
            shutil.rmtree(folder)
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _place_of(name: str) -> tuple[str | None, Path]:
    try:
        namespace, _, _ = parse_dataset_id(name)
    except (TypeError, ValueError):
        raise InputError(f"{brief(name)} is no Minari id: write it as in alfea/mine-v0") from None
    return namespace, Path(get_dataset_path(name))


def _episodes(game: Game, unit: Unit) -> Iterator[EpisodeBuffer]:
    rows = unit.rows
    places = (rows.games - unit.numbers.start) * game.num_players + rows.seats
    order = np.argsort(places, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(places[order])) + 1):
        number, seat = int(rows.games[own[0]]), int(rows.seats[own[0]])
        end = number - unit.numbers.start, seat
        seen: dict[str, Any] = {
            "observation": np.vstack([rows.observations[own], unit.last.observations[end]]),
            "action_mask": np.vstack([rows.masks[own], unit.last.masks[end]]).astype(np.int8),
        }
        steps: list[Any] = [
            part[own] for part in (rows.actions, rows.rewards, rows.terminated, rows.truncated)
        ]
        yield EpisodeBuffer(None, None, {"game": number, "seat": seat}, seen, *steps)
