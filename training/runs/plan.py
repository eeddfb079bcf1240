"""All that one run needs, checked before anything is written, in a form that can travel."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ...agents.networks.provenance import Provenance
from ...agents.rewards import Reward
from ...agents.single_seat.cast import check_own_seats
from ...agents.specs import AgentsLike, Entrant, carried, entrant, entrants, load
from ...common.errors import InputError
from ...common.files import PathLike
from ...envs.boards import Boards
from ...envs.engine import registry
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
    split_settings,
    tuned_settings,
)

_LAYERS = ("hidden", "activation", "memory")


class Plan(NamedTuple):
    game: Game
    settings: TrainSettings
    folder: RunFolder
    code: OwnCode  # loaded
    resume: bool
    others: tuple[Entrant, ...] = ()
    start: Entrant | None = None  # what `start_from` names, carried
    inherited: Provenance | None = None  # from that


def make_plan(
    game: registry.GameLike,
    out: PathLike,
    others: AgentsLike | None,
    code: OwnCode,
    config: PathLike | None,
    resume: bool,
    changes: Mapping[str, Any],
) -> Plan:
    (game, changes), folder = split_settings(game, changes), RunFolder(out)
    given = {**(read_config(config) if config is not None else {}), **changes, **code.names()}
    if given.get("boards") is None:
        given.pop("boards", None)
    elif given["boards"] not in ((), []):  # as a run on one board stores them
        given["boards"] = Boards(game, given["boards"]).plain()
    named = None if others is None else entrants(others)
    if named:
        given["others"] = [_as_text(other) for other in named]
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
        start = carried(entrant(settings.start_from), game)
        inherited = provenance_of(game, start.source, network := load(start, game))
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
    code, named = code.loaded(settings.model, settings.loss), named or entrants(settings.others)
    return Plan(game, settings, folder, code, resume, tuple(named), start, inherited)


def _as_text(other: Entrant) -> str:
    """How the run's files name an agent. An object has only its label, so must be given again."""
    if not isinstance(other.source, str):
        return f"<{other.label}>"
    return other.source if other.label == other.source else f"{other.label}={other.source}"
