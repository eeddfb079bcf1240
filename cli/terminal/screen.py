"""The screen of a game: its board, the latest of its story, and the choices."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence

from rich.console import Console
from rich.text import Text

from ...common.showing import printable
from ...envs.display import ink
from ...envs.display.scenes import paragraphs
from . import asking
from .output import say

Board = Callable[[int, int], Sequence[Text | str]]  # its lines, for a width and a number of rows

_HOME, _CLEAR_LINE, _CLEAR_BELOW = "\033[H", "\033[K", "\033[J"
_WIPE = "\033[2J\033[3J\033[H"  # the scrollback too
_USUAL_SIZE, _SMALLEST, _WIDEST = (80, 24), (40, 16), 100
_ANY_HEIGHT, _FEWEST_STORY_ROWS, _MOST_CHOICE_ROWS = 200, 3, 9
_HELP = " ? for help "
FIGURE_GAP = " = "  # between a choice and its chance


class Screen:
    """With people at a terminal it is `live`, and every frame fits. Otherwise all just scrolls."""

    def __init__(self, for_people: bool) -> None:
        on_terminal = sys.stdout.isatty()
        self.live = for_people and on_terminal and sys.stdin.isatty()
        device = Console(force_terminal=on_terminal)
        self._classic_windows = device.legacy_windows  # it prints an escape code as it is
        self._takes_escapes = not (device.is_dumb_terminal or device.legacy_windows)
        coloured = on_terminal and self._takes_escapes and not os.environ.get("NO_COLOR")
        self._console = Console(force_terminal=coloured, color_system="auto" if coloured else None)
        self._in_place, self._drawn = self.live and coloured, False
        self._story: list[str] = []
        self._read = 0  # how many of its sentences have been answered
        try:
            ink.PAWNS.encode(sys.stdout.encoding or "utf-8")
            self._letters = {}
        except UnicodeEncodeError:
            self._letters = ink.AS_ASCII

    @property
    def _size(self) -> tuple[int, int]:
        """Less the last column, where some terminals wrap, and two rows for the prompt."""
        columns, rows = shutil.get_terminal_size() if sys.stdout.isatty() else _USUAL_SIZE
        width, height = min(max(columns, _SMALLEST[0]), _WIDEST) - 1, max(rows, _SMALLEST[1]) - 2
        return width, height if self.live else _ANY_HEIGHT

    def tell(self, sentences: Sequence[str]) -> None:
        if self.live:
            self._story += map(printable, sentences)
        else:
            say(*sentences)

    def mark_read(self) -> None:
        self._read = len(self._story)

    def show(self, board: Board, choices: Sequence[str] = (), note: str = "") -> None:
        """Draw a frame. Where the news does not fit in it, the first of it comes before."""
        width, height = self._size
        foot = self._listed(choices) + self._wrapped(note, "bold")
        if not self.live:
            self.write(["", *board(width, height), "", *foot])
            return
        lines = board(width, height - len(foot) - _FEWEST_STORY_ROWS - 1)
        rule = Text(_HELP.rjust(width - 2, "-") + "--", "dim")
        top = [*lines[: height - len(foot) - 2], rule]
        room = height - len(top) - len(foot)
        while len(self._run_together(self._story[self._read :])) > room:
            self._show_first_news(top, room + len(foot))
        self._frame([*top, *self._story_rows(room), *foot])

    def remark(self, board: Board, choices: Sequence[str], note: str, relist: bool) -> None:
        """`show` again, with a note. Where all scrolls, only what is new is written."""
        if self.live:
            self.show(board, choices, note)
        else:
            self.write(self._listed(choices if relist else ()) + self._wrapped(note))
            sys.stdout.flush()

    def page(self, paragraphs: Sequence[str]) -> None:
        """Text to read, a screenful at a time."""
        blocks, (_, height) = [[*self._wrapped(one), Text()] for one in paragraphs], self._size
        if not self.live:
            self.write([line for block in blocks for line in block])
        while self.live and blocks:
            lines = blocks.pop(0)
            while blocks and len(lines) + len(blocks[0]) <= height:
                lines += blocks.pop(0)
            self._frame(lines)
            asking.read("Press Enter for more: " if blocks else "Press Enter to go back: ")

    def wipe(self) -> None:
        """Leave no trace of a secret."""
        if not sys.stdout.isatty():
            return
        if self._classic_windows:
            sys.stdout.flush()
            os.system("cls")  # the scrollback too
        else:
            scroll_away = "\n" * shutil.get_terminal_size().lines  # all that a dumb terminal can do
            print(_WIPE if self._takes_escapes else scroll_away, end="", flush=True)

    def write(self, lines: Sequence[Text | str]) -> None:
        for line in lines:
            print(self._rendered(line))

    def _show_first_news(self, top: Sequence[Text | str], room: int) -> None:
        news, count = self._story[self._read :], 1
        while count < len(news) and len(self._run_together(news[: count + 1])) <= room:
            count += 1
        self._frame([*top, *self._run_together(news[:count])[:room]])
        asking.read("Press Enter for more: ")
        self._read += count

    def _frame(self, lines: Sequence[Text | str]) -> None:
        if not self._in_place:
            self.write(["", *lines])
            return
        # The first frame scrolls away what was there, so that it is not drawn over.
        room = "" if self._drawn else "\n" * shutil.get_terminal_size().lines
        drawn = "".join(f"{self._rendered(line)}{_CLEAR_LINE}\n" for line in lines)
        print(room + _HOME + drawn + _CLEAR_BELOW, end="", flush=True)
        self._drawn = True

    def _rendered(self, line: Text | str) -> str:
        text = Text(printable(line)) if isinstance(line, str) else line.copy()
        text.rstrip()
        text.truncate(self._size[0], overflow="ellipsis")
        with self._console.capture() as captured:
            self._console.print(text, end="", soft_wrap=True)
        return captured.get().translate(self._letters)

    def _story_rows(self, room: int) -> list[Text]:
        """The news, a sentence a row if there is room, and above it the last of what was read."""
        old, news = self._story[: self._read], self._story[self._read :]
        rows = [row for sentence in news for row in self._wrapped(sentence)]
        rows = rows if len(rows) <= room else self._run_together(news)
        earlier = [row for sentence in old[-room:] for row in self._wrapped(sentence, "dim")]
        rows = (earlier + rows)[-room:]
        return rows + [Text()] * (room - len(rows))

    def _run_together(self, sentences: Sequence[str]) -> list[Text]:
        return self._wrapped("\n".join("  ".join(one) for one in paragraphs(sentences)))

    def _wrapped(self, words: str, style: str = "") -> list[Text]:
        lines = (Text(printable(line), style) for line in words.splitlines())
        return [row for line in lines for row in line.wrap(self._console, self._size[0])]

    def _listed(self, choices: Sequence[str]) -> list[Text]:
        """Numbered, in as many columns as fit. So many that they have no room are cut short."""
        cells = [Text(f"{at:>2}) {printable(one)}") for at, one in enumerate(choices, start=1)]
        if not cells:
            return []
        width, height = self._size
        widest = max(cell.cell_len for cell in cells) + 2
        most_rows = min(_MOST_CHOICE_ROWS, height // 2) if self.live else len(cells)
        columns = max((width + 2) // widest, -(-len(cells) // most_rows))
        pitch = min(widest, (width + 2) // columns)
        return [
            Text("  ").join(_shortened(cell, pitch - 2) for cell in cells[first : first + columns])
            for first in range(0, len(cells), columns)
        ]


def _shortened(choice: Text, width: int) -> Text:
    """The middle goes, as a hint's figure is at the end."""
    start, gap, figure = choice.plain.rpartition(FIGURE_GAP)
    if choice.cell_len <= width or not gap:
        return ink.fitted(choice, width)
    return ink.fitted(start, width - len(gap + figure)) + gap + figure
