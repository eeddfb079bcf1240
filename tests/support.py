"""Helpers that several test files share."""

import contextlib
import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pig  # noqa: F401  (it registers itself, and so gets the tests of every game)
import pytest
from hypothesis import assume
from hypothesis import strategies as st
from spellrace import envs, training
from spellrace.agents.networks.layers import Layer
from spellrace.agents.networks.mlp import Network
from spellrace.envs.checking import random_move
from spellrace.envs.engine.registry import CATALOGUE
from spellrace.envs.traits.registration import REGISTERED

ROOT = Path(__file__).parents[1]
BUILT_IN_GAMES = ["alfea", "wizard_race", "spellbook"]
GAMES = [name for name in envs.names() if envs.load(name).name == name]  # those that are no preset
SMALL_BOARD = {
    "tiles": 16,
    "events": [
        {"tile": 3, "event": "troll"},
        {"tile": 5, "event": "forest_path", "to": 11},
        {"tile": 7, "event": "omen"},
        {"tile": 9, "event": "rival"},
        {"tile": 13, "event": "ill_wind", "to": 4},
    ],
}
TEAMS = [{"players": 2}, {"players": 5, "colours": 7}]  # boards of Alfea
RACES = [{"tiles": 20, "events": "scaled"}, {"hand_limit": 1}]  # and of Spellbook
# A good part of a short process would go to looking for garbage among all that it imports.
SELDOM_COLLECTING = "import atexit, gc; gc.set_threshold(50_000); atexit.register(gc.freeze)\n"
UNOPTIMISED = {"NUMBA_OPT": "0"}  # for a process that compiles anew, and then plays for a moment
TINY = {"streams": 48, "rollout": 8, "evaluation_games": 8, "checkpoint_steps": 384}
ONE_ROLLOUT = TINY | {"steps": 384}


def tiny_run(game, out, steps=768, **settings):
    """Two rollouts, each with its checkpoint."""
    return training.train(game, out, steps=steps, **TINY | settings)


def weights_of(run, name="last"):
    return Path(run, f"{name}.safetensors").read_bytes()


def _tables(name):
    for players in range(2, 8) if name in GAMES else [envs.load(name).num_players]:
        with contextlib.suppress(envs.InputError):
            yield name, envs.load(name, players=players).num_players


EVERY_TABLE = [table for name in envs.names() for table in _tables(name)]


def played(state, *moves):
    for move in moves:
        state.apply(move)
    return state


def arranged(game, **fields):
    """A new state with some fields of its record overwritten."""
    record = game.new_state().record.copy()
    for name, value in fields.items():
        if np.ndim(value):
            record[name][0][tuple(map(slice, np.shape(value)))] = value
        else:
            record[name] = value
    return envs.State(game, record)


def random_walk(game, seed=0, limit=400):
    """Yield one state at every node of a random game, the last included."""
    state, rng = game.new_state(), np.random.default_rng(seed)
    yield state
    while state.kind != "terminal" and len(state.history) < limit:
        state.apply(random_move(state, rng))
        yield state


def random_game(game, seed=0):
    *_, state = random_walk(envs.load(game), seed, limit=10**6)
    return state


def decisions(game, count=64, steps=30, seed=0):
    """The observations and masks of acting seats in random play."""
    batch = envs.batch_env(game, count, seed)
    step, rows = batch.reset(), []
    for _ in range(steps):
        rows.append((step.observations[step.acting], step.masks[step.acting]))
        step = batch.step(batch.random_actions())
    return tuple(np.concatenate(part) for part in zip(*rows, strict=True))


def random_network(game, seed=0, **options):
    rng, sizes = np.random.default_rng(seed), (game.observation_size, 16, game.num_actions)
    shapes = itertools.pairwise(sizes)
    return Network(
        game, [Layer(rng.normal(size=s), rng.normal(size=s[1])) for s in shapes], **options
    )


def python(code, *arguments, **env):
    """Run Python code in a process of its own, and return what it printed."""
    command = [sys.executable, "-c", SELDOM_COLLECTING + code, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | env, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@st.composite
def alfea_games(draw):
    colours = draw(st.integers(2, 8))
    course = draw(st.lists(st.integers(0, colours - 1), min_size=1, max_size=62))
    settings = {
        "players": draw(st.integers(2, 6)),
        "chips_per_colour": draw(st.integers(1, 16)),
        "hand_size": draw(st.integers(1, 5)),
        "fountain": draw(st.integers(1, len(course))),
        "rounds": draw(st.integers(1, 4)),
        "glory": draw(st.sampled_from([0, 0.3, 1])),
    }
    most_prizes = min(3, settings["players"])
    settings["prizes"] = draw(st.lists(st.integers(1, 4), min_size=1, max_size=most_prizes))
    assume(colours * settings["chips_per_colour"] >= settings["players"] * settings["hand_size"])
    return envs.load("alfea", colours=colours, course=course, **settings)


def _digits(count):
    return st.lists(st.integers(0, 9), min_size=count, max_size=count)


decks = _digits(5).filter(any)
race_numbers = st.fixed_dictionaries(
    {
        "hit_points": st.integers(1, 9),
        "strengths": _digits(6).filter(lambda strengths: len(set(strengths)) > 1),
        **dict.fromkeys(["duel_steps", "rival_steps", "troll_steps"], st.integers(1, 20)),
    }
)


@st.composite
def race_boards(draw, most_tiles=40):
    tiles, events = draw(st.integers(10, most_tiles)), []
    plain = ["troll", "swamp", "vines", "trees", "spirits", "rival", "omen"]
    for tile in sorted(draw(st.sets(st.integers(1, tiles - 1), min_size=2, max_size=tiles // 2))):
        event = draw(st.sampled_from([*plain, "forest_path", "water_spirit", "ill_wind"]))
        if event in plain:
            events.append({"tile": tile, "event": event})
        elif event != "ill_wind":
            events.append({"tile": tile, "event": event, "to": draw(st.integers(tile + 1, tiles))})
        elif tile > 1 and tile % 2:  # never six in a row
            events.append({"tile": tile, "event": event, "to": draw(st.integers(1, tile - 1))})
    return {"tiles": tiles, "events": events, "laps": draw(st.integers(1, 2)), **draw(race_numbers)}


@st.composite
def race_games(draw):
    players = draw(st.integers(2, 5))
    settings = draw(race_boards()) | {
        "players": players,
        "first_player": draw(st.integers(0, players - 1)),
        "max_turns": draw(st.sampled_from([1, 7, 60])),
    }
    if draw(st.booleans()):
        return envs.load("wizard_race", **settings)
    cards = {"hand_limit": draw(st.integers(1, 4)), "open_hands": draw(st.booleans())}
    return envs.load("spellbook", **settings, **cards, deck=draw(decks))


any_game = st.one_of(alfea_games(), race_games())


@contextlib.contextmanager
def forgetting_games():
    """Whatever is registered within is gone afterwards, so that tests of every game miss it."""
    before = [(table, dict(table)) for table in (CATALOGUE, REGISTERED)]
    try:
        yield
    finally:
        for table, kept in before:
            table.clear()
            table.update(kept)


def slow(*case):
    """One case of a test, for `make slow` alone."""
    return pytest.param(*case, marks=pytest.mark.slow)
