"""Make what the tasks on held-out boards need: the boards, the generalists and the specialists.

The boards and their anchors are frozen in their tasks, so without `--install` this writes only to
a folder of its own.
"""

import argparse
import json
import shutil
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import recipes
from spellrace import agents, envs, evaluation, training
from spellrace.agents.networks.weights import stated_origin
from spellrace.common.workers.jobs import run_jobs
from spellrace.envs.alfea.boards import OTHER_RULES
from spellrace.envs.boards import FORMAT, VERSION

PACKAGE = Path(str(resources.files("spellrace")))
ALFEA_BOARDS = PACKAGE / "envs/alfea/boards.json"
DISREGARDED = {"alfea": ["glory"], "spellbook_open": ["open_hands"]}
SPLITS = ("test", "test", "validation")  # five boards at a time
BOARD_SEED, ANCHOR_SEED, ANCHOR_GAMES, SMALL_HAT = 24_000, 24_001, 100_000, 26
GENERALISTS = {
    "alfea": "--steps 32000000 -o start_from=champion-v2 -o learning_rate=0.001",
    "spellbook_open": "--steps 16000000 -o hidden=[160,160] -o learning_rate=0.002",
    "spellbook": "--steps 6000000 -o start_from=generalist-spellbook_open@last "
    "-o learning_rate=0.0007",
}
# Alfea's then leans to the usual rules, and to pairs, which gain most from more practice. The
# numbers are of boards: of any kind, with the usual rules, and with those for two players.
LATER_STAGES = (
    ("generalist-usual", 24_000_000, (160, 120, 120)),
    ("generalist-pairs", 20_000_000, (100, 60, 240)),
)
FIRST_STAGE = "generalist-alfea/last.safetensors"
SPECIALIST = f"--steps 6000000 -o checkpoint_steps=6000000 -o start_from={FIRST_STAGE}"
SPECIALIST += f" -o learning_rate=0.0006 {recipes.LOOKAHEAD}"


def draw(arguments: argparse.Namespace) -> None:
    """New sets, for a new version of the tasks: the generator never draws the frozen ones again.

    In Alfea each number of players is as common. In the race only small boards are kept.
    """
    teams = [envs.draw_boards("alfea", "varied", 3, BOARD_SEED + n, players=n) for n in range(2, 7)]
    races = [
        board
        for board in envs.draw_boards("spellbook_open", "varied", 100, BOARD_SEED)
        if board.settings.hat <= SMALL_HAT and board.settings.hand_limit <= 2
    ]
    by_game = {"alfea": [board for five in zip(*teams, strict=True) for board in five]}
    for game, boards in (by_game | {"spellbook_open": races[:15]}).items():
        stored = {}
        for at, board in enumerate(boards):
            split = SPLITS[at // 5]
            stored[f"{split}_{at % 10 + 1}"] = {"split": split, "settings": board.settings.plain()}
        header = {"format": FORMAT, "version": VERSION, "disregarded": DISREGARDED[game]}
        recipes.write_json(Path(f"{game}-boards.json"), header | {"boards": stored})


def on_varied_boards(game: str) -> str:
    options = f"--boards varied {GENERALISTS[game]} {recipes.LOOKAHEAD}"
    recipes.train(game, run := f"generalist-{game}", options)
    return run


def install(run: str, game: str, arguments: argparse.Namespace, name: str = "generalist") -> None:
    if arguments.install:
        target = PACKAGE / f"agents/networks/champions/{game}.{name}.safetensors"
        shutil.copy(Path(run, "last.safetensors"), target)


def alfea_on_varied_boards(arguments: argparse.Namespace) -> None:
    """What the specialists and the generalist both start from."""
    on_varied_boards("alfea")


def alfea_generalist(arguments: argparse.Namespace) -> None:
    usual = {name: envs.load("alfea").settings.plain()[name] for name in OTHER_RULES}
    kinds, start = ({}, usual, usual | {"players": 2}), FIRST_STAGE
    for stage, (run, steps, counts) in enumerate(LATER_STAGES):
        boards = [
            board
            for at, (count, fixed) in enumerate(zip(counts, kinds, strict=True), start=1)
            for board in envs.draw_boards("alfea", "varied", count, 3 * stage + at, **fixed)
        ]
        settings = {"steps": steps, "learning_rate": 0.001, "streams": 2048, "batch_size": 4096}
        settings |= {"algorithm": "lookahead", "start_from": start, "evaluation_games": 200}
        settings["config"] = recipes.tuning_of("alfea")
        training.train("alfea", run, boards=boards, resume=True, **settings)
        start = f"{run}@last"
    install(run, "alfea", arguments)


def spellbook_generalists(arguments: argparse.Namespace) -> None:
    for game in ("spellbook_open", "spellbook"):
        install(on_varied_boards(game), game, arguments)


def generalist_v2(arguments: argparse.Namespace) -> None:
    """It begins as `generalist`, which takes the foremost rival for its only one."""
    game, generalist = envs.load("spellbook"), agents.load("generalist", "spellbook")
    critic = agents.load("generalist", "spellbook_open").critic  # the other reads both hands
    encoder, (*hidden, (weight, bias)) = game.encoders["race-table-v1"], generalist.layers
    outputs = [*range(len(bias)), *[-3, -2, -1] * ((encoder.num_actions - len(bias)) // 3)]
    shyness = np.arange(encoder.num_actions) >= len(bias)  # of rivals who are farther back
    layers = [*hidden, agents.Layer(weight[:, outputs], bias[outputs] - shyness)]
    layers, critic = ([_for_any_table(game, one[0]), *one[1:]] for one in (layers, critic))
    start = agents.Network(game, layers, critic=critic, encoded=encoder.name)
    agents.save_weights("widened.safetensors", start, stated_origin(generalist))
    options = "--boards tables --steps 10000000 -o start_from=widened.safetensors"
    options += f" -o learning_rate=0.0007 -o entropy=0.015 {recipes.LOOKAHEAD}"
    recipes.train("spellbook", "generalist-v2", options, as_shipped=False)
    install("generalist-v2", "spellbook", arguments, "generalist-v2")


def _for_any_table(game: envs.Game, first: agents.Layer) -> agents.Layer:
    """A layer that read `race-course-v1`, on the same features of `race-table-v1`."""
    course, table = (game.encoders[name] for name in ("race-course-v1", "race-table-v1"))
    header, block = game.layout.header_size, game.layout.block_size
    own, rival = (table.head_size + slot * table.wizard_size for slot in (0, 1))
    tiles, leads, rest = course._a_wizard, course._a_rival, 3 + len(course._rules)
    parts = [(0, header), (own, block), (rival, block), (own + block, tiles)]
    parts += [(rival + block, tiles + leads), (header, rest)]
    weight = np.zeros((table.size, len(first.bias)))
    weight[np.concatenate([start + np.arange(size) for start, size in parts])] = first.weight
    return agents.Layer(weight, first.bias)


def specialists(arguments: argparse.Namespace) -> None:
    """Each board's anchors are written as they come, and boards that have them are skipped."""
    file = ALFEA_BOARDS if arguments.install else Path("alfea-boards.json")
    content = json.loads(file.read_text())
    left = [(name, one["settings"]) for name, one in content["boards"].items() if "best" not in one]
    for (name, _), anchors in run_jobs(_specialise, left, arguments.workers):
        content["boards"][name] |= anchors
        recipes.write_json(file, content)
    for one in content["boards"].values():
        one["generalist"] = _wins(envs.load("alfea", **one["settings"]), "generalist")
    recipes.write_json(file, content)


def _specialise(job: tuple[str, dict[str, Any]]) -> dict[str, Any]:
    name, settings = job
    changes = (f"--set {key}={value}".replace(", ", ",") for key, value in settings.items())
    options, board = f"{' '.join(changes)} {SPECIALIST}", envs.load("alfea", **settings)
    specialist = recipes.train("alfea", f"specialists/{name}", options)
    anchors = {"random": _wins(board, "random"), "best": _wins(board, specialist)}
    command = f"spellrace train alfea --out RUN {options}"
    return anchors | {"games": ANCHOR_GAMES, "command": command}


def _wins(board: envs.Game, agent: str) -> float:
    played = evaluation.match(board, agent, ANCHOR_GAMES, ANCHOR_SEED, progress=False)
    return round(played.wins[0].value, 4)


if __name__ == "__main__":
    stages = draw, alfea_on_varied_boards, alfea_generalist, spellbook_generalists, generalist_v2
    recipes.main(__doc__, *stages, specialists)
