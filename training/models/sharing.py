"""Any trained agent, or a torch module, as one file to share."""

import copy
from typing import Any

from ...agents.networks import run_files
from ...agents.networks.base import BaseNetwork
from ...agents.networks.weights import read_weights, save_weights, stated_origin
from ...agents.population import members_of
from ...agents.specs import AgentLike, AgentSpec, WeightsSpec, parse_agent
from ...common.errors import InputError, errors_in, require_extra
from ...common.files import PathLike, check_free, user_path
from ...envs.engine import registry
from ...envs.engine.game import Game
from ...evaluation.provenance import provenance_of

_SUFFIXES = (".onnx", ".safetensors")


def export(
    agent: AgentLike,
    out: PathLike,
    game: registry.GameLike | None = None,
    *,
    overwrite: bool = False,
    **settings: Any,
) -> BaseNetwork:
    """Write an agent as one file, which plays with neither torch nor your code.

    The file names its game and settings, and keeps the steps and partners behind the agent, so a
    benchmark charges it as it does the run.

    Args:
        agent: A run, one of its checkpoints, a weights file, a shipped network or a torch module.
        out: The file to write, ending in `.onnx` or `.safetensors`.
        game: What it plays. A run or a file says so itself.
        overwrite: Whether that file may be replaced.
        **settings: Game settings to change.

    Raises:
        InputError: If the agent is no single network, or the file exists.

    Examples:
        >>> _ = training.export("champion", "mine.onnx", "wizard_race")
        >>> evaluation.exploit("wizard_race", "mine.onnx").exploitability < 0.001
        True
    """
    spec, target = parse_agent(agent), user_path(out)
    if target.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{target}: the file must end in {' or '.join(_SUFFIXES)}")
    check_free(target, overwrite)
    game = registry.load(_game_of(spec) if game is None else game, **settings)
    loaded = spec.load(game)
    if len(members := members_of(loaded)) > 1:
        raise InputError(f"{spec.label} is {len(members)} agents: export one, as in RUN/seed-0")
    network = NetworkMaker(skips_forced=False)(loaded)
    record = provenance_of(game, spec, loaded)
    save_weights(target, network, stated_origin(loaded) | {"provenance": record.to_dict()})
    return network


class NetworkMaker:
    """Turns agents into networks that a file can hold. A torch module is traced only once."""

    def __init__(self, skips_forced: bool) -> None:
        self._skips_forced = skips_forced
        self._module: Any = None

    def __call__(self, agent: Any) -> BaseNetwork:
        if isinstance(agent, BaseNetwork):
            return copy.deepcopy(agent)  # its trainer may go on changing it
        if not (hasattr(agent, "module") and hasattr(agent, "play")):
            raise InputError(
                f"{type(agent).__name__} is code, and only a network can be stored: a torch module "
                "that returns logits, a `training.torch_agent` or an `agents.Network`"
            )
        require_extra("train", "Storing a torch module", "onnxscript")
        from .tracing import Tracer

        if agent.module is not self._module:
            size, self._module = getattr(agent, "memory_size", 0), agent.module
            self._tracer = Tracer(agent.encoder, agent.module, agent.play, size, self._skips_forced)
        return self._tracer.network(agent.sample)


def _game_of(spec: AgentSpec) -> Game:
    if not isinstance(spec, WeightsSpec):
        raise InputError(f"{spec.label} is no run or weights file here, so name its game: --game")
    header, _ = read_weights(file := run_files.weight_files(spec.path)[0])
    with errors_in(file):
        return registry.named(header.get("game"), header.get("settings"))
