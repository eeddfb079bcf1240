"""Two people at one terminal: what is on the screen and in its scrollback while both look."""

import re

import pytest
from terminals import Sitting, first_choices

COLOURS = "red|orange|yellow|green|blue|violet"
CARDS = "Tailwind|Gust|Entangle|Foresight|Ward"
SECRET = re.compile(rf"(Enter to|holds|\d\)|draws|choose) (cast )?({COLOURS}|{CARDS})")
HAND = re.compile(rf"\((\w+)\).*holds ({COLOURS}|{CARDS})")
SHORT = {"alfea": ["--set=rounds=2"], "spellbook": ["--set=tiles=30", "--set=events=scaled"]}


def leaks(sitting):
    """Also checks that the secrets were shown at all, each to its owner."""
    found, alone = [], 0
    for before, now in zip(sitting.moments, [*sitting.moments[1:], None], strict=True):
        now = now or sitting.glass.moment()
        seen = "\n".join(now.scrollback + now.rows)
        if looking := re.search(r"\((\w+)\), press Enter when the others look away", before.prompt):
            owners = {owner for owner, _ in HAND.findall(seen)}
            found += sorted(owners - {looking[1]})
            alone += looking[1] in owners
        else:
            found += SECRET.findall(seen)
    assert alone
    return found


@pytest.mark.parametrize("game", SHORT)
@pytest.mark.parametrize(("seeds", "no_colour"), [(range(4), ""), (range(4, 6), "1")])
def test_no_chip_or_card_is_named_in_public_before_it_is_shown(game, seeds, no_colour):
    for seed in seeds:
        command = "play", game, "Ann", "Bo", f"--seed={seed}", "--no-review", *SHORT[game]
        sitting = Sitting(first_choices).emulated(*command, NO_COLOR=no_colour)
        assert " win" in sitting.glass.moment().text
        assert not leaks(sitting), seed


@pytest.mark.parametrize("game", SHORT)
def test_nothing_leaks_or_wraps_at_a_real_terminal(game):
    sitting = Sitting(first_choices).real("play", game, "Ann", "Bo", "--seed=7", "--no-review")
    assert " win" in sitting.glass.moment().text
    assert not leaks(sitting)
    assert not sitting.glass.wrapped


def test_a_hand_is_cleared_away_when_its_owner_leaves():
    def leave(moment):
        return None if "your choice" in moment.prompt else ""

    assert not leaks(Sitting(leave).emulated("play", "alfea", "Ann", "Bo"))


def test_the_classic_windows_console_gets_no_escape_codes_and_is_wiped(monkeypatch):
    def cls(command):
        assert command == "cls"
        sitting.glass.reset()
        sitting.glass.scrollback = []

    sitting = Sitting(first_choices)
    monkeypatch.setattr("rich.console.detect_legacy_windows", lambda: True)
    monkeypatch.setattr("os.system", cls)
    sitting.emulated("play", "alfea", "Ann", "Bo", "--seed=1", "--no-review", "--set=rounds=1")
    assert "\x1b" not in sitting.written
    assert not leaks(sitting)


def test_a_dumb_terminal_gets_no_escape_codes_and_its_secrets_scroll_away():
    command = "play", "alfea", "Ann", "Bo", "--seed=1", "--no-review", "--set=rounds=1"
    sitting = Sitting(first_choices).emulated(*command, TERM="dumb")
    public = [moment.text for moment in sitting.moments if "look away" in moment.prompt]
    assert "\x1b" not in sitting.written
    assert public
    assert not SECRET.search("\n".join(public))
