"""The modules that the first zips of `FastPPO` name, so that Stable-Baselines3 can load those."""

import sys

from .algorithms.ppo import muon
from .models import policies

sys.modules |= {f"{__name__}.muon": muon, f"{__name__}.policy": policies}
