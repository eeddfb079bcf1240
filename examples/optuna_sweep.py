"""A sweep with Optuna, which stops poor trials early. The game is short, so that it ends soon.

Trials are compared by their own evaluations. The winner is then rated on fresh games.
"""

import tempfile
from pathlib import Path

import optuna
from spellrace import envs, evaluation, training

GAME = envs.load("alfea", players=2, fountain=18)
QUICK = {"steps": 48_000, "checkpoint_steps": 16_000, "streams": 64, "evaluation_games": 500}


def objective(trial: optuna.Trial, folder: Path) -> float:
    def report(entry: dict) -> None:
        trial.report(entry["score"], entry["steps"])
        if trial.should_prune():
            raise optuna.TrialPruned

    run = training.train(
        GAME,
        folder / f"trial-{trial.number}",
        learning_rate=trial.suggest_float("learning_rate", 1e-4, 1e-2, log=True),
        entropy=trial.suggest_float("entropy", 1e-3, 1e-1, log=True),
        callback=report,
        **QUICK,
    )
    return run.best["score"]


study = optuna.create_study(
    direction="maximize",
    sampler=optuna.samplers.TPESampler(seed=0),
    pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
)
with tempfile.TemporaryDirectory() as folder:
    study.optimize(lambda trial: objective(trial, Path(folder)), n_trials=6)
    print("The best settings:", study.best_params)
    winner = Path(folder, f"trial-{study.best_trial.number}")
    tuned, random = (
        evaluation.match(GAME, one, 4000, seed=1).wins[0] for one in (winner, "random")
    )
print(f"The tuned team wins {tuned.percent()}, and a random one {random.percent()}.")
assert tuned.low > random.high
