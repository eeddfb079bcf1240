"""No test depends on luck, even if it gives a game or a generator no seed."""

import os
import random
import secrets
import sys
import zlib


def seed_all_dice(name):
    """Global generators, and the entropy of every game or generator that is given no seed."""
    import numpy as np  # only now, as it reads OPENBLAS_NUM_THREADS

    seed, process = zlib.crc32(name.encode()), os.getpid()
    entropy = random.Random(seed)

    def randbits(count):  # forked copies must not all draw the same
        return (entropy if os.getpid() == process else random.SystemRandom()).getrandbits(count)

    secrets.randbits = np.random.bit_generator.randbits = randbits
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
