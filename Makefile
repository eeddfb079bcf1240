# Every target installs what it needs. PYTHON must be 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
PIP := -m pip install --quiet --constraint constraints.txt
# With TORCH=cpu, torch comes from its makers' index of CPU builds, and brings no CUDA libraries.
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu
cpu_torch = $(if $(filter cpu,$(TORCH)),$(1)/bin/python $(PIP) --no-deps --index-url $(TORCH_CPU_INDEX) torch)

.PHONY: demo test setup lint types unit slow lowest wheel install-check examples bench baselines docs site clean

demo: .venv/.train
	$(BIN)/spellrace demo

# The last four run one after another beside the tests, which often wait for a browser or a worker.
test: lint .venv/.chromium
	$(MAKE) -j 2 unit types lowest wheel site

setup: .venv/.dev

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports

# mypy needs the folder to have the package's name.
types: .venv/.dev
	mkdir -p .venv/named && ln -sfn "$(CURDIR)" .venv/named/spellrace
	cd .venv/named && ../bin/mypy --config-file spellrace/pyproject.toml -p spellrace

# Many tests start Python anew, and with no bytecode each would compile all that it imports again.
lowest wheel: export PYTHONDONTWRITEBYTECODE :=

unit: .venv/.dev .venv/.chromium
	$(BIN)/python -m compileall -q common envs agents evaluation training web cli
	$(BIN)/pytest -q -n 2 --dist worksteal -m "not slow"

slow: .venv/.dev .venv/.chromium
	@command -v nginx || { [ "$$(id -u)" = 0 ] && apt-get install -y -qq nginx-light; } || { echo "Install nginx first."; false; }
	$(BIN)/pytest -q -n 2 -m slow

lowest: .venv/.dev
	$(BIN)/python tests/installation/check_lowest.py .venv/lowest

# The wheel, built from the sdist and used from outside the checkout. It shares the tests' kernels.
wheel: export SPELLRACE_CACHE ?= $(CURDIR)/.pytest_cache/spellrace
wheel: .venv/.dev
	$(BIN)/python tests/installation/check_install.py wheel

# The same for an install from git, which takes only what is committed.
install-check: wheel
	$(BIN)/python tests/installation/check_install.py git

examples: export HF_HUB_DISABLE_TELEMETRY := 1
examples: .venv-examples/.ready .venv-agilerl/.ready .venv-jax/.ready
	for script in examples/*.py; do \
	  case $$script in *agilerl*) venv=.venv-agilerl;; *flax*) venv=.venv-jax;; *) venv=.venv-examples;; esac; \
	  case $$script in *benchmarl*) first=.venv-examples/for-benchmarl;; *) first=;; esac; \
	  echo "== $$script"; PYTHONPATH=$$first $$venv/bin/python $$script || exit; \
	done
	PATH="$(CURDIR)/.venv-examples/bin:$$PATH" jupyter execute examples/tutorial.ipynb
	PYTHONPATH=examples/pig .venv-examples/bin/python -c "import pig; print(pig.envs.check_game('pig'))"

bench: .venv/.dev .venv-peers/.ready
	$(BIN)/python benchmarks/run.py --peers .venv-peers/bin/python $(ONLY)

# The published rows, from which `make docs` makes its tables. It resumes if it is stopped.
# ONLY="--tasks alfea_team-v1 --methods ppo" limits it.
baselines: .venv/.train
	$(BIN)/python benchmarks/baselines.py publish --install --out runs/baselines $(ONLY)

# The tables, pictures and API reference in docs/ that come from the code.
docs: .venv/.dev
	$(BIN)/python docs/generate.py

# The manual, in site/index.html. A link that leads nowhere is an error.
site: .venv/.dev
	rm -rf site
	$(BIN)/sphinx-build -q --fail-on-warning --fresh-env -c docs -d .venv/doctrees . site
	cp site/README.html site/index.html

clean:
	rm -rf .venv .venv-* build dist site *.egg-info

.venv/.train: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(call cpu_torch,.venv)
	$(BIN)/python $(PIP) --editable ".[train,web]"
	touch $@

.venv/.dev: .venv/.train
	$(BIN)/python $(PIP) --editable ".[train,web,jax,minari,openspiel,ray,dev]"
	# JaxMARL's gymnax holds Gymnasium back. The Flax example runs with that one, and the tests with the newest.
	$(BIN)/python $(PIP) --no-warn-conflicts --upgrade gymnasium
	touch $@

# The pages are tested in a real browser: Chromium or Chrome on PATH, or named by CHROMIUM.
.venv/.chromium: .venv/.dev
	@if [ -n "$$CHROMIUM" ] || command -v chromium || command -v chromium-browser || command -v google-chrome; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get; then apt-get update -qq && apt-get install -y -qq chromium; \
	else $(BIN)/playwright install chromium; fi
	touch $@

# Two go in without their own lists of dependencies: BenchMARL's has torchvision, which only videos
# need, and Tianshou's an older filelock. BenchMARL's older TorchRL gets a folder to itself.
.venv-examples/.ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-examples
	$(call cpu_torch,.venv-examples)
	.venv-examples/bin/python $(PIP) --editable ".[train,minari,openspiel]" "ray[rllib]" "torchrl==0.15.*" \
	  supersuit transformers nbclient ipykernel hydra-core tqdm "deepdiff<8" overrides sensai-utils "pandas<3" \
	  optuna wandb trl datasets inspect-ai
	.venv-examples/bin/python $(PIP) --no-deps benchmarl tianshou
	.venv-examples/bin/python $(PIP) --no-deps --upgrade --target .venv-examples/for-benchmarl \
	  "torchrl==0.11.*" "tensordict==0.11.*"
	touch $@

# AgileRL needs older versions of PettingZoo and TensorDict than the other libraries do. It imports
# peft without declaring it.
.venv-agilerl/.ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-agilerl
	$(call cpu_torch,.venv-agilerl)
	.venv-agilerl/bin/python $(PIP) --editable . agilerl peft
	touch $@

# With no torch, which a trainer in JAX must not need.
.venv-jax/.ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-jax
	.venv-jax/bin/python $(PIP) --editable ".[jax]" jax2onnx optax
	touch $@

.venv-peers/.ready: constraints.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python $(PIP) pgx envpool open-spiel cvxpy pettingzoo pygame-ce
	touch $@
