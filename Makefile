# For Linux and macOS. README.md has the commands for Windows.
PYTHON ?= python3
BIN := .venv/bin
# As a variable, the constraints also reach the environment in which the package is built.
INSTALL := PIP_CONSTRAINT=constraints.txt $(BIN)/pip install --quiet --editable
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1

PYTEST_OPTIONS ?= --numprocesses=2 --dist=worksteal
FLOORS ?= .venv/floors
NEWEST ?= .venv/newest
FUZZ_SECONDS ?= 600
FUZZERS ?= $(wildcard fuzz/*.py)

.PHONY: demo quick test test-floors test-newest lock fuzz lint bench papers

demo: .venv/.base
	$(BIN)/headstart demo

# The cheap tests of the lower layers, and the main path through each upper one.
QUICK := cli evaluation files/formats files/inference networks representation rules \
	starts/discriminants starts/auto/test_committee.py labeling/test_session.py \
	labeling/test_finishing.py workflows/test_loop.py app/test_labels.py manual/test_pages.py

quick: .venv/.dev
	$(ONE_THREAD) $(BIN)/pytest $(PYTEST_OPTIONS) $(addprefix tests/,$(QUICK))

test: .venv/.dev
	$(ONE_THREAD) $(BIN)/pytest $(PYTEST_OPTIONS)

# Each "name>=version" of pyproject.toml's [project] tables becomes the constraint name==version.
# Old libraries call what their own dependencies have since deprecated, which is no fault here.
test-floors:
	$(PYTHON) -m venv $(FLOORS)
	sed -n '/^\[project\]/,$$p' pyproject.toml | grep -oE '"[][a-z0-9-]+>=[0-9.]+' \
		| sed -E 's/"|\[.*\]//g; s/>=/==/' > $(FLOORS)/floors.txt
	$(FLOORS)/bin/pip install --quiet --constraint $(FLOORS)/floors.txt --editable '.[dev]'
	$(ONE_THREAD) $(FLOORS)/bin/pytest -W ignore::DeprecationWarning $(PYTEST_OPTIONS)

# What a user who installs the package today gets. The environment is new, so nothing in it is old.
test-newest:
	$(PYTHON) -m venv --clear $(NEWEST)
	$(NEWEST)/bin/pip install --quiet --editable '.[dev]'
	$(ONE_THREAD) $(NEWEST)/bin/pytest $(PYTEST_OPTIONS)

# Locks the newest versions that go together. PyTorch keeps its own, which is raised by hand.
lock:
	$(PYTHON) -m venv --clear .venv/lock
	.venv/lock/bin/pip install --quiet $$(grep '^torch==' constraints.txt) hatchling editables --editable '.[dev]'
	echo '# What the Makefile installs, written by make lock. The package itself takes ranges.' > constraints.txt
	.venv/lock/bin/pip freeze --exclude-editable | sed 's/+cpu$$//' >> constraints.txt

# A finding stops the run, and its input is left in .fuzz_cache/ beside each fuzzer's corpus.
fuzz: .venv/.fuzz
	for fuzzer in $(FUZZERS); do \
		corpus=.fuzz_cache/$$(basename $$fuzzer .py) && mkdir -p $$corpus && \
		$(ONE_THREAD) $(BIN)/python $$fuzzer $$corpus -artifact_prefix=$$corpus- \
			-max_total_time=$(FUZZ_SECONDS) -timeout=10 || exit; \
	done

lint: .venv/.dev node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --no-audit --no-fund

bench: .venv/.bench
	$(ONE_THREAD) $(BIN)/python -m benchmarks.suite
	$(ONE_THREAD) $(BIN)/python -m benchmarks.speed
	$(ONE_THREAD) $(BIN)/python -m benchmarks.priors
	$(ONE_THREAD) $(BIN)/python -m benchmarks.starts
	$(ONE_THREAD) $(BIN)/python -m benchmarks.regression
	$(ONE_THREAD) $(BIN)/python -m benchmarks.latency
	$(ONE_THREAD) $(BIN)/python -m benchmarks.page
	$(ONE_THREAD) $(BIN)/python -m benchmarks.growth
	$(ONE_THREAD) $(BIN)/python -m benchmarks.scale
	$(ONE_THREAD) $(BIN)/python -m benchmarks.files
	$(ONE_THREAD) $(BIN)/python -m benchmarks.text
	$(ONE_THREAD) $(BIN)/python -m benchmarks.waiting
	$(ONE_THREAD) $(BIN)/python -m benchmarks.job
	$(ONE_THREAD) $(BIN)/python -m benchmarks.guesses
	$(ONE_THREAD) $(BIN)/python -m benchmarks.goals
	$(ONE_THREAD) $(BIN)/python -m benchmarks.labels
	$(ONE_THREAD) $(BIN)/python -m benchmarks.tags
	$(ONE_THREAD) $(BIN)/python -m benchmarks.discover
	$(ONE_THREAD) $(BIN)/python -m benchmarks.explanations
	$(ONE_THREAD) $(BIN)/python -m benchmarks.unfamiliar
	$(ONE_THREAD) $(BIN)/python -m benchmarks.confidence

papers: .venv/.base
	$(ONE_THREAD) $(BIN)/python -m benchmarks.papers.duch
	$(ONE_THREAD) $(BIN)/python -m benchmarks.papers.peng

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.dev .venv/.bench .venv/.fuzz: .venv/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[$*]'
	touch $@
