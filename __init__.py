"""Board games for reinforcement learning: `envs`, `agents`, `evaluation` and `training`."""

__version__ = "0.4.0"
