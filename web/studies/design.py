"""A study's file, and the steps that it lays out for a participant."""

import contextlib
import functools
import re
import string
import urllib.parse
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from ...agents.built_in import BUILT_IN
from ...agents.networks.run_files import names_weights
from ...agents.specs import AgentSpec, parse_agent
from ...common import limits
from ...common.errors import InputError, brief, check_known
from ...common.files import PathLike
from ...common.reading import plain_name, read_versioned_toml, toml_line
from ...envs.display.replay import Seat
from ...envs.engine import registry
from ...envs.engine.game import Game
from ..table import UNNAMED

FORMAT, VERSION = "spellrace-study", 1

_LARGEST = 1e12
_KEYS_OF_KINDS = {"points": "scale", "ends": "scale", "least": "number", "most": "number"}
# As recruiting sites write them: {NAME}, {{%NAME%}}, ${NAME}, %NAME%, [NAME], <NAME> and XXXX.
PLACEHOLDER = re.compile(
    r"\$?\{[^&#}]*\}*|<[^&#>]*>?|(?<==)(?:\[[^&#]*\]|%7B[^&#]*%7D|XXXX+\b)|%(?![0-9A-F]{2})\w*%?",
    re.IGNORECASE,
)

NonEmpty = Annotated[str, Field(min_length=1)]
Specs = Annotated[list[str], BeforeValidator(lambda one: one if isinstance(one, list) else [one])]
_AS_TYPED = BeforeValidator(lambda word: plain_name(word) if isinstance(word, str) else word)


class _MistakeError(InputError):
    """`place` is the keys and the numbers of items that lead to it in the file."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place = place


@contextlib.contextmanager
def _at(*place: str | int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise _MistakeError(str(error), *place, *getattr(error, "place", ())) from None


@contextlib.contextmanager
def naming_lines(path: PathLike) -> Iterator[None]:
    """Make a mistake in this study's file name its line."""
    try:
        yield
    except _MistakeError as error:
        line = toml_line(path, error.place)
        raise InputError(f"{path}{f', line {line}' if line else ''}: {error}") from None


class _Part(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _knows_its_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            with _at(key):
                check_known("key", cls.model_fields, key)
        return given


class Block(_Part):
    """Some games with the same partners."""

    partners: Specs  # one for all the other seats, or one for each
    games: int = Field(1, ge=1, le=100)
    hints: bool = False
    keep_memory: bool = False
    instructions: str = ""


class Condition(Block):
    name: NonEmpty


class Question(_Part):
    name: NonEmpty
    text: NonEmpty
    kind: Annotated[Literal["scale", "choice", "number", "text"], _AS_TYPED] = "scale"
    when: Annotated[Literal["before", "condition", "after"], _AS_TYPED] = "condition"
    options: list[NonEmpty] = []
    points: int = Field(7, ge=2, le=11)
    ends: tuple[str, str] = ("Strongly disagree", "Strongly agree")
    least: float = -_LARGEST
    most: float = _LARGEST
    required: bool = True

    @model_validator(mode="after")
    def _has_options_if_a_choice(self) -> Self:
        if (self.kind == "choice") != bool(self.options):
            raise InputError('`options` and kind = "choice" go together: give both, or neither')
        return self

    def check_settings(self) -> None:
        for key, kind in _KEYS_OF_KINDS.items():
            if key in self.model_fields_set and kind != self.kind:
                hint = ", which runs from 1 to `points`" * (self.kind == "scale")
                problem = f"`{key}` is for a {kind}, not a {self.kind}{hint}"
                raise _MistakeError(f"question {brief(self.name)}: {problem}", key)
        if not max(self.least, -_LARGEST) <= min(self.most, _LARGEST):
            raise InputError(
                f"question {brief(self.name)}: no answer lies from `least`, {self.least:g}, "
                f"to `most`, {self.most:g}"
            )

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("scale", "number")

    def accepts(self, answer: str) -> bool:
        if not answer:
            return not self.required
        if self.kind == "number":
            is_number = re.fullmatch(r"-?[0-9]{0,12}\.?[0-9]{1,12}", answer) is not None
            return is_number and self.least <= float(answer) <= self.most
        if self.kind == "text":
            return len(answer) <= limits.ANSWER.most
        return answer in (self.options or map(str, range(1, self.points + 1)))


class Step(NamedTuple):
    kind: Literal["text", "questions", "game", "done"]
    block: Block | None = None
    partner: str = ""  # what a participant is told that the block's partners are called
    text: str = ""
    questions: tuple[Question, ...] = ()
    game: int = 0  # within its block

    @property
    def condition(self) -> str:
        """Empty for the practice, and outside any block."""
        return self.block.name if isinstance(self.block, Condition) else ""


class Study(_Part):
    title: NonEmpty
    game: str
    settings: dict[str, Any] = {}
    consent: NonEmpty
    instructions: NonEmpty
    practice: Block | None = None
    conditions: list[Condition] = Field(min_length=1, max_length=26)
    questions: list[Question] = []
    farewell: str = "Thank you for taking part."
    id_parameter: str = Field("id", pattern=r"^[\w.-]+$")
    kept_parameters: list[str] | None = None  # as a store that lacks the key is read
    completion_code: NonEmpty
    completion_url: str = Field("", pattern=r"^(https?://.+)?$")
    declined_url: str | None = Field(None, pattern=r"^https?://.+$")

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for what, named in (("conditions", self.conditions), ("questions", self.questions)):
            names = [one.name for one in named]
            if again := [at for at, name in enumerate(names) if name in names[:at]]:
                raise _MistakeError(f"two {what} have the same name", what, again[0], "name")
        return self

    def check_settings(self) -> None:
        """Refuse what would be ignored, or would leave a participant stuck."""
        for number, question in enumerate(self.questions):
            with _at("questions", number):
                question.check_settings()
        for key in ("completion_url", "declined_url"):
            if unfilled := PLACEHOLDER.search(self.link(getattr(self, key) or "", "id")):
                raise _MistakeError(
                    f"{key}: nothing would fill in {brief(unfilled[0])}. Write {{id}} for the "
                    "participant's id, and anything else in full",
                    key,
                )

    def link(self, url: str, given_id: str) -> str:
        def filled(found: re.Match[str]) -> str:
            is_id = found[0].strip("${}%[]<> ").lower() in ("id", self.id_parameter.lower())
            return urllib.parse.quote(given_id) if is_id else found[0]

        return PLACEHOLDER.sub(filled, url)

    @functools.cached_property
    def board(self) -> Game:
        return registry.named(self.game, self.settings)

    @functools.cached_property
    def orders(self) -> list[list[int]]:
        """Williams's design: each condition is as often in each place, and after each other."""
        count = len(self.conditions)
        first = [(at + 1) // 2 if at % 2 else -(at // 2) for at in range(count)]
        square = [[(one + shift) % count for one in first] for shift in range(count)]
        return square + [row[::-1] for row in square] if count % 2 and count > 1 else square

    def order_in_words(self, ordering: int) -> str:
        return ", ".join(self.conditions[number].name for number in self.orders[ordering])

    def steps(self, ordering: int) -> list[Step]:
        noun, steps = "Partner" if self.board.team_game else "Opponent", self._asking("before")
        steps.append(Step("text", text=self.instructions))
        if self.practice:
            steps += _playing(self.practice, f"Practice {noun.lower()}")
        for letter, number in zip(string.ascii_uppercase, self.orders[ordering], strict=False):
            condition, partner = self.conditions[number], f"{noun} {letter}"
            steps += [*_playing(condition, partner), *self._asking("condition", condition, partner)]
        return [*steps, *self._asking("after"), Step("done", text=self.farewell)]

    def is_series(self, block: Block) -> bool:
        """If one condition is, all are, so that they differ in nothing but their own keys."""
        return any(one.keep_memory for one in (block, *self.conditions))

    def seats(self, step: Step, first_seat: int) -> list[Seat]:
        """Her seat goes round within a block, unless the partners know each other by seat."""
        assert step.block is not None
        own = first_seat + (0 if self.is_series(step.block) else step.game)
        own %= self.board.num_players
        specs = step.block.partners * (self.board.num_players - 1)
        others = [Seat(step.partner, parse_agent(spec).text) for spec in specs]
        return [*others[:own], Seat(UNNAMED["study"]), *others[own:]][: self.board.num_players]

    def partners(self) -> list[AgentSpec]:
        return [parse_agent(spec) for block in self.blocks() for spec in block.partners]

    def blocks(self) -> list[Block]:
        return [*([self.practice] if self.practice else []), *self.conditions]

    def _asking(self, when: str, block: Block | None = None, partner: str = "") -> list[Step]:
        asked = tuple(one for one in self.questions if one.when == when)
        return [Step("questions", block, partner, questions=asked)] if asked else []


def _playing(block: Block, partner: str) -> Iterator[Step]:
    if block.instructions:
        yield Step("text", block, partner, block.instructions)
    yield from (Step("game", block, partner, game=number) for number in range(block.games))


def read_study(path: PathLike) -> Study:
    """Its game is then named as a replay's is, so that a store needs no board's file again."""
    given = read_versioned_toml(path, FORMAT, VERSION)
    with naming_lines(path):
        if isinstance(given.get("completion_code"), float):  # 12E4 would be shown as 120000.0
            raise _MistakeError("completion_code: put it in quotes", "completion_code")
        try:
            study = Study.model_validate(given)
        except ValidationError as error:
            raise _explained(error.errors()[0]) from None
        board = _board_of(study)
        if study.practice:
            with _at("practice", "partners"):
                _check_partners(study.practice, board)
        for number, condition in enumerate(study.conditions):
            with _at("conditions", number, "partners"):
                _check_partners(condition, board)
    return study.model_copy(update=board.identity())


def _board_of(study: Study) -> Game:
    with _at("game"):
        game = registry.load(study.game)
    try:
        board = registry.load(game, **study.settings)
    except InputError as error:
        unknown = [key for key in study.settings if key not in game.settings.plain()]
        named = unknown or [key for key in study.settings if key in str(error)]
        raise _MistakeError(str(error), "settings", *named[:1]) from None
    with _at("game"):
        if not board.open_hands:
            board.check_secrets()
    return board


def _check_partners(block: Block, board: Game) -> None:
    block.partners[:] = map(_as_spec, block.partners)
    if len(block.partners) not in (1, others := board.num_players - 1):
        raise InputError(f"`partners` must name one agent, or one for each of {others} seats")
    for spec in block.partners:
        parse_agent(spec).load(board)


def _as_spec(typed: str) -> str:
    """A built-in agent's name may be written as any other name, such as `Teammate v2`."""
    what, colon, options = typed.partition(":")
    known = {plain_name(name): name for name in BUILT_IN}.get(plain_name(what))
    is_built_in = known and not names_weights(what) and (not colon or "=" in options)
    return f"{known}{colon}{options}" if is_built_in else typed


def _explained(error: Any) -> _MistakeError:
    place = " ".join(str(part + 1) if isinstance(part, int) else part for part in error["loc"])
    cause = error["msg"].removeprefix("Value error, ")
    within = getattr(error.get("ctx", {}).get("error"), "place", ())
    return _MistakeError(f"{place}: {cause}" if place else cause, *error["loc"], *within)
