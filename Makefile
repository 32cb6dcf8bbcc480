PYTHON ?= python3
NEEDED := $(shell cat .python-version)
NEW_ENOUGH = $(shell $(PYTHON) -c 'import sys; sys.version_info < ($(subst .,$(COMMA),$(NEEDED))) or print(1)' 2>/dev/null)
COMMA := ,
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test lint setup browser reference bench check-crashes check-slurm check-conda check-gpu

run: setup
	$(BIN)/snakemake --cores 8 --resources gpu=1 --executor longstory

test: lint browser
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/mypy --num-workers 2

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt .python-version
	$(if $(NEW_ENOUGH),,$(error Longstory needs Python $(NEEDED) or later. Install it, then: make PYTHON=python$(NEEDED)))
	$(PYTHON) -m venv $(if $(wildcard .venv/lib/python$(NEEDED)),,--clear) .venv
	$(INSTALL) --editable ".[dev]"
	touch $@

# For the report's test, which says that it skips if none can be had.
browser: setup
	-command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium; } \
		|| $(BIN)/playwright install chromium

reference: setup
	$(BIN)/python docs/reference.py

bench: setup
	$(BIN)/python benchmarks/all.py $(OPTIONS)

check-crashes: setup
	$(BIN)/python checks/crash.py

check-slurm: setup
	$(INSTALL) --editable ".[cluster]"
	$(BIN)/python checks/cluster.py

check-conda: setup
	$(BIN)/python checks/conda.py

check-gpu: setup
	$(BIN)/python checks/gpu.py $(OPTIONS)
