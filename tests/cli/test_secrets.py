"""Two people at one terminal: what the screen shows while both are looking."""

import io
import re
from unittest import mock

import pytest
from spellrace.cli.main import main

COLOURS = "red|orange|yellow|green|blue|violet"
PRIVATE = re.compile(r"look away: .*?\x1b\[2J", re.DOTALL)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shared_screen(seed, answers=10_000):
    screen, left = Terminal(), iter(range(answers))

    def answer(prompt):
        screen.write(prompt)
        if next(left, None) is None:
            raise EOFError
        return "1"

    with (
        mock.patch("sys.stdout", screen),
        mock.patch("sys.stdin", Terminal()),
        mock.patch("builtins.input", answer),
        mock.patch("getpass.getpass", answer),
        pytest.raises(SystemExit),
    ):
        main(["play", "alfea", "Ann=human", "Bo=human", f"--seed={seed}"])
    return PRIVATE.sub("\n", screen.getvalue())


def test_no_chip_is_named_in_public_before_it_is_shown():
    for seed in range(40):
        public = shared_screen(seed)
        assert " win" in public
        assert not re.search(rf"(Enter to|holds|\d\)|draws) ({COLOURS})", public), seed


def test_a_hand_is_cleared_away_when_its_owner_leaves():
    assert not re.search(rf"holds ({COLOURS})", shared_screen(0, answers=1))
