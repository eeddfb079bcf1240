"""`balance`: a board or a sweep of boards, measured and written up."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...agents.answers import as_plain, by_label
from ...agents.solving import is_small, quick_solution
from ...agents.specs import AgentLike, AgentSpec, parse_agent
from ...common import limits
from ...common.errors import InputError, differences
from ...common.files import PathLike, user_path, with_version
from ...common.progress import Report
from ...common.showing import Part, Shown, as_html
from ...envs.display.narrator import Words
from ...envs.engine import registry
from ...envs.engine.game import Game
from ...envs.engine.randomness import checked_seed
from ...envs.traits.registration import Piece
from ..reports import balance_page, balance_tables
from ..reports.balance_page import FOLDER
from ..statistics import Estimate
from ..strongest import strongest_on
from ..workforce import Workforce
from .figures import board_figures, worth_figures
from .measuring import Deals, Trial, measure
from .sweeps import Board, boards_of, in_words


@dataclass(frozen=True, repr=False)
class Balance(Shown):
    """What `balance` returns.

    Attributes:
        game: The board, or the one that a sweep varies.
        summary: Every figure, as in `balance.json`.
        folder: Where the report is, if one was written.

    Examples:
        >>> result = evaluation.balance("alfea", "polite", games=2000, vary={"fountain": [18, 19]})
        >>> [round(seats[0].value, 1) for seats in result.wins]
        [0.8, 0.3]
    """

    game: Game
    summary: dict[str, Any]
    folder: Path | None = None

    @property
    def boards(self) -> list[dict[str, Any]]:
        """Each board's `settings` and figures, in order."""
        return list(self.summary["boards"])

    @property
    def wins(self) -> list[list[Estimate]]:
        """For each board, each seat's share of games won."""
        return [[Estimate(**seat) for seat in board["wins"]] for board in self.boards]

    def to_dict(self) -> dict[str, Any]:
        """What `spellrace balance --json` prints."""
        return self.summary

    def _parts(self) -> list[Part]:
        parts = balance_tables.parts(self.game, self.summary)
        if self.folder is not None:
            parts.append(f"The report is {self.folder / balance_page.REPORT}.")
        return parts

    def _repr_html_(self) -> str:
        return as_html([balance_page.picture(self.game, self.summary), *self._parts()])


def balance(
    game: registry.GameLike,
    agent: AgentLike = None,
    games: int = 10_000,
    seed: int = 0,
    *,
    vary: Mapping[str, Iterable[Any] | str] | None = None,
    strong: AgentLike = None,
    worths: bool | None = None,
    exact: bool | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    workers: int = 1,
    progress: bool = True,
    **settings: Any,
) -> Balance:
    """Measure a board: each seat's chances, the length, the part of skill and each piece's worth.

    Args:
        game: A name, a preset, a board file or a `Game`.
        agent: Who plays in every seat. By default `optimal` if every board is solved in a moment,
            else a generalist if it beats the bots, and else the strongest bot. With `optimal`,
            worths come from the solution.
        games: How many to play for each figure. All boards get the same deals.
        seed: The same seed gives the same result.
        vary: One or two settings, each with its values, or with text such as `"17..20"`.
        strong: The agent whose lead over `random` measures skill. Its default is that of `agent`.
        worths: Whether to take out each event and card in turn. By default only with no `vary`.
        exact: Whether to work chances out exactly too. By default wherever that is quick.
        out: A folder for the report, its picture, and the figures as JSON and CSV.
        overwrite: Whether to replace a balance there of other boards, agents, games or seed.
        workers: How many processes share the boards.
        progress: Whether to show a progress bar on a terminal.
        **settings: Game settings to change.

    Raises:
        InputError: If a board is not allowed, an agent cannot play it, or `out` is taken.
        NoExactAnswerError: With `exact=True`, if there is none.

    Examples:
        >>> result = evaluation.balance("wizard_race", games=100, worths=False)
        >>> round(result.boards[0]["exact_wins"][0], 4)
        0.5278
    """
    games, seed = limits.BOARD_GAMES.check("games", games), checked_seed(seed)
    workforce = Workforce(workers, False, progress)
    game = registry.load(game, **settings)
    boards, folder = boards_of(game, vary or {}), None if out is None else user_path(out)
    usual = _usual_agent(boards) if agent is None or strong is None else None
    players = [parse_agent(usual if one is None else one) for one in (agent, strong)]
    take_out = not vary if worths is None else worths
    pieces: list[list[Piece]] = [
        Words(one.game, "design").pieces(one.game) if take_out else [] for one in boards
    ]
    plans = [
        _trials(board, own, players, (games, seed), exact)
        for board, own in zip(boards, pieces, strict=True)
    ]
    summary = {"format": FOLDER.format, "version": FOLDER.version, **game.identity()}
    summary |= with_version({"agent": players[0].label, "games": games, "seed": seed})
    with FOLDER.claimed(folder) if folder else contextlib.nullcontext() as stored:
        if stored and not overwrite:
            planned = [
                {"settings": one.game.settings.plain(), "skill": {"agent": players[1].label}}
                | {"worths": own}
                for one, own in zip(boards, pieces, strict=True)
            ]
            for change in differences(_asked(stored), _asked(summary | {"boards": planned})):
                raise InputError(
                    f"{folder} holds another balance: {change}. {FOLDER.cure}, or pass --overwrite"
                )
        summary["boards"] = _rows(boards, plans, workforce)
        if folder:
            balance_page.write_all(folder, game, summary)
    return Balance(game, summary, folder)


def _asked(summary: dict[str, Any]) -> dict[str, Any]:
    """What a balance was asked to measure, without its figures."""
    rows = summary.get("boards", [])
    return {name: summary.get(name) for name in ("game", "agent", "games", "seed")} | {
        "the boards": [row["settings"] for row in rows],
        "the strong agent": sorted({row["skill"]["agent"] for row in rows}),
        "the number of worths": sum(len(row["worths"]) for row in rows),
    }


def _rows(
    boards: list[Board], plans: list[list[Trial | None]], workforce: Workforce
) -> list[dict[str, Any]]:
    trials, rows = [trial for plan in plans for trial in plan if trial is not None], []
    with (
        workforce.bar(f"playing {len(trials)} boards", len(trials)) as report,
        workforce.run(_measure, enumerate(trials)) as finished,
    ):
        results = _in_order(finished, report)
        for board, (first, *variants) in zip(boards, plans, strict=True):
            assert first is not None and first.strong is not None
            whole = next(results)
            row = {"varied": board.labels, **board_figures(board.game, whole, first.strong.label)}
            lacking = [trial and next(results) for trial in variants]
            row["worths"] = [
                {"piece": piece.name, "place": piece.place}
                | worth_figures(board.game, gains, whole, without)
                for piece, gains, without in zip(first.pieces, whole.gains, lacking, strict=True)
            ]
            if answers := by_label(one.answers for one in (whole, *lacking) if one):
                row["answers"] = as_plain(answers)
            rows.append(row)
    return rows


def _usual_agent(boards: list[Board]) -> str:
    """One for all boards, as another agent would move the figures more than most settings do."""
    games = [board.game for board in boards]
    solved = all(map(is_small, games)) and all(map(quick_solution, games))
    return "optimal" if solved else strongest_on(games)


def _trials(
    board: Board,
    pieces: list[Piece],
    players: list[AgentSpec],
    size: tuple[int, int],
    exact: bool | None,
) -> list[Trial | None]:
    """The whole board's, and one without each piece; None if the rules allow no such board."""
    game = board.game
    try:
        # A network is carried to the boards without a piece. A bot is made anew for each.
        agent, strong = (one.holding(one.load(game)) for one in players)
    except InputError as error:
        where = f"the board with {in_words(board.labels)}: " * bool(board.labels)
        raise type(error)(f"{where}{error}") from None
    exact = False if exact is None and not is_small(game) else exact
    trials: list[Trial | None] = [Trial(game, agent, *size, exact, strong, pieces)]
    for piece in pieces:
        try:
            trials.append(Trial(registry.load(game, **piece.without), agent, *size, exact))
        except InputError:
            trials.append(None)
    return trials


def _measure(numbered: tuple[int, Trial]) -> Deals:
    return measure(numbered[1])


def _in_order(finished: Iterable[tuple[Any, Deals]], report: Report) -> Iterator[Deals]:
    waiting, given = {}, 0
    for done, ((number, _), deals) in enumerate(finished, 1):
        waiting[number] = deals
        report(done)
        while given in waiting:
            yield waiting.pop(given)
            given += 1
