"""The words and pictures of a game that registers none. A game's own take their place by name."""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ...common import limits
from ...common.arrays import Array
from ..engine.game import Game
from ..engine.layout import Field
from ..engine.state import State
from ..traits.registration import Piece
from .panels import Card, Icon, Outlook, Panel, Token, pawn_of
from .scenes import Beat, Cast, Scene, View

NOUN = "Player"  # followed by the seat, it names whoever has no name
FIGURES = tuple(f"Seat {seat}" for seat in range(limits.SEATS.most))  # dealt to people at a table

_TEXT_WIDTH, _DRAWN_LINES = 78, 21


class _Observed(View):
    """A view that is an observation, field by field."""


def tell(game: Game, beat: Beat) -> Iterator[str]:
    """The sentences that one move adds to the story."""
    if beat.kind == "chance":
        names = getattr(game, "outcome_names", ())
        outcome = names[beat.move] if beat.move < len(names) else f"outcome {beat.move}"
        yield f"Chance gives {'something hidden' if beat.seen is None else outcome}."
    else:
        actions = enumerate(beat.seen) if beat.seat is None else [(beat.seat, beat.seen)]
        for seat, action in actions:
            chosen = "in secret" if action is None else game.action_names[action]
            yield f"{beat.names[seat]} chooses {chosen}."
    if beat.returns is not None:
        won = game.scoring.wins(beat.returns)
        winners = [name for name, wins in zip(beat.names, won, strict=True) if wins]
        verb = "win" if len(winners) > 1 else "wins"
        yield f"The game is over. {' and '.join(winners) or 'Nobody'} {verb}."


def highlight(game: Game, beat: Beat, last: View | None) -> View | None:
    """What has just happened and should stay in sight, as `Scene.highlight`."""
    return None


def interlude(game: Game, beat: Beat) -> View | None:
    """How the view differed at a moment that the rules passed through, such as a round's end."""
    return None


def roller(view: View) -> tuple[int, str] | None:
    """The seat that throws the next die by hand, and a verb for what it does with it."""
    return None


def usual_action(game: Game, view: View) -> int | None:
    """What Enter stands for, where there are other choices too."""
    return None


def is_routine(view: View) -> bool:
    """Whether the next move is told but is not worth a caption or a frame, as in a deal."""
    return False


def seen_by(state: State, viewer: int | None) -> View:
    """What a seat, or an onlooker (-1), may be shown. With secrets, only its observation is."""
    if viewer is None or state.game.open_hands:
        return state.view()
    if viewer < 0:
        return {}
    seen = state.observation(viewer).astype(float).round(3)
    return _Observed({name: seen[where].tolist() for name, where in state.game.layout.items()})


def briefing(game: Game, observation: Array, legal: list[int]) -> tuple[list[str], list[str]]:
    """For a language model: lines that say what is observed, and a remark on each legal action."""
    lines = [
        field.name
        + f" ({field.meaning})" * bool(field.meaning)
        + f": {_in_words(field, observation[game.layout[field.name]].tolist())}"
        for field in game.layout.fields
    ]
    return lines, [""] * len(legal)


def _in_words(field: Field, values: Iterable[float]) -> str:
    """Flags are told by their names, or else by their places."""
    numbers = [f"{value:.{4 if abs(value) < 1000 else 7}g}" for value in values]
    are_flags = field.size > 2 and field.high == 1 and set(numbers) <= {"0", "1"}
    if not (field.names or are_flags):
        return ", ".join(numbers)
    names = field.names or [f"position {place}" for place in range(field.size)]
    named = zip(names, numbers, strict=True)
    present = (str(name) if one == "1" else f"{name} {one}" for name, one in named if one != "0")
    return ", ".join(present) or "none"


def explain_action(game: Game, view: View, names: list[str], seat: int, action: int) -> str:
    """A choice, as `spellrace play` offers it."""
    return game.action_names[action]


def moment(game: Game, view: View, seat: int) -> str:
    """When and where a seat is choosing, in a few words for a review."""
    return ""


def ask_who_starts(game: Game, ask_seats: Callable[[str, bool], list[int]]) -> Game:
    """The game that people will play. `ask_seats(question, several)` gives their answer."""
    return game


def describe(game: Game, scene: Scene) -> str:
    view = scene.view
    if isinstance(view, _Observed):
        view = {field.name: _in_words(field, view[field.name]) for field in game.layout.fields}
    elif isinstance(view.get("seat"), int) and 0 <= view["seat"] < game.num_players:
        view = {"turn of": scene.cast.names[view["seat"]]} | view
        del view["seat"]
    lines = (f"{name.replace('_', ' ')}: {value}" for name, value in view.items())
    return "\n".join(textwrap.fill(line, _TEXT_WIDTH, subsequent_indent="  ") for line in lines)


def draw(game: Game, scene: Scene) -> Any:
    """The game's text, as an image."""
    from .canvas import BOARD_BOX, WHITE, Canvas

    canvas, (left, top, *_) = Canvas(), BOARD_BOX
    canvas.box(BOARD_BOX, WHITE)
    canvas.headings(game.label, scene.lines)
    text = game.registration.part("text", describe)(game, scene)
    for row, line in enumerate(text.splitlines()[:_DRAWN_LINES]):
        canvas.text((left + 16, top + 22 * (row + 1)), line, 16)
    return canvas.finished()


def screen(game: Game, scene: Scene, width: int, rows: int) -> list[Any]:
    """The board for `spellrace play`, as lines of `str` or Rich `Text` that keep to this size."""
    return str(game.registration.part("text", describe)(game, scene)).splitlines()


def rules(game: Game) -> list[str]:
    """The rules at this game's settings, as paragraphs. Its class's docstring is among them."""
    settings = ", ".join(f"{name} {value}" for name, value in game.settings.plain().items())
    actions = f"The choices are: {', '.join(game.action_names)}."
    kinds = (kind for kind in type(game).__mro__ if kind not in Game.__mro__)
    own = (kind for kind in kinds if not kind.__module__.startswith("spellrace."))
    docstring = inspect.cleandoc(next((one.__doc__ for one in own if one.__doc__), "")).split(
        "\n\n"
    )
    told = [game.summary or game.label, *(" ".join(part.split()) for part in docstring if part)]
    return [*told, actions, f"Its settings: {settings}."]


def draw_course(canvas: Any, game: Game, box: tuple[float, ...]) -> Any:
    """The browser's empty board, and its `Winding`. With None the page shows the game's text."""
    return None


def icons(game: Game) -> dict[str, Icon]:
    """Those that the page's tokens and cards name, beside the pawns."""
    return {}


def legend(game: Game) -> list[Token]:
    return []


def panel(game: Game, scene: Scene, beat: Beat | None, last: Panel | None) -> Panel:
    """What the page shows after a move. Of the `beat`, it may use only what all have seen."""
    cards = [Card(pawn_of(seat), name) for seat, name in enumerate(scene.cast.names)]
    return Panel(game.label, cards, {}, {})


def outlook(game: Game, view: View, seat: int, action: int) -> Outlook:
    return Outlook()


def tips(game: Game, view: View, seat: int) -> list[str]:
    """What a newcomer who is to act now should know. She is shown the first that is new to her."""
    return [game.summary] if game.summary else []


def pieces(game: Game) -> list[Piece]:
    """What `balance` takes out of the board, one at a time."""
    return []


def meetings(game: Game, piece: Piece, records: Array) -> tuple[Array, Array, Array]:
    """Which of these records of choices could lead to the piece, and two records for each of those.

    In the first the record's `seat` meets the piece, and in the second it does not.
    """
    return np.zeros(0, int), records[:0], records[:0]


def draw_board(game: Game, notes: Mapping[int | str, str], caption: str) -> Any:
    """The board with nobody on it, as an image. `notes` are by each piece's `place`."""
    cast, state = Cast.numbered(NOUN, game.num_players), game.new_state()
    scene = Scene(state.view(), cast, textwrap.wrap(caption, _TEXT_WIDTH), None)
    return game.registration.part("drawing", draw)(game, scene)
