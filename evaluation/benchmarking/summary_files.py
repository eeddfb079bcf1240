"""Reading the rows of anybody's `summary.json`, which are checked before a table sees them."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from ...agents.answers import Answers
from ...agents.specs import parse_spec
from ...common import limits
from ...common.errors import InputError, brief, differences, errors_in
from ...common.files import check_format
from ...common.reading import read_json
from ..statistics import Statistic
from .jobs import ranges_of
from .measures import Scored, measure_of
from .summary import FORMAT, VERSION
from .tasks import Setup

Row = dict[str, Any]

_Number = Annotated[float, Field(ge=-1e15, le=1e15)]
_Count = Annotated[int, Field(ge=0, le=10**18)]
_Text = Annotated[str, Field(max_length=limits.SPEC.most)]
_OF_A_SERIES = ("by_game", "by_game_alone", "forgetting", "forgetting_alone")
_UNJUDGED = "the release that measured it did not check whether a score is standard"


class _Figure(BaseModel):
    value: _Number
    low: _Number
    high: _Number

    @model_validator(mode="after")
    def _holds_its_value(self) -> Self:
        if not self.low <= self.value <= self.high:
            raise ValueError("it lies outside its own interval")
        return self


class _Point(_Figure):
    steps: _Count
    seeds: list[_Number]


class _Seed(BaseModel, extra="allow"):
    agent: _Text
    score: _Figure


class _Row(BaseModel, extra="allow"):
    """What the tables and charts read. Keys with a default may be missing."""

    method: _Text
    score: _Figure
    iqm: _Figure
    columns: dict[str, _Figure]
    by_company: dict[str, dict[str, _Figure]]
    seeds: list[_Seed] = Field(min_length=1)
    curve: list[_Point] = Field(max_length=1000)
    steps: _Count | None
    population_steps: _Count
    over_budget: bool
    by_game: list[_Figure] = []
    by_game_alone: list[_Figure] = []
    forgetting: _Figure | None = None
    forgetting_alone: _Figure | None = None
    standard: bool = False
    steps_known: bool = True
    steps_at_least: _Count = 0
    branched_steps: _Count = 0
    held_out: list[_Text] = []
    cautions: list[_Text] = []
    drawn: _Number = 0
    cut_off: _Number = 0
    answers: dict[str, _Count] = {}
    command: str = ""
    source: _Text | None = None
    spellrace_version: _Text | None = None


class _Summary(BaseModel):
    changes: list[str]
    methods: list[_Row] = Field(min_length=1, max_length=limits.TOURNAMENT_AGENTS.most)


def rows_in(file: Path, setup: Setup) -> list[Row]:
    """Raises unless they were measured just as `setup` would measure them."""
    stored = read_json(file, spell=str)  # some keys are labels
    check_format(stored, FORMAT, VERSION, file)
    with errors_in(file):
        try:
            summary = _Summary.model_validate(stored, strict=True)
            json.dumps(stored, allow_nan=False)
        except ValidationError as error:
            problem = error.errors()[0]
            place = brief(".".join(map(str, problem["loc"])))
            raise InputError(f"damaged at {place}: {problem['msg']}") from None
        except ValueError:
            raise InputError("damaged: one of its numbers is not finite") from None
        split = "validation" if "the validation set" in summary.changes else "test"
        there = {name: stored.get(name) for name in ("task", "games", "budget")} | {"split": split}
        here = dict(
            zip(there, (setup.name, setup.games, setup.task.steps, setup.split), strict=True)
        )
        changed = differences(there, here) or setup.game.settings.changes_from(
            stored.get("settings")
        )
        if changed:
            raise InputError(f"its scores cannot stand beside these: {changed[0]}")
        limits.SEEDS.check("its seeds", sum(len(row.seeds) for row in summary.methods))
        shape = _shape_of(setup)
        return [_fitted(row, shape, setup) for row in summary.methods]


def _shape_of(setup: Setup) -> Scored:
    """A result with every figure that the task can give."""
    measure = measure_of(replace(setup, bounds=not setup.task.tables))
    ranges = ranges_of(setup.payoff, measure.cells(parse_spec("random"), setup.games))
    return measure.scored([Statistic(low) for low, _ in ranges])


def _fitted(checked: _Row, shape: Scored, setup: Setup) -> Row:
    row = checked.model_dump(exclude_unset=True)

    def sizes(figures: Any) -> dict[str, int]:
        given = {name: figures[name] for name in _OF_A_SERIES if name in figures}
        return {
            name: len(one) if isinstance(one, list) else bool(one) for name, one in given.items()
        }

    fits = {
        "columns": checked.columns.keys() <= {*shape.columns, "cross_play"},
        "by_company": checked.by_company.keys() == shape.parts.keys()
        and all("score" in part for part in checked.by_company.values()),
        "figures by game": sizes(row) == sizes(shape.more),
        "curve's seeds": len(widths := {len(point.seeds) for point in checked.curve}) <= 1
        and all(0 < width <= len(checked.seeds) for width in widths),
        "answers": checked.answers.keys() <= {*Answers._fields},
        "steps": checked.steps is not None or checked.steps_known or "steps_at_least" in row,
    }
    for part in (part for part, fit in fits.items() if not fit):
        raise InputError(f"damaged: the {part} of {brief(checked.method)} do not fit the task")
    return row | {
        "standard": checked.standard and not setup.changes,
        "cautions": checked.cautions + [_UNJUDGED] * ("standard" not in row),
        "spellrace_version": checked.spellrace_version,
    }
