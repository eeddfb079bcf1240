"""Storing a network from elsewhere, with the past that its owner declares."""

from pathlib import Path
from typing import Any

from ...agents.networks.base import BaseNetwork, chosen_encoder
from ...agents.networks.provenance import PARTNERS, STEPS, Effort, Provenance
from ...agents.networks.weights import onnx_agent, save_weights, weights_digest
from ...agents.specs import AgentsLike, parse_agents
from ...common.errors import InputError, whole_number
from ...common.files import PathLike, check_free, user_path
from ...envs.boards import Boards, BoardsLike
from ...envs.engine import registry
from ...evaluation.provenance import provenances_of


def import_onnx(
    graph: PathLike,
    game: registry.GameLike,
    out: PathLike,
    *,
    steps: int | None = None,
    others: AgentsLike | None = None,
    overwrite: bool = False,
    sample: bool = False,
    skips_forced: bool = False,
    boards: BoardsLike | None = None,
    encoder: bool | str | None = None,
    **settings: Any,
) -> BaseNetwork:
    """Turn an ONNX file from any framework into a weights file, as `agents.onnx_agent` reads it.

    Declare `steps` and `others`, or a benchmark gives it no standard score.

    Args:
        graph: The `.onnx` file.
        game: The game that it was trained on.
        out: The file to write, ending in `.safetensors` or `.onnx`.
        steps: All the decisions that it learned from, in all seats together.
        others: Every agent that it learned among, or `[]` for self-play alone.
        overwrite: Whether that file may be replaced.
        sample: Whether it draws its action. By default it plays the likeliest legal one.
        skips_forced: Set it if it has memory, and never saw moves that leave no choice.
        boards: Those that it learned on, if they were many.
        encoder: That whose features it reads, as `vec_env` takes it.
        **settings: Game settings to change.

    Raises:
        InputError: If the graph does not fit the game, or the file to write exists.

    Examples:
        >>> import onnx
        >>> _ = training.export("champion", "ours.onnx", "wizard_race")
        >>> (bare := onnx.load("ours.onnx")).ClearField("metadata_props")
        >>> onnx.save(bare, "mine.onnx")
        >>> training.import_onnx("mine.onnx", "wizard_race", "mine.safetensors", steps=0).sample
        False
    """
    game, source, out = registry.load(game, **settings), user_path(graph), user_path(out)
    many = None if boards is None else Boards(game, boards)
    encoder = chosen_encoder(game, encoder, many)
    network = onnx_agent(source, game, sample=sample, skips_forced=skips_forced, encoder=encoder)
    save_declared(network, source, out, overwrite, steps, others, many)
    return network


def save_declared(
    network: BaseNetwork,
    source: Path,
    out: Path,
    overwrite: bool,
    steps: int | None,
    others: AgentsLike | None,
    boards: Boards | None,
    counted: int = 0,
    rollout_steps: int = 0,
) -> None:
    """`counted` is how many steps its file itself knows of."""
    check_free(out, overwrite and not (out.exists() and out.samefile(source)))
    declared = counted if steps is None else whole_number("steps", steps, 0)
    if counted - declared >= max(rollout_steps, 1):  # more than a last rollout's rounding
        raise InputError(f"steps cannot be {steps:,}: the zip itself has counted {counted:,}")
    effort = Effort(max(declared, counted))
    record = Provenance().after(str(weights_digest(network)), effort, rollout_steps)
    for other in parse_agents([] if others is None else others):
        record = record.among(provenances_of(network.game, other, other.load(network.game)))
    record = record.lacking(*[STEPS] * (steps is None), *[PARTNERS] * (others is None))
    where = boards.plain() if boards else ()
    record = record.on_boards(network.game, where)
    origin = {"imported_from": source.name, "steps": steps, "provenance": record.to_dict()}
    save_weights(out, network, origin | ({"training": {"boards": where}} if where else {}))
