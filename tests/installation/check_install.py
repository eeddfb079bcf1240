"""Install spellrace as a user would, in a new environment outside the checkout, and use it.

`wheel` builds one from the sdist; `git` installs from the repository's last commit.
"""

import http.client
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).resolve().parents[2]
OWN_AGENT = """
class Lowest:
    def __init__(self, game): pass
    def act(self, observations, masks, rng): return masks.argmax(axis=1)
"""


def run(*command, cwd, fails=False):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if bool(done.returncode) != fails:
        sys.exit(f"{command} exited with {done.returncode}:\n{done.stdout}\n{done.stderr}")
    return done.stderr if fails else done.stdout


def check_page(spellrace, project):
    command = [spellrace, "serve", "--agent=run", "--port=0", "--no-browser", "--json"]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE) as server:
        try:
            address = urlsplit(json.loads(server.stdout.readline())["url"]).netloc
            connection = http.client.HTTPConnection(address)
            for file in (ROOT / "web/static").iterdir():
                connection.request("GET", f"/{file.name}")
                assert connection.getresponse().read() == file.read_bytes()
        finally:
            server.kill()


def check(source, folder):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", folder / "dist", ROOT, cwd=folder)
        wheel = next((folder / "dist").glob("*.whl"))
        assert wheel.stat().st_size < 20e6
        url = wheel.as_uri()
    else:
        url = f"git+file://localhost{ROOT}"  # older pips insist on a host
    run(sys.executable, "-m", "venv", "env", cwd=folder)
    python, spellrace = folder / "env/bin/python", folder / "env/bin/spellrace"
    install = (
        python,
        "-m",
        "pip",
        "install",
        "--no-compile",
        "--constraint",
        ROOT / "constraints.txt",
    )

    # A researcher's folder, with packages that have the names of ours.
    project = folder / "project"
    for package in ("envs", "agents"):
        (project / package).mkdir(parents=True)
        (project / package / "__init__.py").write_text(OWN_AGENT)
    train = spellrace, "train", "wizard_race", "--out=run", "--steps=1"
    rate = python, "-m", "spellrace", "tournament", "wizard_race", "--games=600", "--json"

    run(*install, f"spellrace @ {url}", cwd=folder)
    assert "'train' extra" in run(*train, cwd=project, fails=True)
    assert "'web' extra" in run(spellrace, "serve", cwd=project, fails=True)
    summary = json.loads(run(*rate, "champion", "agents:Lowest", "--out=rated", cwd=project))
    assert summary["games"] == 600
    assert (project / "rated/report.html").exists()

    run(*install, shutil.copytree(ROOT / "examples/pig", folder / "pig_source"), cwd=folder)
    pig = spellrace, "tournament", "pig", "steady", "random", "--games=100", "--json"
    assert json.loads(run(*pig, cwd=project))["standings"][0]["agent"] == "steady"

    run(*install, f"spellrace[train,web] @ {url}", cwd=folder)
    run(*train, cwd=project)
    assert len(json.loads(run(*rate, "run", "greedy", cwd=project))["standings"]) == 2
    score = spellrace, "benchmark", "alfea_strangers-v1", "teammate", "--games=64", "--out=scored"
    assert json.loads(run(*score, "--json", cwd=project))["methods"][0]["score"]["low"] > 0
    assert (project / "scored/report.html").exists()
    check_page(spellrace, project)
    print(f"The {source} install plays, trains, serves, and runs a tournament and the benchmark.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(sys.argv[1], Path(scratch))
