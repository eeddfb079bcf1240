"""Importing this loads what a server needs, so that those forked afterwards start at once."""

import gc

import serving  # noqa: F401
from spellrace import envs, evaluation
from support import random_walk

for name in ("alfea", "spellbook"):
    evaluation.match(name, "greedy", 1, progress=False)
    for state in random_walk(envs.load(name), limit=20):
        state.observation(0)
gc.freeze()  # or each would copy all of its memory as it looks for garbage
