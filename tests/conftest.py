import os
from pathlib import Path

import hypothesis

# Before anything imports spellrace, so that tests and their subprocesses share one cache.
os.environ.setdefault("SPELLRACE_CACHE", str(Path(__file__).parents[1] / ".pytest_cache/spellrace"))
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each core has a test worker of its own

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")
