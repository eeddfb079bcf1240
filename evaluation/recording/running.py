"""Recording agents' games."""

import contextlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...agents.answers import Answers, as_plain, counting_answers, in_sentences
from ...agents.specs import AgentsLike, parse_agents
from ...common import limits
from ...common.errors import InputError, require_extra
from ...common.files import PathLike, check_free, user_path
from ...common.progress import progress_bar
from ...common.showing import Part, Shown, TextTable
from ...envs.adapters.spaces import is_flat
from ...envs.engine import registry
from ...envs.engine.game import Game
from ...envs.engine.randomness import checked_seed
from ..matches import seated
from . import rows
from .npz import npz_writer

FORMAT, VERSION = "spellrace-trajectories", 1


@dataclass(frozen=True, repr=False)
class Recording(Shown):
    """What `record` wrote.

    Attributes:
        game: The game.
        labels: Each seat's agent.
        games: How many were played.
        seed: Their seed.
        decisions: How many rows they came to.
        path: The NPZ file, if one was written.
        minari: The id of the Minari data set, if one was.
        answers: For each label that has a `TextAgent` behind it, how often that named no move.

    Examples:
        >>> evaluation.record("alfea_mini", "greedy", games=10, out="few.npz").decisions
        52
    """

    game: Game
    labels: list[str]
    games: int
    seed: int
    decisions: int
    path: Path | None
    minari: str | None
    answers: dict[str, Answers] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """What `spellrace record --json` prints."""
        played = {"agents": self.labels, "games": self.games, "seed": self.seed}
        written = {"out": self.path and str(self.path), "minari": self.minari}
        counts = {"decisions": self.decisions, "answers": as_plain(self.answers)}
        return {**self.game.identity(), **played, **counts, **written}

    def _parts(self) -> list[Part]:
        title = f"{self.game.label}: {self.decisions:,} decisions of {self.games:,} games"
        places = [("NPZ file", self.path), ("Minari data set", self.minari)]
        written = [[kind, str(place)] for kind, place in places if place]
        return [TextTable(title, ["written as", "at"], written), *in_sentences(self.answers)]


def record(
    game: registry.GameLike,
    agents: AgentsLike,
    games: int = 1000,
    seed: int = 0,
    *,
    out: PathLike | None = None,
    minari: str | None = None,
    observation: str = "dict",
    overwrite: bool = False,
    progress: bool = True,
    **settings: Any,
) -> Recording:
    """Play one line-up as `match` does, and write every decision. Memory does not grow with games.

    Args:
        game: A name, a preset, a board file or a `Game`.
        agents: One agent for every seat, or one for each.
        games: How many to play: games 0, 1 and so on of the seed.
        seed: The same seed gives the same file.
        out: An NPZ file, with one row a decision in `games`, `seats`, `observations`, `masks`,
            `actions`, `rewards`, `terminated` and `truncated`.
        minari: An id such as `"alfea/polite-v0"`, for a data set in Minari's own folder. It has an
            episode for each seat of each game, and `recover_environment()` gives one seat's env.
        observation: For Minari, `"dict"`, or `"flat"` for the array alone, with `action_mask` in
            the infos.
        overwrite: Whether what is there may be replaced.
        progress: Whether to show a progress bar on a terminal.
        **settings: Game settings to change.

    Raises:
        InputError: If an argument is wrong, or something would be overwritten.
        AgentError: If an agent raises or answers illegally. Nothing is written then.
        MissingExtraError: For `minari`, without that extra.

    Examples:
        >>> _ = evaluation.record("spellbook", ["greedy", "random"], games=5, out="games.npz")
        >>> np.load("games.npz")["observations"].shape[1]
        60
    """
    game = registry.load(game, **settings)
    games, seed = limits.GAMES.check("games", games), checked_seed(seed)
    flat = is_flat(observation)
    if out is None and minari is None:
        raise InputError("say where the games go: --out FILE.npz, --minari ID, or both")
    path = None if out is None else _free_file(user_path(out), overwrite)
    named = parse_agents(agents)
    line_up, decisions = seated(game, named), 0
    labels = [label for label, _ in line_up]
    header = header_of(game, labels, games, seed)
    with contextlib.ExitStack() as open_ones:
        writers = []
        if minari is not None:
            require_extra("minari", "Writing a Minari data set", "minari", "h5py")
            from .minari_sets import minari_writer

            writer = minari_writer(minari, game, header, overwrite, named, flat)
            writers.append(open_ones.enter_context(writer))
        if path is not None:
            writers.append(open_ones.enter_context(npz_writer(path, header)))
        with progress_bar("recording", games, progress) as report, counting_answers() as answers:
            for unit in rows.units(game, line_up, seed, games):
                for write in writers:
                    write(unit)
                decisions += len(unit.rows.games)
                report(unit.numbers.stop)
        if answers:
            header["answers"] = as_plain(answers)  # the writers store it as they close
    return Recording(game, labels, games, seed, decisions, path, minari, answers)


def header_of(game: Game, labels: list[str], games: int, seed: int | None) -> dict[str, Any]:
    header = {"format": FORMAT, "version": VERSION, **game.identity(), "agents": labels}
    return header | {"observation_version": game.version, "games": games, "seed": seed}


def _free_file(path: Path, overwrite: bool) -> Path:
    if path.suffix.lower() != ".npz":
        raise InputError(
            f"{path}: the file must end in .npz. For a Minari data set, use --minari ID"
        )
    check_free(path, overwrite)
    return path
