PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt
# The lowest versions that pyproject.toml allows of what the kernels are compiled with.
LOWEST = numba==0.62.0 llvmlite==0.45.0 numpy==2.0.2
# Three workers keep two cores busy, since many tests wait for other processes.
PYTEST = $(BIN)/python -m pytest --numprocesses 3

.PHONY: install demo test test-spark test-optimised test-lowest lint man bench validation clean

install: $(VENV)/.installed

demo: install
	$(BIN)/mrtool mine fixtures/groceries.csv --format table

test: install
	NUMBA_BOUNDSCHECK=1 $(PYTEST) -m "not spark"

test-spark: install
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest -m spark

test-optimised: install
	NUMBA_BOUNDSCHECK=0 $(PYTEST) -m oracle

test-lowest: $(VENV)/lowest
	PYTHONPATH=$(abspath $<) NUMBA_BOUNDSCHECK=0 $(PYTEST) -m oracle

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

man: install
	$(BIN)/python -m mrtool.cli.manpages man

bench: $(VENV)/.peers
	$(BIN)/python -m compileall -q mrtool mrtool_sim
	$(BIN)/python -m benchmarks $(ARGS)

validation: install
	$(BIN)/python -m benchmarks.validation docs/internals/validation.md

clean:
	rm -rf $(VENV) build dist .mypy_cache .pytest_cache .ruff_cache .import_linter_cache

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable ".[dev]"
	$(BIN)/python -m compileall -q mrtool mrtool_sim
	touch $@

$(VENV)/lowest: $(VENV)/.installed
	rm -rf $@
	$(BIN)/python -m pip install --quiet --no-deps --target $@ $(LOWEST)

$(VENV)/.peers: $(VENV)/.installed
	$(INSTALL) --editable ".[bench]"
	$(INSTALL) --no-deps pyarc # it asks for scikit-learn by a name that no longer installs
	touch $@
