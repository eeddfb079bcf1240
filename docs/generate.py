"""Rewrite the tables and pictures in docs/ that come from the code. `make docs` runs this.

A table lies between `<!-- name argument -->` and `<!-- end -->`. A test fails if one is stale.
"""

import collections
import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from spellrace import envs, evaluation
from spellrace.agents.alfea.strangers import STRANGERS, anchors
from spellrace.agents.built_in import BUILT_IN, names_for
from spellrace.common import limits as size_limits
from spellrace.common.settings import Settings
from spellrace.envs.boards import held_out_boards
from spellrace.envs.checking import random_move
from spellrace.envs.engine.registry import all_tasks
from spellrace.envs.wizard_race.effects import EVENT_NAMES, EVENTS
from spellrace.evaluation.benchmarking import publishing
from spellrace.evaluation.benchmarking.measures import kind_of
from spellrace.evaluation.reports import balance_page, benchmark_tables, charts, text_tables
from spellrace.training.algorithms.settings import GENTLE_UPDATES
from spellrace.training.runs.settings import TrainSettings, tuned_settings

DOCS = Path(__file__).parent
GAMES = ("alfea", "wizard_race", "spellbook")
_LONGEST_DEFAULT = 30
_ITEMS_OF = {"course": "tiles", "events": "events"}  # settings that are shown by their length
_ANCHORS = ("random", "generalist", "best")
_BLOCK = re.compile(r"(<!-- (\w+) ?([\w -]*?) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def _setting_rows(kind: type[Settings], defaults: dict[str, str]) -> list[list[str]]:
    fields = kind.model_fields
    return [
        [f"`{name}`", default, kind.allowed(name), fields[name].description]
        for name, default in defaults.items()
    ]


def _shown(value: object) -> str:
    return str(value).lower() if value not in ("", [], {}) else "none"


def settings(name: str) -> str:
    game = envs.load(name)
    defaults = {
        key: "see below" if len(_shown(value)) > _LONGEST_DEFAULT else _shown(value)
        for key, value in game.settings.plain().items()
        if name != "spellbook" or key not in envs.load("wizard_race").settings.plain()
    }
    return table(
        ["setting", "default", "allowed", "meaning"], _setting_rows(type(game.settings), defaults)
    )


def training(_: str) -> str:
    tuned = {name: tuned_settings(envs.load(name), {}).plain() for name in GAMES}
    defaults = {}
    for key, field in TrainSettings.model_fields.items():
        usual = list(field.default) if isinstance(field.default, tuple) else field.default
        special = [
            f"`{name}` {_shown(tuned[name][key])}"
            for name in GAMES
            if tuned[name][key] != usual and key != "checkpoint_steps"
        ]
        if key in GENTLE_UPDATES:
            special.append(f"*gentle* {_shown(TrainSettings(learner='stock').plain()[key])}")
        defaults[key] = "; ".join([_shown(usual), *special])
    return table(
        ["setting", "default", "allowed", "meaning"], _setting_rows(TrainSettings, defaults)
    )


def lookahead(_: str) -> str:
    ppo, ours = (
        [tuned_settings(envs.load(name), {"algorithm": algorithm}).plain() for name in GAMES]
        for algorithm in ("ppo", "lookahead")
    )
    rows = [
        [f"`{key}`", *(_shown(one[key]) for one in ours)]
        for key in TrainSettings.model_fields
        if key != "algorithm" and [one[key] for one in ours] != [one[key] for one in ppo]
    ]
    return table(["setting", *(f"`{name}`" for name in GAMES)], rows)


def actions(name: str) -> str:
    return table(["action", "meaning"], enumerate(envs.load(name).action_names))


def observation(name: str) -> str:
    layout = envs.load(name).layout
    named = [(field.name, field) for field in layout.header]
    named += [(f"{field.name}[0]", field) for field in layout.block]
    rows = [
        [f"`{key}`", f"{layout[key].start}:{layout[key].stop}", field.meaning]
        for key, field in named
    ]
    size = (
        f"At the default settings an observation has {layout.size} values: a header of "
        f"{layout.header_size},\nthen a block of {layout.block_size} for each seat, the observer's "
        "first. `name[k]` is in the block of the\nseat k after the observer.\n\n"
    )
    return size + table(["field", "slice", "meaning"], rows)


def events(name: str) -> str:
    places: dict[str, list[str]] = {}
    for event in envs.load(name).settings.events:
        places.setdefault(event.event, []).append(
            f"{event.tile}" + f" to {event.to}" * bool(event.to)
        )
    rows = [
        [f"`{event}`", EVENTS[EVENT_NAMES.index(event)].title, ", ".join(at)]
        for event, at in places.items()
    ]
    return table(["event", "name", "tiles"], rows)


def agents(_: str) -> str:
    ours = {name for game in GAMES for name in names_for(envs.load(game))}
    rows = [[f"`{name}`", one.games, one.summary] for name, one in BUILT_IN.items() if name in ours]
    return table(["agent", "plays", "how"], rows)


def tasks(_: str) -> str:
    rows = [
        [
            f"`{name}`",
            kind_of(task).score_words,
            f"{task.games:,}" if task.games else "exact",
            f"{task.steps:,}",
        ]
        for name, (game, task) in all_tasks().items()
        if envs.load(game).name in GAMES
    ]
    return table(["task", "score", "games", "budget"], rows)


def _published(task: str) -> dict:
    return json.loads(publishing.file_of(task).read_text())


def baselines(task: str) -> str:
    """The published rows of one task, with all its columns."""
    summary = _published(task)
    notes = text_tables.markdown_text(" ".join(benchmark_tables.cautions(summary)))
    rows = text_tables.markdown(benchmark_tables.methods_table(summary))
    return f"{rows}\nRanges are 95% intervals. {notes}".rstrip() + "\n"


def scores(tasks: str) -> str:
    """The published scores of several tasks, side by side."""
    names, found = tasks.split(), collections.defaultdict(dict)
    for name in names:
        for row in _published(name)["methods"]:
            found[row["method"], row["over_budget"]][name] = _with_margin(**row["score"])
    rows = [
        [text_tables.markdown_text(method + "*" * past), *(own.get(name, "") for name in names)]
        for (method, past), own in sorted(found.items(), key=lambda item: item[0][::-1])
    ]
    return table(["method", *(f"`{name}`" for name in names)], rows)


def _with_margin(value: float, low: float, high: float) -> str:
    margin = max(high - value, value - low)
    digits = 3 if margin >= 0.002 else 4 if margin >= 0.0001 else 5
    return f"{value:.{digits}f}" + (f" ± {margin:.{digits}f}" if margin else "")


def strangers(_: str) -> str:
    rows = []
    for name, one in STRANGERS.items():
        spans = [
            f"{old['random']:.1%}, {old['best']:.1%}, {anchors(2)[name][seats]['best']:.1%}"
            for seats, old in anchors()[name].items()
        ]
        others = list(anchors()[name]["1"]["other_responses"].values())
        kind = "script" if one.habit else "network"
        crossed = f"{np.mean(others):.1%}, at best {max(others):.1%}"
        rows.append([f"`{name}`", one.split, f"{kind}: {one.summary}", *spans, crossed])
    header = ["stranger", "set", "play", "alone: random, v1, v2", "pair", "other responses of v1"]
    return table(header, rows)


def stages(_: str) -> str:
    """How far the responses of version 2 were trained."""
    gains = collections.defaultdict(list)
    for cell in (cell for cells in anchors(2).values() for cell in cells.values()):
        gains[cell["stages"][-1]["steps"]].append(cell["stages"][-1]["gain"])
    rows = [
        [f"{steps:,}", str(len(own)), f"{max(own):.4f}"] for steps, own in sorted(gains.items())
    ]
    return table(
        ["steps with the one stranger", "responses", "the most that a last doubling gained"], rows
    )


def boards(task_name: str) -> str:
    name, task = all_tasks()[task_name]
    game, rows = envs.load(name), []
    usual = game.settings.plain()
    for label, held in held_out_boards(game, task).items():
        board, stored = held.board, held.anchors
        changes = {key: one for key, one in board.settings.plain().items() if one != usual[key]}
        told = [
            f"{len(one)} {_ITEMS_OF[key]}" if key in _ITEMS_OF else f"`{key}` {_shown(one)}"
            for key, one in changes.items()
        ]
        wins = [f"{stored[key]:.1%}" for key in _ANCHORS if key in stored]
        rows.append([f"`{label}`", ", ".join(told), *wins])
    return table(["board", "how it differs from the default", *_ANCHORS][: len(rows[0])], rows)


def limits(_: str) -> str:
    stated = [one for one in vars(size_limits).values() if isinstance(one, size_limits.Limit)]
    return table(["what", "at most"], [[one.what, f"{one.most:,}"] for one in stated])


_OF_GAMES = settings, actions, observation, events
_OF_TASKS = tasks, baselines, scores, strangers, stages, boards
_TABLES = {
    make.__name__: make for make in (*_OF_GAMES, *_OF_TASKS, training, lookahead, agents, limits)
}


def refreshed(text: str) -> str:
    return _BLOCK.sub(lambda block: block[1] + _TABLES[block[2]](block[3]) + block[4], text)


def _picture(game: envs.Game, seed: int, ready: Callable[[dict], bool], seat: int) -> Image.Image:
    state, rng = game.new_state(), np.random.default_rng(seed)
    while not ready(state.view()):
        state.apply(random_move(state, rng))
    return Image.fromarray(state.render("rgb_array", seat))


def _mid_round(view: dict) -> bool:
    return (view["phase"], view["round"], view["trix"]) == ("choose", 2, 22)


def _mid_fight(view: dict) -> bool:
    return view["turns"] > 14 and view["phase"] == "attack" and sum(view["fight"]["hit_points"]) < 5


def draw_series() -> None:
    """The README's picture, of the published rows."""
    figure, axes = charts.new_figure(7.5, 3.6)
    rows = _published("alfea_series-v1")["methods"]
    for number, row in enumerate(sorted(rows, key=lambda row: -row["score"]["value"])):
        label = row["method"] + ", past the budget" * row["over_budget"]
        games = range(1, len(row["by_game"]) + 1)
        charts.draw_line(axes, games, row["by_game"], charts.line_style(number), label)
    axes.set(xlabel="game with the same stranger", ylabel="score on alfea_series-v1")
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(DOCS / "series.png", dpi=110)


if __name__ == "__main__":
    import reference

    (DOCS / "reference").mkdir(exist_ok=True)
    for name, text in reference.pages().items():
        (DOCS / "reference" / name).write_text(text)
    for page in DOCS.glob("*.md"):
        page.write_text(refreshed(page.read_text()))
    for name, players, ready in zip(
        GAMES, (4, 2, 3), (_mid_round, _mid_fight, _mid_fight), strict=True
    ):
        _picture(envs.load(name, players=players), 3, ready, 1).save(
            DOCS / f"{name}.png", optimize=True
        )
    draw_series()
    race = evaluation.balance("wizard_race")
    (DOCS / "balance.png").write_bytes(balance_page.picture(race.game, race.summary).png)
