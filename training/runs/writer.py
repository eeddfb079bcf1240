"""A run folder for a trainer that is not ours."""

import contextlib
import inspect
import json
import re
import uuid
from collections.abc import Mapping
from typing import Any

from ...agents.networks.base import chosen_encoder, encoder_for
from ...agents.networks.provenance import PARTNERS, Provenance
from ...agents.networks.weights import load_weights, onnx_agent, origin_as_loaded
from ...agents.specs import AgentLike, AgentsLike, load, parse_agent, parse_agents
from ...common.errors import InputError, brief, differences, whole_number
from ...common.files import PathLike
from ...envs.boards import Boards, BoardsLike
from ...envs.engine import registry
from ...evaluation.provenance import marks, provenance_of, recorded_in, run_id
from ..models.sharing import NetworkMaker
from .folder import RUN, RunFolder
from .recorder import RunRecorder, best_checkpoint
from .settings import TrainSettings


class RunWriter:
    """Gives a trainer of your own the folder that `train` writes, with checkpoints, steps and logs.

    The folder is then an agent, with learning curves in a benchmark and its steps held to the
    budget. Folders named `seed-N` inside one folder are one method. As a path, this is its folder.

    Args:
        out: The run's folder.
        game: A name, a preset, a board file or a `Game`.
        steps: How many the run is to take, so that a benchmark can tell if it is unfinished.
        rollout_steps: How many it takes between two updates. A run may pass a task's budget only
            by the rounding up to these.
        seed: Your trainer's seed, which also fixes the evaluation. By default the N of `seed-N`.
        others: The agents that it trains among, or `[]` for self-play. Checkpoints are scored among
            them too. If left out they are unknown, which a task that holds some out will say.
        series: How many games its episodes have, as in `vec_env`. Checkpoints are scored so too.
        boards: Those that it trains on, as `vec_env` takes them. Checkpoints are scored on them.
        encoder: That whose features a module reads, as `vec_env` takes it.
        start_from: The agent whose weights or choices it began with, and whose steps it inherits.
        hyperparameters: Any JSON. A benchmark points out seeds in which it differs.
        evaluation_games: How many are played with each bot at a checkpoint.
        skips_forced: Set it if the module has memory and never saw moves that leave no choice, as
            with one seat among `others` in a `vec_env`. It then plays in the same way. With a
            `series`, that is the default unless it is self-play in which all act at once.
        resume: Whether to add to the checkpoints of a run that is there.
        **settings: Game settings to change.

    Attributes:
        game: The game.

    Raises:
        InputError: If an argument is wrong, or anything would be overwritten.

    Examples:
        >>> import torch
        >>> writer = training.RunWriter("mine", "wizard_race", evaluation_games=10)
        >>> writer.checkpoint(torch.nn.Linear(48, 5), steps=1000)["steps"]
        1000
        >>> evaluation.benchmark("wizard_race-v1", writer).methods[0]["steps"]
        1000
    """

    def __init__(
        self,
        out: PathLike,
        game: registry.GameLike,
        *,
        steps: int | None = None,
        rollout_steps: int = 1,
        seed: int | None = None,
        others: AgentsLike | None = None,
        series: int = 1,
        boards: BoardsLike | None = None,
        encoder: bool | str | None = None,
        start_from: AgentLike = None,
        hyperparameters: Mapping[str, Any] | None = None,
        evaluation_games: int = 4096,
        skips_forced: bool | None = None,
        resume: bool = False,
        **settings: Any,
    ) -> None:
        self.game, self._folder = registry.load(game, **settings), RunFolder(out)
        if seed is None and (numbered := re.fullmatch(r"seed-(\d+)", self._folder.path.name)):
            seed = int(numbered[1])
        named = parse_agents(others or [])
        labels = [one.label for one in named]
        where: dict[str, Any] = {} if series == 1 else {"series": series}
        many = None if boards is None else Boards(self.game, boards)
        where |= {"boards": many.plain()} if many else {}
        scoring = TrainSettings.checked(
            {"seed": seed or 0, "others": labels, "evaluation_games": evaluation_games, **where}
        )
        self._encoder = encoder_for(self.game, chosen_encoder(self.game, encoder, many)).name
        training = {
            "steps": None if steps is None else whole_number("steps", steps, 1),
            "seed": None if seed is None else scoring.seed,
            "others": labels,
            "hyperparameters": _as_json(hyperparameters or {}),
            **where,
        }
        self._start = Provenance()
        if start_from is not None:
            start = parse_agent(start_from)
            self._start = provenance_of(self.game, start, start.load(self.game))
        facts = {
            "own_trainer": True,
            "run": uuid.uuid4().hex[:16],
            "rollout_steps": whole_number("rollout_steps", rollout_steps, 1),
            "training": training,
        }
        record = self._start.lacking(*[PARTNERS] * (others is None))
        self._recorder = RunRecorder(self._folder, self.game, scoring, facts, record)
        self._recorder.add_co_players(named, [one.labelled(self.game) for one in named])
        if skips_forced is None:  # only a vec_env has series
            skips_forced = series > 1 and (bool(named) or not self.game.simultaneous)
        self._skips_forced = bool(skips_forced)
        self._network_of = NetworkMaker(self._skips_forced)
        if resume and self._folder.evaluations.exists():
            self._restore()
        elif not (resume and self._folder.description.exists() and self._is_own_run()):
            self._folder.check_free()
        self._is_described = self._folder.description.exists()

    @property
    def history(self) -> list[dict[str, Any]]:
        """Each checkpoint's evaluation, as in `Run.history`."""
        return list(self._recorder.history)

    def checkpoint(self, module: Any, steps: int, **scalars: float) -> dict[str, Any]:
        """Score the module as it is now, store it, and return its entry in `history`.

        Args:
            module: A torch module that `torch_agent` takes, such an agent, an `agents.Network`,
                or a graph that `agents.onnx_agent` takes. A second output of one number a row is
                kept as its `values`.
            steps: How many decisions it has learned from in this run, in all seats together.
            **scalars: Numbers of your own, such as a loss, for TensorBoard, as `train/NAME`.
        """
        from ...agents.networks.onnx_files import is_foreign

        recorder, history, folder = self._recorder, self._recorder.history, self._folder
        steps = whole_number("steps", steps, history[-1]["steps"] + 1 if history else 0)
        if isinstance(module, Mapping) or inspect.isfunction(module):
            raise InputError(
                "checkpoint takes a torch module or an ONNX graph, and no function or state_dict"
            )
        if is_foreign(module):
            reading = self._encoder or False
            module = onnx_agent(module, self.game, skips_forced=self._skips_forced, encoder=reading)
        elif self._encoder and hasattr(module, "state_dict"):
            from ..models.torch_agents import as_agent

            module = as_agent(module, self.game, False, None, encoded=self._encoder)
        network = self._network_of(agent := load(module, self.game))
        if origin := origin_as_loaded(agent):  # it has learned elsewhere; `steps` tell the rest
            inherited = recorded_in(origin, self.game).meeting(marks(agent))
            recorder.provenance = recorder.provenance.inheriting(inherited)
        try:
            scalars = {name: float(value) for name, value in scalars.items()}
        except (TypeError, ValueError):
            raise InputError(f"each scalar must be one number: {brief(scalars)}") from None
        with RUN.claimed(folder.path), contextlib.closing(recorder):
            if not self._is_described:
                folder.check_free()
            elif folder.checkpointed_steps() != (history[-1]["steps"] if history else 0):
                raise InputError(f"another trainer has written to {folder.path} meanwhile")
            recorder.describe()
            self._is_described = True
            entry = recorder.checkpoint(network, {"steps": steps}, scalars=scalars)
        return dict(entry)

    def __fspath__(self) -> str:
        return str(self._folder.path)

    def _is_own_run(self) -> bool:
        return bool(self._folder.stored(self.game).get("own_trainer"))

    def _restore(self) -> None:
        folder, recorder = self._folder, self._recorder
        if not self._is_own_run():
            raise InputError(f"{folder.path} is a run of `train`: only that can resume it")
        stored, free = folder.stored(self.game), {"steps": None, "hyperparameters": None}
        if changed := differences(stored["training"] | free, recorder.facts["training"] | free):
            raise InputError(f"{folder.path} cannot resume with other settings: {changed[0]}")
        recorded = recorded_in(stored | {"steps": 0}, self.game)
        if not self._start.met <= recorded.met:
            raise InputError(f"{folder.path} cannot resume with another start_from")
        # What it started from is among the recorded runs already.
        recorder.provenance = recorded.inheriting(recorder.provenance._replace(runs={}))
        recorder.facts["run"] = run_id(stored)
        history = folder.read_evaluations()
        best = load_weights(folder.kept_checkpoint(best_checkpoint(history)["steps"]), self.game)
        recorder.go_on_from(history, best)


def _as_json(hyperparameters: Mapping[str, Any]) -> Any:
    try:
        return json.loads(json.dumps(dict(hyperparameters), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise InputError(f"hyperparameters must be a table that JSON can hold: {error}") from None
