import gc
import os
import shutil
from pathlib import Path

import hypothesis
import pytest
from dice import seed_all_dice

# Before anything imports spellrace, so that tests and their subprocesses share one cache.
os.environ.setdefault("SPELLRACE_CACHE", str(Path(__file__).parents[1] / ".pytest_cache/spellrace"))
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each core has a test worker of its own
gc.set_threshold(50_000)  # compiling makes millions of objects, beside all that torch keeps

pytest_plugins = ["shortcuts"]

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(fixturedef):
    seed_all_dice(fixturedef.argname)  # the same, whichever test asks for it first


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item):
    seed_all_dice(item.name)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    program = os.environ.get("CHROMIUM") or next(filter(None, found), None)
    with sync_playwright() as playwright:
        offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=program, args=offline)
