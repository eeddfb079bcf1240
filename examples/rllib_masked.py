"""Masked PPO in RLlib, against a random player. `make examples` installs what it needs."""

import gymnasium
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.tune.registry import register_env
from spellrace.evaluation import private_ray


def make_env(config: dict) -> gymnasium.Env:
    """RLlib's masking module wants the key `observations`, and a mask of floats."""
    env = gymnasium.make("spellrace.envs:spellrace/Spellbook-v0", illegal_action="raise")
    space = gymnasium.spaces.Dict(
        observations=env.observation_space["observation"],
        action_mask=gymnasium.spaces.Box(0, 1, (env.action_space.n,)),
    )
    return gymnasium.wrappers.TransformObservation(
        env,
        lambda seen: {
            "observations": seen["observation"],
            "action_mask": seen["action_mask"].astype("float32"),
        },
        space,
    )


with private_ray():
    register_env("spellbook", make_env)
    algorithm = (
        PPOConfig()
        .environment("spellbook")
        .env_runners(num_env_runners=0)
        .training(train_batch_size_per_learner=2000, num_epochs=4, lr=1e-3)
        .rl_module(rl_module_spec=RLModuleSpec(module_class=ActionMaskingTorchRLModule))
        .build_algo()
    )
    # One iteration holds too few games to show progress, so each line averages several.
    for first in range(1, 31, 5):
        returns = [algorithm.train()["env_runners"]["episode_return_mean"] for _ in range(5)]
        print(f"iterations {first} to {first + 4}: mean return {sum(returns) / 5:.2f}")
    algorithm.stop()
