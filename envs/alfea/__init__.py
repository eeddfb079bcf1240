"""Alfea: fairies race the Trix to their school with secretly chosen flight chips."""

from ..adapters.registration import register
from ..traits.registration import Bot, Preset, Task
from ..traits.scoring import Cooperative

_HERE, _AGENTS = __name__, "spellrace.agents.alfea"
_MINI = {
    "players": 2,
    "colours": 3,
    "chips_per_colour": 2,
    "hand_size": 2,
    "course": [0, 1, 2, 0, 1],
    "fountain": 3,
    "rounds": 1,
}

register(
    "alfea",
    f"{_HERE}.game:Alfea",
    scoring=Cooperative(stakes=False),
    summary="Fairies race the Trix as a team, choosing chips in secret",
    presets={"alfea_mini": Preset(_MINI, "Alfea, small enough for tabular methods")},
    narration=f"{_HERE}.display.narration",
    text=f"{_HERE}.display.text:describe",
    drawing=f"{_HERE}.display.drawing:draw",
    terminal=f"{_HERE}.display.terminal",
    page=f"{_HERE}.display.page",
    briefing=f"{_HERE}.display.briefing:briefing",
    design=f"{_HERE}.display.design",
    counts=f"{_HERE}.counts:counts_of",
    secrets=f"{_HERE}.secrets",
    progress=f"{_HERE}.observation:magic_won",
    bots={
        "greedy": Bot(f"{_AGENTS}.bots:Greedy", "whatever gains the most at once"),
        "polite": Bot(f"{_AGENTS}.bots:Polite", "leaves the leaders their best colours"),
        "counter": Bot(f"{_AGENTS}.bots:Counter", "counts chips and weighs clashes"),
        "quirky": Bot(
            f"{_AGENTS}.bots:Quirky", "tastes drawn from a number, to train among; seed=0"
        ),
        "eccentric": Bot(
            f"{_AGENTS}.eccentric:eccentric", "habits drawn from a number; seed=0, kinds=1"
        ),
        "eccentrics": Bot(
            f"{_AGENTS}.eccentric:Eccentrics",
            "thousands of those at once; seed=0, kinds=2048, follows=NETWORK",
        ),
        "teammate": Bot(
            f"{_AGENTS}.strangers:teammate",
            "a network that suits new partners, on the default board",
        ),
        "teammate-v2": Bot(
            f"{_AGENTS}.strangers:teammate_v2", "a stronger one, trained by looking ahead"
        ),
        "teammate-v3": Bot(
            f"{_AGENTS}.strangers:teammate_v3", "one that gets to know its partners over a series"
        ),
        "stranger": Bot(f"{_AGENTS}.strangers:stranger", "a held-out partner; name=validation"),
        "response": Bot(f"{_AGENTS}.strangers:response", "one trained with to=STRANGER; seats=1"),
        "response-v2": Bot(
            f"{_AGENTS}.strangers:response_v2", "the best known one to=STRANGER; seats=1"
        ),
    },
    yardsticks=("greedy", "polite"),
    strongest="counter",
    search=f"{_AGENTS}.search_hooks:make_guide",
    champions="spellrace.agents.networks:champions",
    # Rounds are short and nearly independent, so a team learns fastest from each round's chips.
    training={
        "shaping": 0.3,
        "team_reward": True,
        "gamma": 0.9,
        "gae_lambda": 0.6,
        "entropy": 0.01,
    },
    encoder=(f"{_HERE}.frame:Frame", f"{_HERE}.partners:Partners", f"{_HERE}.habits:Habits"),
    # A team's conventions pay only among partners who keep to them, so it explores little.
    lookahead_training={
        "temperature": 0.1,
        "shaping": 0.25,
        "gamma": 1.0,
        "gae_lambda": 0.3,
        "entropy": 0.065,
        "batch_size": 4096,
        "learning_rate": 0.005,
        "critic": (64, 64),
    },
    generators={"varied": f"{_HERE}.boards:varied"},
    tasks={
        "alfea_team-v1": Task(
            "team", 4_000_000, 49_152, summary="Self-play, and cross-play between seeds"
        ),
        "alfea_strangers-v1": Task(
            "strangers",
            4_000_000,
            8_192,
            f"{_AGENTS}.strangers",
            summary="Alone and as a pair, among held-out partners; its anchors are beaten",
        ),
        "alfea_strangers-v2": Task(
            "strangers",
            4_000_000,
            8_192,
            f"{_AGENTS}.strangers:VERSION_2",
            summary="The same, anchored to far stronger responses",
        ),
        "alfea_series-v1": Task(
            "strangers",
            8_000_000,
            8_192,
            f"{_AGENTS}.strangers:VERSION_2",
            summary="Eight games with each of those strangers, through which memory goes on",
            series=8,
        ),
        "alfea_boards-v1": Task(
            "team_on_boards",
            4_000_000,
            8_192,
            f"{_HERE}:boards.json",
            summary="A team of copies, on held-out boards",
        ),
    },
)
