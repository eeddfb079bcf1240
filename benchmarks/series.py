"""Train `teammate-v3`, and train and score the baselines of `alfea_series-v1`.

A run or a measurement that is there already is kept, so the same command resumes.
"""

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
TASK = "alfea_series-v1"
SHARED = (
    f"--seeds 0,1,2,3,4 {IN_SERIES} -o own_seats=[1,2] -o evaluation_games=256 "
    "-o checkpoint_steps=1000000"
)
ECCENTRICS = f"--steps 8000000 {among(['eccentrics', 'eccentrics:seed=2048,follows=champion'])}"
GENERATED = "--steps 4000000 --population 4 -o population_steps=1000000 --population-method"
PLAIN = "-o encoder=alfea-partners-v1"
METHODS = {
    "no-memory": f"{ECCENTRICS} {PLAIN}",
    "gru": f"{ECCENTRICS} {PLAIN} --memory 48 -o rollout=16",
    "anticipator": f"{ECCENTRICS} {ANTICIPATOR.format(widths='')} -o learning_rate=0.003",
    **{name: f"{GENERATED} {name} {PLAIN}" for name in ("fcp", "mep", "comedi")},
}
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


def train(name: str, workers: int) -> None:
    options = f"{SHARED} {METHODS[name]} --workers {workers}"
    recipes.train("alfea", f"alfea/{name}", options, as_shipped=False)


if __name__ == "__main__":
    recipes.main(__doc__, teammate_v3)
