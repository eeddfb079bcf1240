"""A `TextAgent` whose `ask` is async, and the games and seats in its transcripts."""

import asyncio
import contextvars
import json
import re
import shutil
from collections import defaultdict

import numpy as np
import pytest
from spellrace import agents, envs, evaluation
from support import ROOT, decisions

ALFEA = envs.load("alfea")


def first_move(prompt):
    """It names none for some prompts, so those are played at random."""
    return "hm" if "- [red]" in prompt else re.search(r"^- (\[.+?\])", prompt, re.MULTILINE)[1]


async def at_once(prompt):
    return first_move(prompt)


def played(ask, count=32, **options):
    observations, masks = decisions(ALFEA, count, 1)
    rows = np.flatnonzero(masks.sum(axis=1) > 1)[:count]
    agent = agents.TextAgent(ALFEA, ask, **options)
    return agent.act(observations[rows], masks[rows], np.random.default_rng(0)).tolist()


@pytest.mark.parametrize(("options", "limit"), [({}, 16), ({"threads": 4}, 4)])
def test_calls_are_under_way_together_up_to_the_limit(options, limit):
    meeting, under_way, most = asyncio.Barrier(limit), [], []  # it binds to the first loop

    async def ask(prompt):
        under_way.append(prompt)
        most.append(len(under_way))
        await asyncio.wait_for(meeting.wait(), 20)
        under_way.remove(prompt)
        return re.search(r"^- (\[.+?\])", prompt, re.MULTILINE)[1]

    assert played(ask, **options) == played(ask, **options)
    assert (max(most), len(most)) == (limit, 64)


def test_it_plays_the_same_however_it_is_called_and_whichever_reply_comes_first():
    rng, caller = np.random.default_rng(0), contextvars.ContextVar("caller")

    async def shuffled(prompt):
        await asyncio.sleep(rng.random() / 200)
        return first_move(prompt)

    async def batched(prompts):
        return await asyncio.gather(*map(shuffled, prompts))

    async def consulting(prompt):
        played(at_once, 2)
        return caller.get()(prompt)

    async def in_a_notebook():
        caller.set(first_move)
        return played(consulting)

    wanted = played(first_move)
    assert played(shuffled) == played(batched, batch_size=5) == wanted
    assert played(lambda prompt: shuffled(prompt)) == asyncio.run(in_a_notebook()) == wanted


@pytest.mark.parametrize("error", [ConnectionError, SystemExit, asyncio.CancelledError])
def test_no_call_is_begun_after_an_error_and_the_next_agent_plays(error):
    calls = []

    async def ask(prompt):
        calls.append(prompt)
        if len(calls) == 3:
            raise error
        await asyncio.sleep(0.001)
        return "[red]"

    with pytest.raises(error):
        played(ask)
    assert len(calls) == 3
    assert played(at_once) == played(first_move)


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


class Reversing:
    def __init__(self, inner):
        self.inner = inner

    def act(self, observations, masks, rng):
        return self.inner.act(observations[::-1], masks[::-1], rng)[::-1]


@pytest.mark.parametrize("mixed", [False, True])
def test_a_transcript_has_each_games_and_seats_choices_in_order(mixed, tmp_path):
    agent = agents.TextAgent("wizard_race", at_once, transcripts=tmp_path / "said.jsonl")
    agent = agents.Population([agents.load("greedy", "wizard_race"), agent]) if mixed else agent
    evaluation.record("wizard_race", agent, games=12, out=tmp_path / "games.npz")
    recorded, wanted, told = np.load(tmp_path / "games.npz"), defaultdict(list), defaultdict(list)
    for game, seat, seen, mask, action in zip(
        *(recorded[key] for key in ("games", "seats", "observations", "masks", "actions")),
        strict=True,
    ):
        wanted[game, seat] += [(seen.tolist(), action)] * int(mask.sum() > 1)
    for line in lines_of(tmp_path / "said.jsonl"):
        told[line["game_id"], line["seat"]].append((line["observation"], line["action"]))
    assert told == {
        place: own for place, own in wanted.items() if own and (not mixed or place in told)
    }
    assert {seat for _, seat in told} == {0, 1}


def test_rows_that_another_agent_has_moved_are_given_no_game(tmp_path):
    agent = agents.TextAgent(ALFEA, first_move, transcripts=tmp_path / "said.jsonl")
    evaluation.match(ALFEA, Reversing(agent), games=3)
    first = lines_of(tmp_path / "said.jsonl")[0]
    assert (first["game_id"], first["seat"]) == (None, None)


def test_an_old_transcript_stays_whole_and_new_lines_only_add_keys(tmp_path):
    old = ROOT / "tests/released/30e369c/transcript.jsonl"
    shutil.copy(old, file := tmp_path / "said.jsonl")
    evaluation.match(ALFEA, agents.TextAgent(ALFEA, at_once, transcripts=file), games=1)
    assert file.read_bytes().startswith(old.read_bytes())
    first, *_, last = lines_of(file)
    assert last.keys() ^ first.keys() == {"game_id", "seat", "slot"}
    assert first["version"] == last["version"] == 1
