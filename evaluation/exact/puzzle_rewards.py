"""The reward of a language model's reply to a puzzle."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from ...agents.text.prompts import without_remarks
from ...agents.text.replies import action_in, moves_by_name
from ...common.errors import InputError, brief, errors_in

_NO_MOVE_COSTS_MORE = 0.1  # than the worst move. Far more would drown the moves' own differences


def move_reward(completions: Iterable[Any], **columns: Any) -> list[float | None]:
    """Minus the cost of the move that each reply ends with. It is a reward function for TRL.

    Replies are read as `agents.read_move` reads them. One that names no legal move gets 0.1 less
    than the worst move of its puzzle.

    Args:
        completions: Each is a text, or a list of chat messages whose last reply counts.
        **columns: The columns of `puzzles`, each with an entry for every completion. `moves` and
            `costs` are needed, `action_names` and `prompts` or `prompt` are used if they are
            there, and any others are ignored.

    Returns:
        A number for each. It is None where `moves` and `costs` both are, which tells TRL that the
        row is of another task.

    Raises:
        InputError: If a column is missing or damaged, or a completion is neither of those.

    Examples:
        >>> puzzle = {"moves": [["advance", "stay"]] * 3, "costs": [[0.15, 0.0]] * 3}
        >>> evaluation.move_reward(["[stay]", "I will [advance].", "Who knows?"], **puzzle)
        [0.0, -0.15, -0.25]
    """
    replies = _listed("completions", completions)

    def column(name: str, is_needed: bool = False) -> list[Any]:
        if columns.get(name) is None and not is_needed:
            return [None] * len(replies)
        if len(entries := _listed(f"the column {name!r}", columns.get(name))) != len(replies):
            raise InputError(
                f"the column {name!r} has {len(entries)} entries for {len(replies)} completions. "
                "Each column is a list, with one puzzle's value for each completion"
            )
        return entries

    prompts = column("prompts" if "prompts" in columns else "prompt")
    puzzles = column("moves", True), column("costs", True), column("action_names"), prompts
    rewards = []
    for number, row in enumerate(zip(replies, *puzzles, strict=True)):
        with errors_in(f"completion {number}"):
            rewards.append(_reward(*row))
    return rewards


def _reward(completion: Any, moves: Any, costs: Any, names: Any, prompt: Any) -> float | None:
    if moves is None and costs is None:
        return None
    cost_of = _costs_by_move(_listed("its moves", moves), _listed("its costs", costs))
    # Illegal moves must be known too: a reply that chooses one and mentions another is unclear.
    others = [] if names is None else _listed("its action_names", names)
    names = tuple(dict.fromkeys([*filter(_is_name, others), *cost_of]))
    reply = without_remarks(_last_text(completion, "assistant"), _last_text(prompt, "user"))
    action = action_in(reply, moves_by_name(names))
    no_move = max(cost_of.values()) + _NO_MOVE_COSTS_MORE
    return 0.0 - (no_move if action is None else cost_of.get(names[action], no_move))


def _costs_by_move(moves: list[Any], costs: list[Any]) -> dict[str, float]:
    """Without the padding that a table of fixed width adds."""
    try:
        found = {str(move): float(costs[at]) for at, move in enumerate(moves) if _is_name(move)}
    except (IndexError, TypeError, ValueError):
        found = {}
    if not found or not all(0 <= cost < math.inf for cost in found.values()):
        raise InputError(f"its moves {brief(moves)} do not each have a cost in {brief(costs)}")
    return found


def _is_name(entry: Any) -> bool:
    return isinstance(entry, str) and bool(entry)


def _last_text(said: Any, role: str) -> str:
    if isinstance(said, str | None):
        return said or ""
    messages = [said] if isinstance(said, Mapping) else _listed("a chat", said)
    if not all(isinstance(one, Mapping | None) for one in messages):
        raise InputError(f"a chat must list messages with a role and content, not {brief(said)}")
    own = [one.get("content") for one in messages if one and one.get("role") in (role, None)]
    content = next((one for one in reversed(own) if one is not None), "")
    if isinstance(content, str):
        return content
    parts = (one for one in _listed("a message's content", content) if isinstance(one, Mapping))
    return "".join(one.get("text") or "" for one in parts if one.get("type") in ("text", None))


def _listed(what: str, entries: Any) -> list[Any]:
    if isinstance(entries, str | bytes | Mapping) or not isinstance(entries, Iterable):
        problem = "is missing" if entries is None else f"must be a list, not {brief(entries)}"
        raise InputError(f"{what} {problem}")
    return list(entries)
