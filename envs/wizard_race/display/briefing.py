"""What a wizard observes, in words for a language model."""

from ....common.arrays import Array
from ...display.scenes import View, view_from
from .. import effects
from ..game import WizardRace
from .narration import explain_action, place

_QUESTIONS = {
    "spell_choice": "It is your turn. You may cast one card before you roll.",
    "troll_choice": "The troll lets you pass. You may advance, which sets off no event, or stay.",
    "duel_choice": "A wizard has landed on your tile, so you duel. You choose who strikes first.",
    "dice_choice": "Foresight has given you two dice. You move by the one that you take.",
}


def briefing(game: WizardRace, observation: Array, legal: list[int]) -> tuple[list[str], list[str]]:
    view, seat = view_from(game, observation)
    names = ["you", *(f"seat +{after}" for after in range(1, game.num_players))]
    lines = [_wizard(game, view, wizard, name) for wizard, name in enumerate(names)]
    glosses = [
        explain_action(game, view, names, seat, action).removeprefix(game.action_names[action])
        for action in legal
    ]
    return [*lines, _QUESTIONS[view["phase"]]], [gloss.strip() for gloss in glosses]


def _wizard(game: WizardRace, view: View, wizard: int, name: str) -> str:
    position = view["positions"][wizard]
    facts = [f"on {place(game, position)}", f"{game.settings.hat - position} from the Hat"]
    if game.hand_limit:
        facts.append(f"holding {_hand(view['hands'][wizard], view['held'][wizard])}")
    facts += ["must miss the next turn"] * view["misses_turn"][wizard]
    facts += ["in the middle of a turn"] * (wizard == view["mover"] != view["subject"])
    return f"{name.capitalize()}: {'; '.join(facts)}."


def _hand(counts: list[int] | None, held: int) -> str:
    if counts is None or not held:
        return f"{held} hidden card{'s' * (held > 1)}" if held else "no card"
    cards = zip(effects.CARD_NAMES, counts, strict=True)
    return ", ".join(name for name, count in cards for _ in range(count))
