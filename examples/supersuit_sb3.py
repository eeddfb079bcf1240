"""SuperSuit's wrappers on the Parallel env, and Stable-Baselines3's PPO with shared weights.

SuperSuit's vector env carries no masks, so an illegal action is replaced by a legal one. The
observations are changed, so the result is rated in the wrapped env too.
"""

import warnings

import numpy as np
import supersuit
import torch
from spellrace import envs
from spellrace.evaluation import Moments
from stable_baselines3 import PPO
from stable_baselines3.common.utils import set_random_seed

warnings.filterwarnings("ignore", "action .* is illegal")
set_random_seed(0)
torch.set_num_threads(1)


def make_env():
    env = envs.parallel_env("alfea", observation="flat", players=2, rounds=1, fountain=18, glory=0)
    env = supersuit.pad_observations_v0(env)
    env = supersuit.normalize_obs_v0(env)
    env = supersuit.frame_stack_v1(env, 2)
    return supersuit.agent_indicator_v0(env)


def team_wins(choose):
    env, wins = make_env(), []
    for seed in range(400):
        seen, infos = env.reset(seed=seed)
        while env.agents:
            actions = choose(np.stack(list(seen.values())), infos)
            seen, rewards, _, _, infos = env.step(dict(zip(seen, actions, strict=True)))
        wins.append(rewards["player_0"])
    return Moments((0, 1)).add(np.array([wins])).estimates()[0]


many = supersuit.pettingzoo_env_to_vec_env_v1(make_env())
many = supersuit.concat_vec_envs_v1(many, 32, base_class="stable_baselines3")
model = PPO("MlpPolicy", many, 3e-3, n_steps=32, batch_size=256, n_epochs=4, gae_lambda=0.8)
model.learn(50_000)

trained = team_wins(lambda seen, infos: model.predict(seen, deterministic=True)[0])
chance = team_wins(
    lambda seen, infos: [np.random.choice(i["action_mask"].nonzero()[0]) for i in infos.values()]
)
print(f"the team wins {trained.percent()}, and at random {chance.percent()}")
assert trained.low > chance.high
