"""All that one run needs, checked before anything is written, in a form that can travel."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...agents.networks.provenance import Provenance
from ...agents.rewards import Reward
from ...agents.single_seat.cast import check_own_seats
from ...agents.specs import AgentSpec, parse_agent, parse_agents
from ...common.errors import InputError
from ...common.files import PathLike
from ...envs.boards import Boards
from ...envs.engine.game import Game
from ...evaluation.provenance import provenance_of
from .folder import RunFolder
from .own_code import OwnCode
from .settings import (
    TrainSettings,
    algorithm_of,
    check_all_apply,
    check_room,
    read_config,
    shape_of,
    tuned_settings,
)

_LAYERS = ("hidden", "activation", "memory")


class Plan(NamedTuple):
    game: Game
    settings: TrainSettings
    folder: RunFolder
    code: OwnCode  # loaded
    resume: bool
    others: tuple[AgentSpec, ...] = ()
    start: AgentSpec | None = None  # what `start_from` names, holding its network
    inherited: Provenance | None = None  # from that
    generated_by: tuple[Any, ...] = ()  # of a population's member: what shapes it beside `settings`


def make_plan(
    game: Game,
    out: PathLike,
    others: Sequence[AgentSpec],
    code: OwnCode,
    config: PathLike | None,
    resume: bool,
    changes: Mapping[str, Any],
) -> Plan:
    folder = RunFolder(out)
    given = {**(read_config(config) if config is not None else {}), **changes, **code.names()}
    if given.get("boards") is None:
        given.pop("boards", None)
    elif given["boards"] not in ((), []):  # as a run on one board stores them
        given["boards"] = Boards(game, given["boards"]).plain()
    if others:
        given["others"] = [*map(_as_text, others)]
    # With nothing to resume, --resume starts the run: a kill may have come before its first file.
    resume = resume and folder.description.exists()
    if resume:
        stored = folder.stored_settings(game)
        settings = TrainSettings.checked({**stored, **given})
        folder.refuse_changes(stored, settings)
    else:
        folder.check_free()
        settings = tuned_settings(game, given)
        check_all_apply(game, settings, given)
    if settings.model and (layers := [name for name in _LAYERS if name in given]):
        raise InputError(f"{layers[0]} shapes our own network, and the model has its own layers")
    start = inherited = None
    if settings.start_from and not folder.checkpoint.exists():
        start = parse_agent(settings.start_from)
        start = start.holding(network := start.load(game))
        inherited = provenance_of(game, start, network)
        if not (resume or settings.model):
            shape = shape_of(network) or {}
            if shape.get("encoder") and shape["encoder"] == game.encoder.name:
                shape["encoder"] = True
            critic = getattr(network, "critic", [])[:-1]
            if shape and critic and algorithm_of(settings).takes_over_critic:
                shape["critic"] = tuple(len(layer.bias) for layer in critic)
            settings = tuned_settings(game, shape | given)
    check_room(game, settings)
    check_own_seats(game, settings.own_seats)
    if settings.mode == "self" and settings.own_seats != (1,):
        raise InputError("own_seats needs `others` or `population` for the rest of the seats")
    Reward(game, settings.shaping, likes=settings.likes).check()
    code, others = (
        code.loaded(settings.model, settings.loss),
        others or parse_agents(settings.others),
    )
    return Plan(game, settings, folder, code, resume, tuple(others), start, inherited)


def _as_text(other: AgentSpec) -> str:
    """How the run's files name an agent. An object has only its label, so must be given again."""
    if not other.text:
        return f"<{other.label}>"
    return other.text if other.label == other.text else f"{other.label}={other.text}"
