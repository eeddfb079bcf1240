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
)
_EMPHASIS = " \t\r\n\xa0*_`$\"'\u2018\u2019“”"
_MARKUP = re.compile(rf"\\(?:boxed|text|math)[a-z]*|[\\{{}}\[\]<>{_EMPHASIS}]")
_KEYS = ("move", "final answer", "answer", "action", "choice")
_LABEL = re.compile(rf"\b(?:{'|'.join(_KEYS)})(?: is\b ?:?| ?:) ?")
_TAGGED = re.compile(r"<(answer|move|action)>([^<]*+)</\1>\Z")
_BRACKETS_BACKWARDS = {"]": re.compile(r"[\[\]]"), "}": re.compile(r'"(?:[^"]|"\\)*+"?|[{}]')}
_BULLET = re.compile(r"\s*+(?:[-*+•]|\w{1,2}[.)])\s[\W_]*+")
_NEW_SENTENCE = re.compile(r"(?<!\be\.g)(?<!\bvs)[.!?][*_\"')]{0,4}\s|[\n。]")
_NEW_CLAUSE = re.compile(
    r"(?:[,;\u2013\u2014]| - |\band|\bbut) ?(?=(?:i|we|my|the|let)\b)"
    r"|(?<!not )\b(?:so|therefore|thus|hence|however|actually)\b"
)
_CONDITION = re.compile(r"\b(?:if|unless|whether|suppose|assuming)\b")
_DOUBTS = (
    r"\b(?:not?|never|neither|nor|cannot|\w{2,6}n['\u2019]t|dont|wont|cant|without|except|than"
    r"|instead of|avoid\w*|reject\w*|refus\w+|rul\w+ out|against|bad|wors[te]|wrong|poor|weak\w*"
    r"|risk\w+|mistake|blunder|terrible|foolish|unwise|illegal|invalid|least|tempt\w+|regret"
    r"|nobody|none|hardly|unlikely|little|hate|dislike|skip\w*|forget|exclud\w+|eliminat\w+|unsafe"
    r"|dangerous|silly|stupid|useless|pointless|los[ei]\w*|wonder\w*|(?:should|would|shall|do) i"
    r"|or|either|versus|vs|maybe|perhaps|possib\w+|might|may|could|can|consider|about|example|e\.g"
    r"|options|moves|choices|(?:one|an) option|option \w|another|also|alternative\w*|otherwise"
    r"|opponents?|they|their|he|she|his|her|last|previous\w*|earlier|was|were|ended"
    r"|others|every(?:one|body)|rivals?|declin\w+|done with)"
)
_DOUBT = re.compile(rf"{_DOUBTS}\b")
_RUNS_ON = re.compile(rf"(?:{_DOUBTS}|\bplay|\bchoose|\bpick|:)\Z")
_WORDS_OF_CHOICE = (
    r"(?:play|choos|pick|select|tak|us|go|cast|fly|mov)(?:e|ing)?|chose|chosen|prefer|recommend"
    r"|suggest|say|do|make|with|for|on|to|is|be|will|shall|should|must|i|\w{1,3}['\u2019](?:ll|s)"
    r"|answer|action|choice|card|now|just|simply|definitely|finally|instead|ok|okay|yes"
)
_CHOOSING = re.compile(
    rf"(?:\A|[:,=>→\u2013\u2014-]|\b(?:{_WORDS_OF_CHOICE}|then)(?: the| my| a)?)\Z"
)
# Beside another move, only these words leave no doubt which of the two is chosen.
_PLAIN_WORD = re.compile(
    rf"{_WORDS_OF_CHOICE}|i['\u2019][dm]|am|we|would|want|think|believe|decided?|decision|conclusion"
    r"|the|my|our|a|this|that|here|final|best|better|optimal|safe(?:r|st)?|strongest|option|bet"
)


class _Ending(NamedTuple):
    action: int | None = None
    lead: str = ""  # all that comes before it
    stated: bool = False  # as the answer, and not merely put in brackets or on a line


def read_move(game: registry.GameLike, reply: str | None, mask: ArrayLike) -> int | None:
    """The legal action with which a reply ends, or None if its end leaves any doubt.

    The end may be `[move]`, `\\boxed{move}`, `Final Answer: move`, `<answer>move</answer>`, a JSON
    object with the key `"move"`, or a line with the move alone. It does not count if words follow
    it, if it is denied, asked about or listed with others, or if it lies within reasoning. An
    earlier move never takes its place.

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
    action = _action_in(reply or "", moves_by_name(tuple(game.action_names)))
    return action if action is not None and legal[action] else None


@functools.lru_cache(maxsize=64)
def moves_by_name(names: tuple[str, ...]) -> _Moves:
    moves = {_plain(name.casefold()): action for action, name in enumerate(names)}
    for action, name in enumerate(names):
        if _action_in(f"[{name}]", moves) != action:
            raise InputError(
                f"no reply could name the action {name!r}: action_names must differ in more than "
                "case or punctuation"
            )
    return moves


def _action_in(reply: str, moves: _Moves) -> int | None:
    text = reply.casefold()
    markers = [one for one in _REASONING.finditer(text) if _plain(one[0]) not in moves]
    if markers and not markers[-1]["end"]:
        return None
    last = _answer(_TOKEN_OR_FENCE.sub("\n", text[markers[-1].end() if markers else 0 :]), moves)
    # Answers in a row are a list of them, unless only the last is stated as the answer.
    earlier = _answer(last.lead, moves)
    is_listed = earlier.action not in (None, last.action) and earlier.stated >= last.stated
    return None if is_listed else last.action


def _answer(text: str, moves: _Moves) -> _Ending:
    """The move at the end, if the words that lead up to it choose it."""
    action, lead, stated = _ending(text, moves)
    if action is None or (not stated and _BULLET.fullmatch(lead.rpartition("\n")[2])):
        return _Ending()
    above = lead.rstrip(_EMPHASIS + "\\(#")
    lead = above if _RUNS_ON.search(above[-40:]) else lead
    *earlier, sentence = _NEW_SENTENCE.split(lead)
    clause = _NEW_CLAUSE.split(sentence)[-1]
    words = " ".join(re.sub(r"[*_`$\"“”#\\]|(?<=\\)\(|'(?!\w)", " ", clause).split())
    stated = stated or bool(_LABEL.search(words))
    nearby = words if stated else " ".join([*[*filter(str.strip, earlier)][-1:], sentence])
    if (
        _CONDITION.search(sentence)
        or _DOUBT.search(words)
        or re.search(r"[\]}]|</", words)  # another answer
        or (_mentioned(nearby, moves) - {action} and not _only_chooses(words, action, moves))
    ):
        return _Ending()
    before = lead[: len(lead) - len(clause)]
    return _Ending(action, before, stated) if stated or _CHOOSING.search(words) else _Ending()


def _mentioned(text: str, moves: _Moves) -> set[int]:
    words = _plain(text)
    return {moves[name] for name in moves if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", words)}


def _only_chooses(words: str, action: int, moves: _Moves) -> bool:
    own = next(name for name in moves if moves[name] == action)
    others = re.findall(r"[\w'\u2019]+", words.replace(own, " "))
    return _mentioned(words, moves) <= {action} and all(map(_PLAIN_WORD.fullmatch, others))


def _ending(text: str, moves: _Moves) -> _Ending:
    text = text.rstrip(_EMPHASIS)
    text = text.rstrip("!") if text.endswith("!") else text.removesuffix(".").removesuffix("。")
    text = text.rstrip(_EMPHASIS).removesuffix("\\)").rstrip(_EMPHASIS)
    if tagged := _TAGGED.search(text):
        return _Ending(_action_in(tagged[2], moves), text[: tagged.start()], True)
    if (start := _opening(text)) is not None:
        lead, group = text[:start], text[start:]
        if group[0] == "[":
            return _Ending(_named(group, moves), lead, "\\boxed" in group)
        if lead.rstrip().endswith("\\boxed"):
            return _Ending(_named(group, moves), lead.rstrip().removesuffix("\\boxed"), True)
        with contextlib.suppress(ValueError, RecursionError):
            return _Ending(_in_json(group, moves), lead, True)
    above, newline, line = text.rpartition("\n")
    if any(line.count(opening) != line.count(closing) for opening, closing in ("[]", "{}", "<>")):
        return _Ending()  # cut off
    words = _plain(line.lstrip("#"))
    if labels := list(_LABEL.finditer(words)):
        lead, said = words[: labels[-1].end()], words[labels[-1].end() :]
        lead = lead.replace("n t ", "n't ")  # `_plain` took the apostrophe for a quotation mark
        return _Ending(moves.get(said), above + newline + lead, True)
    return _Ending(None if _BULLET.match(line) else _named(words, moves), above + newline)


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
    label = _LABEL.match(words)
    bare = words[label.end() if label else 0 :].removesuffix(".")
    return moves.get(words, moves.get(bare)) if words else None


def _plain(text: str) -> str:
    return " ".join(_MARKUP.sub(" ", text).split())
