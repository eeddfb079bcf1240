"""Choose the puzzles of `spellbook_puzzles-v1`, and score rules that know nothing of the game.

The task is frozen, so `choose` writes only to `--out`, where its file can be compared with ours.
"""

import argparse
import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import recipes
from spellrace import envs, evaluation
from spellrace.envs.boards import held_out_boards
from spellrace.envs.engine.randomness import derive_seed
from spellrace.evaluation.benchmarking.puzzle_sets import FORMAT, VERSION
from spellrace.evaluation.exact.puzzles import LEAST_COST, Position, costs_in, positions_on

TASK, POOL = "spellbook_puzzles-v1", 20_000

Puzzle = dict[str, Any]


def choose(arguments: argparse.Namespace) -> None:
    game = envs.load("spellbook_open")
    task, boards = game.registration.tasks[TASK], []
    for name, held in held_out_boards(game, task).items():
        rng = np.random.default_rng(derive_seed(TASK, name))
        met = positions_on(held.board, costs_in(held.board, 2, True, True), LEAST_COST, rng)
        clear = [one for one in itertools.islice(met, POOL) if np.sort(one.costs)[1] >= LEAST_COST]
        lines = ",\n".join(map(_line, _balanced(clear, task.games, rng)))
        boards.append(f'"{name}": [\n{lines}\n]')
    header = json.dumps({"format": FORMAT, "version": VERSION})[:-1]
    Path("puzzles.json").write_text(header + ', "boards": {\n' + ",\n".join(boards) + "\n}}\n")


def _balanced(pool: list[Position], count: int, rng: np.random.Generator) -> list[Position]:
    """In groups with the same legal moves, different best ones and stakes that are alike.

    So the list of moves shows neither which is best nor which is the safest guess.
    """
    by_moves: dict[bytes, dict[int, list[Position]]] = defaultdict(lambda: defaultdict(list))
    for one in pool:
        by_moves[one.mask.tobytes()][int(np.nanargmin(one.costs))].append(one)
    chosen: list[Position] = []
    for at in rng.permutation(len(pool)):  # so a list of moves comes as often as it does in play
        answers = {best: left for best, left in by_moves[pool[at].mask.tobytes()].items() if left}
        if len(answers) > 1 and len(chosen) < count:
            stakes = [
                np.array([one.costs for one in left])[:, [*answers]].sum(axis=1)
                for left in answers.values()
            ]
            wanted = rng.choice(min(stakes, key=np.mean))
            chosen += [
                left.pop(abs(own - wanted).argmin())
                for left, own in zip(answers.values(), stakes, strict=True)
            ]
    return [chosen[at] for at in rng.permutation(len(chosen))[:count]]


def _line(position: Position) -> str:
    stored = {
        "actions": np.flatnonzero(position.mask).tolist(),
        "costs": position.costs[position.mask].round(9).tolist(),
        "observation": [
            int(one) if one % 1 == 0 else float(str(one)) for one in position.observation
        ],
    }
    return json.dumps(stored, separators=(",", ":"))


def trivial_scores(puzzles: list[Puzzle]) -> dict[str, tuple[float, float]]:
    """Each rule's mean cost and share of best moves. Some are fitted to these very puzzles."""
    is_best, costs = Counter[Any](), Counter[Any]()
    for puzzle in puzzles:
        for move, cost in zip(puzzle["moves"], puzzle["costs"], strict=True):
            for key in (move, (move, *puzzle["moves"])):
                is_best[key] += cost == 0
                costs[key] += cost
    rules: dict[str, Callable[[str, list[str]], float]] = {  # each plays a move of highest merit
        "any move": lambda move, moves: 0,
        "the first move listed": lambda move, moves: -moves.index(move),
        "the second move listed": lambda move, moves: moves.index(move) == 1,
        "the last move listed": lambda move, moves: moves.index(move),
        "the longest name": lambda move, moves: len(move),
        "the shortest name": lambda move, moves: -len(move),
        "the move that is most often best": lambda move, moves: is_best[move],
        "the same for each list of moves": lambda move, moves: is_best[move, *moves],
        "the cheapest on average for each list": lambda move, moves: -costs[move, *moves],
    }

    def scored(merit: Callable[[str, list[str]], float], puzzle: Puzzle) -> tuple[float, float]:
        merits = np.array([merit(move, puzzle["moves"]) for move in puzzle["moves"]])
        paid = np.array(puzzle["costs"])[merits == merits.max()]
        return paid.mean(), (paid == 0).mean()

    return {
        name: tuple(np.mean([scored(merit, one) for one in puzzles], axis=0))
        for name, merit in rules.items()
    }


def trivial(arguments: argparse.Namespace) -> None:
    for validation in (False, True):
        print("The validation set" if validation else "The test set")
        for name, (cost, best) in trivial_scores(evaluation.task_puzzles(TASK, validation)).items():
            print(f"| {name} | {cost:.4f} | {best:.1%} |")


if __name__ == "__main__":
    recipes.main(__doc__, choose, trivial)
