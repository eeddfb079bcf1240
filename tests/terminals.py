"""An 80x24 terminal at which a test sits: emulated in this process, or behind a real device."""

import io
import os
import re
import select
import subprocess
import sys
from typing import NamedTuple
from unittest import mock

import pyte
import pytest
from spellrace.cli.main import main

COLUMNS, ROWS = 80, 24
_PATIENCE = 120  # seconds without output, which may go to compiling
_PROMPT = re.compile("Enter|your choice")


class Moment(NamedTuple):
    """What a person who is asked something can see."""

    rows: list[str]
    prompt: str
    scrollback: list[str]

    @property
    def text(self):
        return "\n".join(self.rows)


def first_choices(moment):
    return "1" if "your choice" in moment.prompt else ""


class Glass(pyte.Screen):
    """It notes what wraps, and keeps what scrolls away."""

    def __init__(self):
        super().__init__(COLUMNS, ROWS)
        self.wrapped, self.scrollback, self.colours = [], [], set()

    def draw(self, text):
        if self.cursor.x + len(text) > COLUMNS:
            self.wrapped.append(self.row(self.cursor.y) + text)
        self.colours |= {self.cursor.attrs.fg, self.cursor.attrs.bg} - {"default"}
        super().draw(text)

    def index(self):
        if self.cursor.y == ROWS - 1:
            self.scrollback.append(self.row(0))
        super().index()

    def erase_in_display(self, how=0, *arguments, **keywords):
        if how == 3:
            self.scrollback = []
        else:
            super().erase_in_display(how, *arguments, **keywords)

    def row(self, number):
        line = self.buffer[number]
        return "".join(line[column].data for column in range(COLUMNS)).rstrip()

    def moment(self):
        rows = [self.row(number) for number in range(ROWS)]
        return Moment(rows, rows[self.cursor.y], list(self.scrollback))


class Sitting:
    """One command. `answer` is given each `Moment`, and returns what to type, or None to leave."""

    def __init__(self, answer=None):
        self.glass, self.moments, self.written, self._answer = Glass(), [], "", answer
        self._stream = pyte.Stream(self.glass)

    def emulated(self, *arguments, **environment):
        def ask(prompt, echo=True):
            screen.write(prompt)
            if (typed := self._asked()) is None:
                raise EOFError
            screen.write(typed * echo + "\n")
            return typed

        screen = _Device(self._show)
        with (
            mock.patch.dict(os.environ, _environment(environment), clear=True),
            mock.patch("sys.stdout", screen),
            mock.patch("sys.stdin", _Device(None)),
            mock.patch("builtins.input", ask),
            mock.patch("getpass.getpass", lambda prompt: ask(prompt, echo=False)),
            pytest.raises(SystemExit) as leaving,
        ):
            main([str(argument) for argument in arguments])
        assert leaving.value.code == 0
        return self

    def real(self, *arguments):
        termios = pytest.importorskip("termios")
        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
        code = "import os; os.login_tty(0); from spellrace.cli.main import main; main()"
        environment = _environment({"COLUMNS": "", "LINES": "", "PYTHONUTF8": "1"})
        command = [sys.executable, "-c", code, *map(str, arguments)]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        with subprocess.Popen(command, env=environment, **streams) as process:
            os.close(theirs)
            try:
                self._converse(ours)
                assert process.wait(_PATIENCE) == 0, self.glass.moment().text
            finally:
                process.kill()
                os.close(ours)
        return self

    def _converse(self, device):
        stream = pyte.ByteStream(self.glass)
        while select.select([device], [], [], _PATIENCE)[0]:
            try:
                written = os.read(device, 1 << 16)
            except OSError:  # Linux's word for a terminal that was left
                written = b""
            if not written:
                return
            stream.feed(written)
            if written.endswith(b": ") and _PROMPT.search(self.glass.moment().prompt):
                os.write(device, f"{self._asked()}\n".encode())
        pytest.fail(f"nothing more is shown after:\n{self.glass.moment().text}")

    def _show(self, text):
        self.written += text
        self._stream.feed(text.replace("\n", "\r\n"))

    def _asked(self):
        self.moments.append(self.glass.moment())
        return self._answer(self.moments[-1])


class _Device(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, show):
        self._show = show

    def write(self, text):
        self._show(text)
        return len(text)

    def isatty(self):
        return True


def _environment(changes):
    usual = {"TERM": "xterm-256color", "COLUMNS": str(COLUMNS), "LINES": str(ROWS), "NO_COLOR": ""}
    return {name: value for name, value in (os.environ | usual | changes).items() if value}
