PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test lint setup browser reference bench check-crashes check-slurm check-conda

run: setup
	$(BIN)/snakemake --cores 8 --resources gpu=1

test: lint browser
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/mypy

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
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
	$(INSTALL) --editable ".[bench]"
	$(BIN)/python benchmarks/all.py $(OPTIONS)

check-crashes: setup
	$(BIN)/python checks/crash.py

check-slurm: setup
	$(INSTALL) --editable ".[cluster]"
	$(BIN)/python checks/cluster.py

check-conda: setup
	$(BIN)/python checks/conda.py
