"""Train `teammate-v3`. The same command resumes."""

import argparse
import shutil
from pathlib import Path

import recipes
from shipped import among
from spellrace.agents.alfea import strangers

IN_SERIES = "--algorithm lookahead --series 8 --draw game"
ANTICIPATOR = (
    "--model spellrace.training.alfea:Anticipator{widths} "
    "--loss spellrace.training.alfea:anticipation_loss -o encoder=alfea-habits-v1 "
    "-o rollout=2 -o streams=2048"
)
V3_PARTNERS = {
    "eccentrics:kinds=4096": 12,
    "eccentrics:seed=4096,follows=champion": 9,
    "eccentrics:seed=6144,kinds=1024,follows=generalist": 2,
    "counter": 1,
    "polite": 1,
}


def teammate_v3(arguments: argparse.Namespace) -> None:
    members, weights = ",".join(f'"{one}"' for one in V3_PARTNERS), [*V3_PARTNERS.values()]
    options = (
        f"{IN_SERIES} {ANTICIPATOR.format(widths=':actor=160,critic=128,summary=128')} "
        f"{among([repr(f'population:of=[{members}],weights={weights}')])} --steps 32000000 "
        "-o own_seats=[1,1,1,1,2,2,2,3] -o learning_rate=0.003 -o evaluation_games=512"
    )
    recipes.train("alfea", "teammate-v3", options, as_shipped=False)
    if arguments.install:
        shutil.copy(Path("teammate-v3/last.safetensors"), strangers.TEAMMATE_V3)


if __name__ == "__main__":
    recipes.main(__doc__, teammate_v3)
