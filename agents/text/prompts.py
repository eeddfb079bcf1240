"""What a language model is asked."""

import re

import numpy as np

from ...common.arrays import Array
from ...envs.display import plain
from ...envs.display.narrator import Words
from ...envs.engine.game import Game
from .replies import moves_by_name

_HOW_TO_ANSWER = "End your reply with one legal move, in square brackets."
_REMARK = re.compile(r"^- (\[.+?\])( .+)$", re.MULTILINE)
_QUOTED_LETTERS = 200


class Prompter:
    """Writes the prompts of one board."""

    def __init__(self, game: Game) -> None:
        moves_by_name(tuple(game.action_names))  # refuses names that no reply could tell apart
        self._game, self._rules = game, "\n".join(Words(game, "terminal").rules(game))

    def __call__(self, observation: Array, mask: Array) -> str:
        legal, names = np.flatnonzero(mask).tolist(), self._game.action_names
        briefing = self._game.registration.part("briefing", plain.briefing)
        situation, glosses = briefing(self._game, observation, legal)
        moves = [
            f"- [{names[at]}] {gloss}".strip() for at, gloss in zip(legal, glosses, strict=True)
        ]
        parts = {"Rules": [self._rules], "Situation": situation, "Legal moves": moves}
        sections = ("\n".join([f"# {heading}", *lines]) for heading, lines in parts.items())
        return "\n\n".join([*sections, _HOW_TO_ANSWER])


def asked_again(prompt: str, reply: str) -> str:
    ending = " ".join(reply[-_QUOTED_LETTERS:].split())
    complaint = f"You were asked this before, and ended with {ending!r}, which is no legal move."
    return f"{prompt}\n\n{complaint}\n{_HOW_TO_ANSWER} Put it alone on the last line."


def without_remarks(reply: str, prompt: str) -> str:
    """A model may copy a move from the prompt together with the remark on it."""
    for move, remark in _REMARK.findall(prompt):
        reply = reply.replace(move + remark, move)
    return reply
