"""Board games for reinforcement learning: `envs`, `agents`, `evaluation` and `training`."""

from .common import moved

__version__ = "0.1.0"

moved.redirect_imports()
