"""Reading the move with which a language model's reply ends."""

import contextlib
import functools
import json
import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...common.errors import InputError, brief
from ...envs.engine import registry

_Moves = Mapping[str, int]  # actions, by their plain names

# The patterns are for text in lower case. None looks far from where it starts, so time is linear.
_THOUGHT = r"(?:\w{1,12}[:_])?(?:think(?:ing)?|thoughts?|reason(?:ing)?|analysis|scratch_?pad)"
_REASONING = re.compile(
    rf"(?P<end>[<\[◁]\|?(?:/|end_(?:of_)?){_THOUGHT}\|?[>\]▷]"
    r"|<\|channel\|>final|assistantfinal|<channel\|>)"
    rf"|[<\[◁]\|?(?:begin_of_)?{_THOUGHT}\|?[>\]▷]|<\|channel\|?>"
)
_TOKEN_OR_FENCE = re.compile(
    r"<[|\uff5c][^<>\s]{1,40}>|</s>|<eos>|<end_of_turn>|<turn\|>|</?response>|```(?:\w{1,12}\n)?"
    r"|(?m:^)#++ "
)
_EMPHASIS = " \t\r\n\xa0*_`$\"'\u2018\u2019“”"
_MARKUP = re.compile(rf"\\(?:boxed|text|math)[a-z]*|\\\(|[\\{{}}\[\]<>{_EMPHASIS}]")
_KEYS = ("move", "final answer", "answer", "action", "choice")
_KEY = re.compile(rf"(?:{'|'.join(_KEYS)}) : ")
_TAGGED = re.compile(r"<(answer|move|action)>([^<]*+)</\1>\Z")
_BRACKETS_BACKWARDS = {"]": re.compile(r"[\[\]]"), "}": re.compile(r'"(?:[^"]|"\\)*+"?|[{}]')}
_BULLET = re.compile(r"^[ \t]*+(?:[-*+•]|\d?\w[.)])[ \t]", re.MULTILINE)
_COPIED_LINE = re.compile(r"(?:- )?(\[[^\]]*+\])(?: \([^\[\d\n]*+\d[^\[\n]*\)\.?)?")
_NEW_SENTENCE = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bvs\.)[*_\"')]{0,4}\s|[\n。]")

# All that may come before a move in its sentence. They are for `_words`, where "I'll" is "i ll".
_SO = r"(?:so|therefore|thus|hence) (?:, )?"
_CLAUSE_BEFORE = (
    rf".*(?:[;\u2013\u2014] |, (?:and )?(?={_SO}|but |final )| (?=so (?:i|we|the|my) ))"
)
_OPENER = (
    rf"{_SO}|(?:but|however|actually|wait|instead|ok|okay|now|overall|in conclusion) (?:, )?"
    r"|(?:since|because|as(?! an? )|given|considering|based on|to|with|instead of|rather than"
    r"|after (?:\w+ )?(?:consider|weigh|analy|evaluat|think|thought)\w*) [^,]{0,200}, "
    r"|i (?:think|believe) (?:that )?"
)
_BEST = r"(?:final|chosen|best|better|optimal|safest|strongest|right|correct) "
_LABEL = (
    rf"(?:- |here (?:is|s) )?(?:(?:the|my|our) )?(?:{_BEST}(?:option|play|bet|card)|(?:{_BEST})?"
    r"(?:move|answer|action|choice|decision|conclusion|pick|response|json)) "
    r"(?:here |now |to play |in json )?(?:(?:is|w(?:ill|ould) be) (?:to )?)?(?:[:=] )?"
)
_VERB = (
    r"(?:(?:play|choos|pick|select|tak|us|cast|prefer|recommend)(?:e|ing)?|chosen"
    r"|(?:go|stick|opt)(?:ing)? (?:with|for)) (?:to |the |my )?"
)
_WILL = r"ll|d|will|would|shall|should|must|a?m going to|want to|(?:(?:ha)?ve )?decided? to"
_PHRASE = (
    rf"(?:(?:i|we)(?: (?:{_WILL}))?|let s) (?:(?:just|now|simply|therefore) )?(?:{_VERB})?(?:: )?"
    rf"|(?:i (?:a?m|(?:ha)?ve) )?{_VERB}(?:: )?"
)
_CHOOSING = re.compile(
    rf"(?:{_CLAUSE_BEFORE})?(?:{_OPENER}|{_LABEL}){{0,4}}?"
    rf"(?:(?P<label>{_LABEL})|(?P<phrase>{_PHRASE})|{_SO})"
)
_RUNS_ON = re.compile(r"(?:[:,]|\b(?:play|choose|pick|is|or|and|not|but|than)) \Z")

_UNMARKED, _ALONE, _PHRASED, _STATED = range(4)  # how firmly a move is put


class _Ending(NamedTuple):
    action: int | None = None
    lead: str = ""  # all that comes before it
    firmness: int = _UNMARKED


def read_move(game: registry.GameLike, reply: str | None, mask: ArrayLike) -> int | None:
    """The legal action with which a reply ends, or None if its end leaves any doubt.

    The end may be `[move]`, `\\boxed{move}`, `<answer>move</answer>` or a JSON object with the key
    `"move"`. It must stand as a sentence of its own, or follow a label such as `Final Answer:`, or
    a plain phrase of choice such as `so I play`. After a label, or alone on the last line, it needs
    no brackets. Nothing else counts, and an earlier move never takes its place.

    Args:
        game: A name, a preset, a board file or a `Game`.
        reply: What the model wrote. None, as some services give for a refusal, names no move.
        mask: (actions,), true for the legal ones.

    Raises:
        InputError: If the reply is no text, the mask is misshapen, or two actions have one name.

    Examples:
        >>> legal = [False, False, False, True, True]
        >>> agents.read_move("wizard_race", "[advance] is risky, so I will [stay].", legal)
        4
        >>> print(agents.read_move("wizard_race", "[advance] or [stay]", legal))
        None
    """
    game, legal = registry.load(game), np.asarray(mask)
    if not isinstance(reply, str | None):
        raise InputError(f"a reply must be text, not {brief(reply)}")
    if legal.shape != (game.num_actions,):
        raise InputError(
            f"{game.label} needs a mask of shape ({game.num_actions},), not {legal.shape}"
        )
    action = action_in(reply or "", moves_by_name(tuple(game.action_names)))
    return action if action is not None and legal[action] else None


@functools.lru_cache(maxsize=64)
def moves_by_name(names: tuple[str, ...]) -> _Moves:
    moves = {_plain(name.casefold()): action for action, name in enumerate(names)}
    for action, name in enumerate(names):
        if action_in(f"[{name}]", moves) != action:
            raise InputError(
                f"no reply could name the action {name!r}: action_names must differ in more than "
                "case or punctuation"
            )
    return moves


def action_in(reply: str, moves: _Moves) -> int | None:
    text = reply.casefold()
    markers = [one for one in _REASONING.finditer(text) if _plain(one[0]) not in moves]
    if markers and not markers[-1]["end"]:
        return None
    text = _TOKEN_OR_FENCE.sub("\n", text[markers[-1].end() if markers else 0 :])
    copied = _COPIED_LINE.fullmatch(text.strip())
    return _chosen(_ending(copied[1] if copied else _BULLET.sub("- ", text), moves), moves)


def _chosen(last: _Ending, moves: _Moves) -> int | None:
    """The move, if its own sentence chooses it and no earlier one stands against that."""
    *before, own = _NEW_SENTENCE.split(last.lead)
    earlier, words = [one for one in before if _plain(one)], _words(own)
    above = _words(earlier[-1]) if earlier else ""
    if _RUNS_ON.search(above) or (above.endswith("? ") and not words):
        words = _words(earlier.pop()) + words
    if not (firmness := _firmness(last, words, moves)):
        return None
    for distance, sentence in enumerate(reversed(earlier)):
        other = _ending(sentence, moves)
        if rival := _firmness(other._replace(firmness=other.firmness or _ALONE), None, moves):
            stands = rival > firmness or (rival == firmness and not distance)
            is_undone = words.startswith(("actually ", "wait "))
            return None if other.action != last.action and stands and not is_undone else last.action
    return last.action


def _firmness(ending: _Ending, words: str | None, moves: _Moves) -> int:
    """How firmly these words, or else its lead, choose the move. 0 if they do not."""
    if ending.action is None:
        return 0
    words = _words(ending.lead) if words is None else words
    name = next(name for name in moves if moves[name] == ending.action)
    if not words:
        return ending.firmness
    if not (found := _CHOOSING.fullmatch(words.removesuffix(f"{name} : "))):
        return 0
    if found["label"]:
        return _STATED
    return ending.firmness and max(ending.firmness, _PHRASED if found["phrase"] else _ALONE)


def _ending(text: str, moves: _Moves) -> _Ending:
    text = text.rstrip(_EMPHASIS)
    text = text.rstrip("!") if text.endswith("!") else text.removesuffix(".").removesuffix("。")
    text = text.rstrip(_EMPHASIS).removesuffix("\\)").rstrip(_EMPHASIS)
    if tagged := _TAGGED.search(text):
        return _Ending(action_in(tagged[2], moves), text[: tagged.start()], _STATED)
    if (start := _opening(text)) is not None:
        lead, group = text[:start], text[start:]
        if group[0] == "[":
            return _Ending(_named(group, moves), lead, _STATED if "\\boxed" in group else _ALONE)
        if lead.rstrip().endswith("\\boxed"):
            return _Ending(_named(group, moves), lead.rstrip().removesuffix("\\boxed"), _STATED)
        with contextlib.suppress(ValueError, RecursionError):
            return _Ending(_in_json(group, moves), lead, _STATED)
    above, newline, line = text.rpartition("\n")
    if any(line.count(opening) != line.count(closing) for opening, closing in ("[]", "{}", "<>")):
        return _Ending()  # cut off
    words = f" {_plain(line)}"
    name = max((one for one in moves if words.endswith(f" {one}")), key=len, default="")
    lead = words.removesuffix(name).lstrip()
    return _Ending(moves.get(name), above + newline + lead, _UNMARKED if lead else _ALONE)


def _opening(text: str) -> int | None:
    """Where the bracket opens that the text ends by closing. Strings of JSON are passed over."""
    depth, pattern = 0, _BRACKETS_BACKWARDS.get(text[-1:])
    for mark in pattern.finditer(text[::-1]) if pattern else ():
        depth += (mark[0] in "]}") - (mark[0] in "[{")
        if not depth:
            return len(text) - mark.end()
    return None


def _in_json(text: str, moves: _Moves) -> int | None:
    pairs = json.loads(text, object_pairs_hook=list, strict=False)
    said = [value for key in _KEYS for name, value in pairs if _plain(name) == key]
    named = [_named(str(one), moves) if isinstance(one, str | int) else None for one in said]
    return named[0] if named and set(named) <= {named[0], None} else None


def _named(text: str, moves: _Moves) -> int | None:
    words = _plain(text)
    key = _KEY.match(words)
    bare = words[key.end() if key else 0 :].removesuffix(" .")
    return moves.get(words, moves.get(bare)) if words else None


def _plain(text: str) -> str:
    """Without markup, and with one space between all words and signs."""
    return " ".join(re.findall(r"\w+|\S", _MARKUP.sub(" ", text)))


def _words(text: str) -> str:
    return f"{_plain(text)} ".lstrip()
