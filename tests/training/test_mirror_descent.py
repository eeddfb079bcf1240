import numpy as np
import pytest
from spellrace import agents, envs, training
from support import decisions

GAME = envs.load("spellbook", tiles=12, events=[], hand_limit=1)
QUICK = {"streams": 16, "rollout": 8, "batch_size": 32, "evaluation_games": 8}


def test_a_uniform_magnet_keeps_the_policy_near_uniform(tmp_path):
    game, seen = "alfea", decisions("alfea", steps=2)

    def unevenness(name, **settings):
        run = training.train(
            game, tmp_path / name, steps=1024, checkpoint_steps=1024, **QUICK, **settings
        )
        policy = agents.load(f"{run.folder}@last:sample=true", game).probabilities(*seen)
        return np.abs(policy - seen[1] / seen[1].sum(axis=1, keepdims=True)).mean()

    assert unevenness("pulled", magnet=10) < unevenness("free") / 3


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"magnet": 0.1, "algorithm": "lookahead"}, "needs algorithm=ppo"),
        ({"proximal": 0.1, "learner": "stock"}, "learner=fast"),
        ({"magnet_rate": 0.1}, "needs a magnet above 0"),
        ({"magnet": -1}, "magnet cannot be -1"),
    ],
)
def test_it_is_refused_where_it_cannot_apply(tmp_path, settings, words):
    with pytest.raises(envs.InputError, match=words):
        training.train(GAME, tmp_path, **settings)
