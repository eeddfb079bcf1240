"""Hints and the review."""

import pytest
from spellrace import agents, envs
from spellrace.evaluation.advice.adviser import Adviser
from spellrace.evaluation.advice.review import review
from spellrace.evaluation.continuations import wins_after
from support import arranged, played

ROLL, STRIKE_FIRST, STRIKE_SECOND = 0, 1, 2
TAILWIND, GUST, WARD = 0, 1, 4
DUEL = ROLL, 1, ROLL, 1  # both roll 2


@pytest.mark.parametrize(
    ("name", "seat", "moves"),
    [
        ("alfea", 0, lambda secret: (0, 1, 2, *[secret] * 3, 2, 3, 3, 5, 5, 5)),
        ("spellbook", 0, lambda secret: (ROLL, 0, GUST, ROLL, 1, secret)),
    ],
)
def test_a_hint_is_the_same_whatever_the_others_hold(name, seat, moves):
    game = envs.load(name)
    one, other = (played(game.new_state(), *moves(secret)) for secret in (TAILWIND, WARD))
    assert one.view()["hands"][1] != other.view()["hands"][1]
    adviser = Adviser(game)
    adviser.games = 200
    advice = adviser.advise(one, seat)
    assert advice == adviser.advise(other, seat)
    assert len({chance.value for chance in advice.chances.values()}) > 1


@pytest.mark.parametrize("seat", [0, 1])
def test_games_played_on_agree_with_the_exact_chances(seat):
    game = envs.load("wizard_race")
    game = envs.load(game, first_player=1 - seat)
    state = played(arranged(game, positions=[[62, 61], [61, 62]][seat]), ROLL, 0)
    advice = Adviser(game).advise(state, seat)
    wins = wins_after(state, seat, [1, 2], ("optimal", agents.load("optimal", game)), 20_000, 0)
    assert (advice.exact, advice.action) == (True, STRIKE_FIRST)
    assert wins.mean(axis=1) == pytest.approx([c.value for c in advice.chances.values()], abs=0.01)


def test_the_review_charges_a_slip_its_exact_cost_and_a_best_choice_nothing():
    game = envs.load("wizard_race")
    adviser = Adviser(game)
    chances = adviser.advise(played(game.new_state(), *DUEL), 0).chances
    choices, (slip,) = review(adviser, envs.Replay(game, [*DUEL, STRIKE_SECOND]), 0)
    assert (choices, slip.action, slip.better) == (1, STRIKE_SECOND, STRIKE_FIRST)
    assert slip.cost.value == pytest.approx(chances[1].value - chances[2].value)
    assert review(adviser, envs.Replay(game, [*DUEL, STRIKE_FIRST]), 0) == (1, [])


def test_a_review_by_estimates_finds_a_win_that_was_thrown_away():
    game = envs.load("spellbook", tiles=10, events=[])
    begun = ROLL, 2, TAILWIND, ROLL, 3, ROLL, 4, ROLL, 4  # on 8 with a Tailwind, against 9
    adviser = Adviser(game)
    _, slips = review(adviser, envs.Replay(game, [*begun, ROLL]), 0)
    assert not adviser.exact
    # Only a 1 falls short of the Hat, into a duel which the one who was there mostly wins.
    assert 1 / 12 < slips[0].cost.low < slips[0].cost.high < 1 / 6


def test_a_critics_forecasts_agree_with_games_that_are_played_to_their_end():
    game = envs.load("spellbook")
    adviser, champion = Adviser(game), ("champion", agents.load("champion-v2", game))
    state = played(game.new_state(), ROLL, 0, GUST, ROLL, 1, TAILWIND)
    legal = state.legal_actions(0)
    forecast = adviser.wins(state, 0, legal, adviser.games)
    whole = wins_after(state, 0, legal, champion, 2000, 1)
    assert forecast.std() < whole.std() / 2 and len(legal) == 3
    assert forecast.mean(axis=1) == pytest.approx(whole.mean(axis=1), abs=0.04)
    for worse in (1, 2):
        lead, sure = adviser.lead(forecast[0], forecast[worse]), whole[0] - whole[worse]
        margin = 1.96 * sure.std() / len(sure) ** 0.5
        assert lead.low - margin < sure.mean() < lead.high + margin
        assert 0.03 < lead.high - lead.low < 2 * margin
