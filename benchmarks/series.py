"""Train `teammate-v3`. The same command resumes."""

import argparse
import json
import shlex
import shutil

import recipes
from spellrace.agents.alfea import strangers

IN_SERIES = "--algorithm lookahead --series 8 --draw game"
ANTICIPATOR = (
    "--model spellrace.training.alfea:Anticipator{widths} "
    "--loss spellrace.training.alfea:anticipation_loss -o encoder=alfea-habits-v1 "
    "-o rollout=2 -o streams=2048"
)
PARTNERS = {
    "eccentrics:kinds=4096": 12,
    "eccentrics:seed=4096,follows=champion": 9,
    "eccentrics:seed=6144,kinds=1024,follows=generalist": 2,
    "counter": 1,
    "polite": 1,
}
PLAINER_PARTNERS = {"champion": 2, "greedy": 1, **{f"quirky:seed={n}": 0.5 for n in range(4)}}


def long_series(arguments: argparse.Namespace) -> None:
    options = "--steps 32000000 -o own_seats=[1,1,1,1,2,2,2,3] -o learning_rate=0.003"
    _train("teammate-v3", PARTNERS, options)


def teammate_v3(arguments: argparse.Namespace) -> None:
    """The second stage has short series and plainer partners, for the sake of its first games."""
    options = "--steps 10000000 -o start_from=teammate-v3/last.safetensors --series 3"
    options += " -o own_seats=[1,1,1,1,2] -o learning_rate=0.001 -o entropy=0.02"
    options += " -o checkpoint_steps=5000000"
    _train("teammate-v3-short", PARTNERS | PLAINER_PARTNERS, options)
    if arguments.install:
        shutil.copy("teammate-v3-short/last.safetensors", strangers.TEAMMATE_V3)


def _train(run: str, partners: dict[str, float], options: str) -> None:
    members = json.dumps([*partners], separators=(",", ":"))
    population = shlex.quote(f"population:of={members},weights={[*partners.values()]}")
    model = ANTICIPATOR.format(widths=":actor=160,critic=128,summary=128")
    options = f"{IN_SERIES} {model} --partners {population} -o evaluation_games=512 {options}"
    recipes.train("alfea", run, options, as_shipped=False)


if __name__ == "__main__":
    recipes.main(__doc__, long_series, teammate_v3)
