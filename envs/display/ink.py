"""What boards at a terminal share. All that a colour says, a symbol says too."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from ...common.showing import printable
from .scenes import Scene

# By figure. The shapes are those of the pictures, as far as every terminal font has them.
PAWNS = "●■◆▲★▼♠"
# Of 256 colours, these read well on black and on white.
PAWN_STYLES = tuple(f"bold color({number})" for number in (196, 33, 34, 135, 172, 37, 205))
AS_ASCII = str.maketrans(f"{PAWNS}♥·…", "@#$%&=^+.~")  # for an encoding that lacks them

_NAME_WIDTH = 22


def pawn(look: int) -> Text:
    return Text(PAWNS[look], PAWN_STYLES[look])


def pawns(scene: Scene, seats: Iterable[int]) -> Text:
    return Text().join(pawn(scene.cast.looks[seat]) for seat in seats)


def fitted(text: Text | str, width: int) -> Text:
    """Just this wide: padded, or cut short."""
    cell = Text(text) if isinstance(text, str) else text.copy()
    cell.truncate(width, overflow="ellipsis", pad=True)
    return cell


def short_name(name: str) -> str:
    return fitted(printable(name), _NAME_WIDTH).plain.rstrip().replace("…", "~")


def seat_labels(scene: Scene) -> list[Text]:
    """Each seat's pawn and name, all equally wide."""
    labels = [
        Text.assemble(pawn(look), " ", (printable(name), PAWN_STYLES[look]))
        for name, look in zip(*scene.cast, strict=True)
    ]
    width = min(max(label.cell_len for label in labels), _NAME_WIDTH)
    return [fitted(label, width) for label in labels]


def track(
    cells: Sequence[tuple[Text, Text]], cell_width: int, width: int, rows: int, foci: Sequence[int]
) -> list[Text]:
    """Cells of two lines each. Of a track that is too long, the rows that show most of `foci`."""
    needed = -(-len(cells) // max(width // cell_width, 1))
    per_row = -(-len(cells) // needed)
    wanted = dict.fromkeys([*(min(at, len(cells) - 1) // per_row for at in foci), *range(needed)])
    lines = []
    for row in sorted(list(wanted)[: max(rows // 2, 1)]):
        for half in zip(*cells[row * per_row : (row + 1) * per_row], strict=True):
            lines.append(Text().join(fitted(part, cell_width) for part in half))
    return lines
