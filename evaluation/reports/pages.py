"""What the HTML pages share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...common.files import MADE_WITH, PathLike, write_text
from ...common.showing import without_controls


def write_page(path: PathLike, template: str, /, **values: Any) -> None:
    import jinja2

    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = pages.get_template(template).render(**values, made_with=MADE_WITH)
    write_text(path, without_controls(page))


def whiskers(figures: Sequence[dict[str, float]]) -> list[dict[str, float]]:
    """Figures with their intervals, in percent of a common axis."""
    low, high = min(one["low"] for one in figures), max(one["high"] for one in figures)
    span = (high - low) or 1
    return [{key: 4 + 92 * (at - low) / span for key, at in one.items()} for one in figures]
