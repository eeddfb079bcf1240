"""Logging a run to Weights & Biases in its offline mode, which needs no account and no network.

To keep the log, give `wandb.init` a lasting `dir`. `wandb sync` can upload it later.
"""

import os
import tempfile
from pathlib import Path

# The second switch turns off its error reports and telemetry. Set both before the import.
os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")

import wandb
from spellrace import training

QUICK = {"steps": 24_000, "checkpoint_steps": 8_000, "streams": 64, "evaluation_games": 500}

with tempfile.TemporaryDirectory() as folder:
    with wandb.init(project="spellrace", dir=folder) as log:

        def report(entry: dict) -> None:
            log.log({"score": entry["score"]}, step=entry["steps"], commit=True)

        run = training.train("alfea", Path(folder, "run"), callback=report, **QUICK)
        result = run.to_dict()
        log.config.update({key: result[key] for key in ("game", "training", "spellrace_version")})
    wandb.teardown()  # its helper process has files open in the folder
    (stored,) = Path(folder).glob("wandb/offline-run-*/*.wandb")
    assert repr(run.history[-1]["score"]).encode() in stored.read_bytes()
    print(
        f"{len(run.history)} checkpoints are in {stored.name}, of {stored.stat().st_size:,} bytes"
    )
