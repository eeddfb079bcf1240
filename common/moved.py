"""Module paths of earlier releases. Importing one gives the very module that took its place."""

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "agents.alfea.guidance": "agents.alfea.search_hooks",
    "agents.alfea.solver": "agents.trees",
    "agents.alfea.solver.answers": "agents.trees.answers",
    "agents.alfea.solver.tree": "agents.trees.tree",
    "agents.alfea.tree": "agents.trees.tree",
    "agents.guidance": "agents.search.hooks",
    "agents.gymnasium_env": "agents.single_seat.gymnasium_env",
    "agents.gymnasium_vector": "agents.single_seat.gymnasium_vector",
    "agents.imagining": "agents.search.observation_check",
    "agents.network": "agents.networks.mlp",
    "agents.seat_batch": "agents.single_seat.seat_batch",
    "agents.seat_view": "agents.single_seat.seat_view",
    "agents.tensor_files": "common.tensor_files",
    "agents.weights": "agents.networks.weights",
    "agents.wizard_race.bellman": "agents.wizard_race.solver.bellman",
    "agents.wizard_race.guidance": "agents.wizard_race.search_hooks",
    "agents.wizard_race.iteration": "agents.wizard_race.solver.iteration",
    "agents.wizard_race.response": "agents.wizard_race.solver.response",
    "agents.wizard_race.solution": "agents.wizard_race.solver.solution",
    "agents.wizard_race.tables": "agents.wizard_race.solver.tables",
    "agents.wizard_race.tabulation": "agents.wizard_race.solver.tabulation",
    "cli.asking": "cli.terminal.asking",
    "cli.import_zip": "cli.files.import_zip",
    "cli.output": "cli.terminal.output",
    "cli.record": "cli.files.record",
    "cli.replay": "cli.files.replay",
    "cli.terminal.advice_words": "evaluation.advice.words",
    "cli.table_game": "cli.terminal.table_game",
    "common.jobs": "common.workers.jobs",
    "common.lineage": "common.reseeding",
    "common.ray_cluster": "common.workers.ray_cluster",
    "common.shipping": "common.workers.shipping",
    "envs.alfea.drawing": "envs.alfea.display.drawing",
    "envs.alfea.narration": "envs.alfea.display.narration",
    "envs.alfea.text": "envs.alfea.display.text",
    "envs.batch": "envs.engine.batch",
    "envs.batch_loops": "envs.engine.batch_loops",
    "envs.board_files": "envs.engine.board_files",
    "envs.canvas": "envs.display.canvas",
    "envs.catalogue": "envs.engine.registry",
    "envs.compiler": "envs.jit.compiler",
    "envs.emitters": "envs.jit.llvm",
    "envs.errors": "common.errors",
    "envs.files": "common.files",
    "envs.game": "envs.engine.game",
    "envs.layout": "envs.engine.layout",
    "envs.machine": "envs.jit.intrinsics",
    "envs.playouts": "envs.engine.playouts",
    "envs.progress": "common.progress",
    "envs.randomness": "envs.engine.randomness",
    "envs.rendering": "envs.display.rendering",
    "envs.replay": "envs.display.replay",
    "envs.retrace": "envs.engine.retrace",
    "envs.rulebook": "envs.engine.rulebook",
    "envs.settings": "common.settings",
    "envs.state": "envs.engine.state",
    "envs.story": "envs.display.narrator",
    "envs.table": "envs.engine.single_game",
    "envs.threads": "envs.engine.threads",
    "envs.wizard_race.drawing": "envs.wizard_race.display.drawing",
    "envs.wizard_race.narration": "envs.wizard_race.display.narration",
    "envs.wizard_race.text": "envs.wizard_race.display.text",
    "evaluation.charts": "evaluation.reports.charts",
    "evaluation.chronicle": "evaluation.tournaments.move_log",
    "evaluation.counting": "envs.traits.counts",
    "evaluation.exploitability": "evaluation.exact.exploitability",
    "evaluation.luck": "evaluation.exact.luck",
    "evaluation.mistakes": "evaluation.exact.mistakes",
    "evaluation.plan": "evaluation.tournaments.plan",
    "evaluation.ray_cluster": "common.workers.ray_cluster",
    "evaluation.report": "evaluation.reports.page",
    "evaluation.schedule": "evaluation.tournaments.schedule",
    "evaluation.standings": "evaluation.reports.tables",
    "evaluation.store": "evaluation.tournaments.store",
    "evaluation.tally": "evaluation.tournaments.summary",
    "evaluation.trials": "evaluation.fingerprint",
    "evaluation.units": "evaluation.tournaments.units",
    "evaluation.workers": "common.workers.jobs",
    "training.best_response": "training.responses.learned",
    "training.checkups": "training.runs.validation",
    "training.company": "training.runs.co_players",
    "training.curve": "training.runs.curve",
    "training.fast": "training.algorithms.ppo",
    "training.fast.buffer": "training.algorithms.ppo.buffer",
    "training.fast.muon": "training.algorithms.ppo.muon",
    "training.fast.objective": "training.algorithms.ppo.objective",
    "training.fast.overlap": "training.algorithms.ppo.overlap",
    "training.fast.policy": "training.models.policies",
    "training.fast.ppo": "training.algorithms.ppo.fast",
    "training.fast.recurrent": "training.algorithms.ppo.autograd",
    "training.fast.sighted": "training.models.asymmetric",
    "training.fast.stack": "training.models.stack",
    "training.imitation": "training.algorithms.imitation",
    "training.importing": "training.models.importing",
    "training.learner": "training.runs.learner",
    "training.normalisation": "training.models.normalisation",
    "training.rewards": "agents.rewards",
    "training.run_folder": "training.runs.folder",
    "training.session": "training.runs.session",
    "training.settings": "training.runs.settings",
    "training.torch_agents": "training.models.torch_agents",
    "training.validation": "training.runs.validation",
}

_PREFIX = f"{__name__.partition('.')[0]}."


class _Redirect:
    """A finder and a loader for Python's import system."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        moved = name.startswith(_PREFIX) and name.removeprefix(_PREFIX) in MOVED
        return ModuleSpec(name, self) if moved else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        today = MOVED[module.__name__.removeprefix(_PREFIX)]
        sys.modules[module.__name__] = importlib.import_module(_PREFIX + today)


def redirect_imports() -> None:
    sys.meta_path.insert(0, _Redirect())


def moved_attributes(package: str) -> Callable[[str], ModuleType]:
    """A package's `__getattr__`, as `envs.catalogue` could be reached with no import of its own."""

    def find(name: str) -> ModuleType:
        if f"{package}.{name}".removeprefix(_PREFIX) not in MOVED:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return importlib.import_module(f"{package}.{name}")

    return find
