"""The Wizard Race: dice, events and duels. `spellbook` is the same game with cards."""

from typing import Any

from ..adapters.registration import register
from ..traits.registration import Bot, Preset, Task
from ..traits.scoring import Competitive

_HERE, _AGENTS = __name__, "spellrace.agents.wizard_race"
_CHAMPIONS = "spellrace.agents.networks:champions"
_BOTS = {
    "greedy": Bot(f"{_AGENTS}.bots:Greedy", "whatever gains the most at once"),
    "tactician": Bot(f"{_AGENTS}.bots:Tactician", "looks ahead over the board"),
    "responder": Bot(
        f"{_AGENTS}.solver.bounds:responder", "the response that `exploit` finds; to=champion"
    ),
}
_EXPERT = Bot(f"{_AGENTS}.solver.expert:Expert", "the open game's values, over likely hands")
_BOTH: dict[str, Any] = {
    "scoring": Competitive(stakes=False),
    "narration": f"{_HERE}.display.narration",
    "text": f"{_HERE}.display.text:describe",
    "drawing": f"{_HERE}.display.drawing:draw",
    "terminal": f"{_HERE}.display.terminal",
    "page": f"{_HERE}.display.page",
    "briefing": f"{_HERE}.display.briefing:briefing",
    "design": f"{_HERE}.display.design",
    "counts": f"{_HERE}.counts:counts_of",
    "secrets": f"{_HERE}.secrets",
    "progress": f"{_HERE}.observation:lead_in_laps",
    "yardsticks": ("greedy", "tactician"),
    "search": f"{_AGENTS}.search_hooks:make_guide",
    "solver": f"{_AGENTS}.solver.answers",
    "champions": _CHAMPIONS,
    "encoder": (
        f"{_HERE}.positions:Positions",
        f"{_AGENTS}.course:Course",
        f"{_AGENTS}.any_table:AnyTable",
    ),
    "generators": {"varied": f"{_HERE}.boards:varied", "tables": f"{_HERE}.boards:tables"},
    # With less entropy, an actor can lock in early on a poor use of its cards.
    "lookahead_training": {"dice": 2, "entropy": 0.03},
}

# The race's noise is the dice, which training's short look ahead leaves to the critic.
register(
    "wizard_race",
    f"{_HERE}.game:WizardRace",
    summary="Wizards race for the Golden Hat with dice, events and duels",
    bots=_BOTS,
    training={"hidden": (64, 64)},
    tasks={
        "wizard_race-v1": Task(
            "exploitability", 4_000_000, summary="Exact wins against the best response"
        )
    },
    **_BOTH,
)
register(
    "spellbook",
    f"{_HERE}.game:Spellbook",
    summary="The Wizard Race with spell cards and omens",
    bots=_BOTS | {"expert": _EXPERT},
    presets={"spellbook_open": Preset({"open_hands": True}, "Spellbook with all cards face up")},
    tasks={
        "spellbook_open-v1": Task(
            "exploitability",
            4_000_000,
            company=("champion",),
            preset="spellbook_open",
            summary="Exact wins against the best response",
        ),
        "spellbook-v1": Task(
            "field",
            4_000_000,
            16_384,
            ("greedy", "tactician", "champion"),
            summary="Wins against greedy, tactician and champion",
        ),
        "spellbook_table-v1": Task(
            "field",
            4_000_000,
            32_768,
            ("greedy", "tactician"),
            summary="Wins among greedy and tactician, at tables of three, four and five",
            tables=(3, 4, 5),
        ),
        "spellbook_boards-v1": Task(
            "grade_on_boards",
            4_000_000,
            4_096,
            f"{_HERE}:boards.json",
            preset="spellbook_open",
            summary="Against the exact solutions of held-out boards",
        ),
        "spellbook_puzzles-v1": Task(
            "puzzles_on_boards",
            4_000_000,
            50,
            f"{_HERE}:boards.json",
            preset="spellbook_open",
            summary="The exact cost of its moves in 500 positions on held-out boards",
            puzzles=f"{_HERE}:puzzles.json",
        ),
    },
    **_BOTH,
)
