"""`read_move`: only the way a reply ends counts."""

from pathlib import Path

import numpy as np
import pytest
from spellrace import agents, envs
from spellrace.agents.text.replies import moves_by_name
from support import decisions

ALFEA = envs.load("alfea")
PIG = str(Path(__file__).parents[2] / "examples/pig/pig.py")
FORMS = (
    "[{}]",
    "I play [{}].",
    "Final Answer: {}",
    "The final answer is {}.",
    r"\boxed{{{}}}",
    r"so $\boxed{{\text{{{}}}}}$",
    "<answer>{}</answer>",
    "I think.\n\n{}.",
    "**Move:** {}",
    '{{"move": "{}"}}',
)
BLUE = (
    " Blue.\n",
    "Not [red], as I said in [1]. So [ **Blue** ]",
    "[red] is crowded, so I play [blue]!",
    "Since red is not safe, I'll go with **[blue]**.",
    "After some thought, I pick [blue]",
    "Red is crowded. Let's go with [blue]",
    "To avoid a clash, I will choose [blue].",
    "I can't play red so I play [blue]",
    "Red flies far, but the safest option is [blue].",
    "### Conclusion:\nGiven the board, play [blue]",
    "1. [blue]\n2. [red]\n\n[blue]",
    'Here is my answer in JSON:\n```json\n{"move": "blue"}\n```',
    "I would not play [red].\n[blue]",
    "I don't like red\n[blue]",
    "Here is my final answer:\n\nI fly far.\n[blue]",
    "My move:\n[blue]",
    "I choose blue: [blue]",
    "Red is crowded. I choose blue: [blue]",
    "Red is crowded. I think the best move here is [blue].",
    "Red is crowded.\n\nI'm going to go with [blue].",
    "Red is crowded. On these grounds, final answer: blue",
    "I play [red]. Actually, I play [blue].",
    "Final answer: red\nNo, wait.\nFINAL ANSWER: [blue].",
    "[red]\nFinal Answer: blue",
    "Red does not fly far. **Final Answer:** `blue`",
    "### Final Answer\n\n**blue**",
    '[red] is crowded.\n{"move": "blue"}',
    "[red] is crowded.\nMove: blue",
    "- [red] flies 3\n- [blue] flies 4\n\n[blue]",
    "[[blue]]",
    r"I play \[blue\]",
    "\\[\n\\boxed{blue}\n\\]",
    r"The final answer is \(\boxed{[blue]}\).",
    "<answer>\nI play [blue].\n</answer>",
    "```\n[blue]\n```",
    '```json\n{\n  "why": "not [red], or \\"}\\"",\n  "move": "Blue",\n  "odds": {"a": 1}\n}\n```',
    '{"action": "[blue]", "rejected": ["red"]}',
    "{'move': 'blue'}",
    "[blue]<|im_end|>",
    "<think>Final Answer: red</think>[blue]",
    "Maybe [red]?</think>\n\nblue",
    "[THINK]Maybe [red]? No.[/THINK]blue",
    "<thinking>[red]</thinking>blue",
    "<seed:think>[red]</seed:think>blue",
    "◁think▷[red]◁/think▷blue",
    "<|begin_of_thought|>[red]<|end_of_thought|>blue",
    "<|START_THINKING|>[red]<|END_THINKING|><|START_RESPONSE|>blue<|END_RESPONSE|>",
    "<|channel|>analysis<|message|>[red]<|end|><|channel|>final<|message|>blue<|return|>",
)
DOUBTFUL = (
    None,
    "",
    "[3]",
    "Seat +1 will probably choose [red]",
    "Seat +1 will therefore choose [red]",
    "The leader is going to play [red].",
    "I doubt the answer is [red].",
    "Legal moves:\n[blue]\n[red]",
    "First option: [red]",
    "Reply in this format: [red]",
    'Reply in this format:\n{"move": "red"}',
    "Next turn I will [red].",
    "Next turn, I will play [red].",
    "I play green and then [red]",
    "I play blue. Red is the worst. [red]",
    "I choose blue because the others will pick [red].",
    "Which is the worst? [red]",
    "[red] (or blue)",
    "I play [blue]. Not [red].",
    "I play [blue]. NOT [red].",
    "I play [blue], not **[red]**",
    "I would not play red",
    "I won\N{RIGHT SINGLE QUOTATION MARK}t play [red].",
    "I will _never_ choose [red]",
    "I won't, whatever happens, play [red]",
    "I will not play\n[red]",
    "Do not play:\n[red]",
    "Anything but [red].",
    "Blue is better than [red].",
    "Steer clear of [red].",
    "I prefer blue to [red].",
    "Blue is superior to [red]",
    "I play blue, as opposed to [red].",
    "I play blue; stay away from: [red]",
    "I play blue. The crowded one is [red].",
    "I play [blue] now. Then [red].",
    "Blue first, then [red]",
    "The others will play [red].",
    "I decline to play [red]",
    "The worst move is [red].",
    "The worst move: red",
    "It isn't my final answer: red",
    r"Not \boxed{red}",
    "not <answer>red</answer>",
    'Avoid {"move": "red"}',
    "~~[red]~~",
    "[red] is bad.",
    "My opponent will play [red].",
    "If they fly, I play [red]",
    "Maybe [red]",
    "I could play [red]",
    "Should I play [red]?",
    "Why would I play [red]",
    "[red]...",
    "[red] or [blue]",
    "red or [blue]",
    "red, [blue]",
    "[red] [blue]",
    "[red], [blue]",
    "[red]/[blue]",
    "[red]\n[blue]",
    "[red]\nor\n[blue]",
    "red\nblue",
    "[red, blue]",
    "I play [red]. I play [blue].",
    "1. [red]\n2. [blue]",
    "* red\n* blue",
    "Final Answer: red, blue",
    "Final Answer: red or [blue]",
    "Final Answer: red\nFinal Answer: blue",
    "Final Answer: red Final Answer: blue",
    "Final Answer: red\n[blue]",
    r"\boxed{red} \boxed{blue}",
    "<answer>red</answer><answer>blue</answer>",
    '{"move": "red"}\n{"move": "blue"}',
    '{"move": "red", "move": "blue"}',
    '{"move": ["red", "blue"]}',
    '{"move": null, "why": "I play [red]"}',
    "[red] is crowded.\n[bleu]",
    "[red]\nFinal Answer: purple",
    "the options are [red] and [blue]. Let me count the",
    "the options are [red] and [blue]",
    "I play [red",
    r"\boxed{red",
    '{"move": "red"',
    "<think>I play [red]",
    "[THINK]I play [red]",
    "<think>hm</think>[blue]<think>I play [red]",
    "<think>I play [red]</think>",
    "<|channel|>analysis<|message|>I play [red]",
)


def read(reply, game=ALFEA, illegal=()):
    mask = [name not in illegal for name in game.action_names]
    action = agents.read_move(game, reply, mask)
    return None if action is None else game.action_names[action]


@pytest.mark.parametrize("reply", BLUE)
def test_a_clear_end_is_read(reply):
    assert read(reply) == "blue"


@pytest.mark.parametrize("reply", DOUBTFUL)
def test_a_doubtful_end_is_no_move(reply):
    assert read(reply) is None


def test_an_earlier_move_does_not_stand_in_for_an_illegal_one():
    assert read("I like [red].\nFinal Answer: blue", illegal=["blue"]) is None
    assert read("[red]\n[blue]", illegal=["red"]) is None


@pytest.mark.parametrize("name", ["alfea", "spellbook", "wizard_race", PIG])
def test_every_move_is_read_in_every_documented_form(name):
    game = envs.load(name)
    for move in game.action_names:
        assert [read(form.format(move), game) for form in FORMS] == [move] * len(FORMS)


@pytest.mark.parametrize("name", ["alfea", "spellbook", "wizard_race"])
def test_an_echo_of_the_prompt_is_no_move_wherever_it_is_cut_off(name):
    game = envs.load(name)
    observation, mask = next(row for row in zip(*decisions(game), strict=True) if row[1].sum() > 1)
    prompt, last = agents.TextAgent(game, str).prompt(observation, mask), np.flatnonzero(mask)[-1]
    ends = range(prompt.index("# Situation"), len(prompt) + 1)
    assert {agents.read_move(game, prompt[:end], mask) for end in ends} == {None}
    assert agents.read_move(game, f"{prompt}\nI do not know.", mask) is None
    assert agents.read_move(game, f"{prompt}\n{game.action_names[last]}", mask) == last


def test_a_line_of_the_prompt_is_an_answer():
    game, move = envs.load("spellbook"), "cast Tailwind on self"
    assert [read(f"{mark}[{move}] (to 23: trees)", game) for mark in ("", "- ")] == [move] * 2
    assert read("[cast tailwind on seat+1]", game) == "cast Tailwind on seat +1"

    def copies(prompt):
        return f"The last is best.\n{prompt.splitlines()[-3].removeprefix('- ')}"

    for board in (game, ALFEA):
        observations, masks = (part[:200] for part in decisions(board))
        agent = agents.TextAgent(board, copies)
        actions = agent.act(observations, masks, np.random.default_rng(0))
        assert actions.tolist() == [np.flatnonzero(mask)[-1] for mask in masks]
        assert agent.answers.retried == 0 < agent.answers.choices


def test_long_and_unbalanced_replies_are_read_to_their_end():
    for filler in ("[", "]", "{", '"\\', "\\boxed{", "<answer>", " ", "\n", "move: ", "[red] "):
        assert read(filler * 20_000 + " no") is None
        assert read(filler * 20_000 + "\nEnough.\n[blue]") == "blue"
    assert read('{"a":' * 20_000 + "1" + "}" * 20_000) is None


def test_moves_may_have_any_names_that_a_reply_can_tell_apart():
    names = ("think", "no", "-1", "1", "Uno!", "move: left", "left", "a.", "(0, 1)")
    assert list(moves_by_name(names).values()) == list(range(len(names)))
    with pytest.raises(envs.InputError, match="differ in more than case"):
        moves_by_name(("Roll", "roll"))


def test_a_wrong_reply_or_mask_is_refused():
    with pytest.raises(envs.InputError, match="must be text"):
        read([{"content": "[red]"}])
    with pytest.raises(envs.InputError, match=r"mask of shape \(7,\)"):
        agents.read_move(ALFEA, "[red]", [[True] * 7])
