"""Invariants, over random settings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spellrace import envs
from spellrace.agents.search.observation_check import check_imaginable
from support import alfea_games, any_game, race_games, random_walk

seeds = st.integers(0, 1000)


@given(alfea_games(), seeds)
def test_chips_are_conserved(game, seed):
    settings = game.settings
    for state in random_walk(game, seed):
        view = state.view()
        flight = np.sum([view["pile"], view["played"], *view["hands"]], axis=0)
        assert flight.tolist() == [settings.chips_per_colour] * settings.colours
        magic = sum(view["magic"]) + view["trix_magic"] + view["prizes_left"]
        assert magic == sum(settings.prizes) * view["round"]


@given(alfea_games(), seeds)
def test_observed_flights_are_the_flights_that_the_rules_give(game, seed):
    for state in random_walk(game, seed, limit=60):
        view, colours = state.view(), range(game.settings.colours)
        seen = game.layout.by_seat(state.observation(0), "flights") * len(colours)
        for seat, position in enumerate(view["positions"]):
            flying = position < game.alfea
            flights = [game.landing(view, seat, c) - position if flying else 0 for c in colours]
            assert np.rint(seen[seat]).tolist() == flights


@given(race_games(), seeds)
def test_wizards_stay_on_the_board_and_returns_sum_to_zero(game, seed):
    for state in random_walk(game, seed):
        view = state.view()
        assert all(0 <= position <= game.settings.hat for position in view["positions"])
        assert all(0 <= sum(hand) <= game.hand_limit for hand in view.get("hands", []))
        assert sum(state.returns()) == pytest.approx(0)


@given(any_game, seeds)
def test_every_node_is_well_formed(game, seed):
    for state in random_walk(game, seed, limit=150):
        acting = [seat for seat in range(game.num_players) if state.legal_actions(seat)]
        everyone = list(range(game.num_players))
        assert acting == {"turn": [state.seat], "simultaneous": everyone}.get(state.kind, [])
        assert sum(p for _, p in state.chance_outcomes()) == pytest.approx(
            int(state.kind == "chance")
        )
        for seat in everyone:
            observation = state.observation(seat)
            assert ((game.layout.low <= observation) & (observation <= game.layout.high)).all()
            assert observation[game.layout["acting"]] == (seat in acting)


@given(any_game, seeds)
def test_a_batch_is_its_games_played_singly(game, seed):
    """With `record`, `state` plays the game again node by node, drawing each outcome apart."""
    batch = envs.batch_env(game, 3, seed, autoreset=False, observe_all=True, record=True)
    step, returns = batch.reset(), 0
    for _ in range(12):
        for slot in range(3):
            state = batch.state(slot)
            assert (step.terminated | step.truncated)[slot] == (state.kind == "terminal")
            assert step.truncated[slot] == state.truncated
            for seat in range(game.num_players):
                assert (step.observations[slot, seat] == state.observation(seat)).all()
                legal = state.legal_actions(seat)
                assert step.acting[slot, seat] == bool(legal)
                assert step.masks[slot, seat].nonzero()[0].tolist() == (legal or [game.idle_action])
        step = batch.step(batch.random_actions())
        returns = returns + step.rewards
    assert returns == pytest.approx(np.array([batch.state(slot).returns() for slot in range(3)]))


@given(any_game, seeds)
def test_what_a_seat_draws_is_hidden_from_the_others_and_shown_to_it(game, seed):
    for state in random_walk(game, seed, limit=80):
        view, outcomes = state.view(), state.chance_outcomes()
        if view["phase"] not in ("draw", "card") or len(outcomes) < 2:
            continue
        drawer, one, other = view.get("drawer", view.get("mover")), state.clone(), state.clone()
        one.apply(outcomes[0][0])
        other.apply(outcomes[-1][0])
        for seat in range(game.num_players):
            hidden = seat != drawer and not game.open_hands
            assert (one.observation(seat) == other.observation(seat)).all() == hidden
            assert (one.information_state(seat) == other.information_state(seat)) == hidden
            if hidden:
                assert one.legal_actions(seat) == other.legal_actions(seat)


@given(any_game, seeds)
def test_a_state_imagined_from_an_observation_shows_that_observation(game, seed):
    batch = envs.batch_env(game, 16, seed)
    step = batch.reset()
    for _ in range(20):
        check_imaginable(game, step.observations[step.acting], step.masks[step.acting])
        step = batch.step(batch.random_actions())
    with pytest.raises(envs.InputError, match="row 0"):
        check_imaginable(game, 0 * step.observations[step.acting], step.masks[step.acting])


@given(race_games(), seeds)
def test_a_race_observation_does_not_depend_on_the_past(game, seed):
    for state in random_walk(game, seed, limit=100):
        if state.kind == "turn":
            record = state.record.copy()
            for stale in ("turns", "event", "face", "attack", "duelling", "attackers_points"):
                record[stale] = 0
            if state.view()["phase"] != "dice_choice":
                record["lower_die"] = record["higher_die"] = 0
            twin = envs.State(game, record)
            assert (twin.observation(state.seat) == state.observation(state.seat)).all()
