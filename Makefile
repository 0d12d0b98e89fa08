PYTHON ?= python3
NEWEST_PYTHON ?= $(PYTHON)
OLDEST_PYTHON ?= python3.11
VENV ?= .venv
BIN := $(VENV)/bin
NEWEST := .venv-newest
OLDEST := .venv-oldest
PIP := -m pip install --quiet --prefer-binary
QUICK := -m pytest -n 2 -m "not slow and not browser"
# These need Jupyter, which is installed in the main environment only.
CORE := $(QUICK) --ignore tests/browser --ignore tests/test_notebooks.py

.PHONY: demo test test-slow test-newest test-oldest check bench notebooks

demo: $(VENV)/.demo
	$(BIN)/jupyter lab notebooks/1-quick-start.ipynb $(LAB_FLAGS)

test: $(VENV)/.dev
	$(BIN)/python $(QUICK)

test-slow: $(VENV)/.dev
	$(BIN)/python -m pytest -m "slow or browser"

test-newest: $(NEWEST)/.ready
	$(NEWEST)/bin/python $(CORE)

test-oldest: $(OLDEST)/.ready
	$(OLDEST)/bin/python $(CORE)

check: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(NEWEST)/.ready
	$(NEWEST)/bin/python -m tests.benchmarks $(SECTION)

notebooks: $(VENV)/.dev
	$(BIN)/python -m tests.notebooks

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo $(VENV)/.dev $(VENV)/.torch: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python $(PIP) --editable ".[$*]"
	touch $@

$(NEWEST)/.ready: pyproject.toml
	$(NEWEST_PYTHON) -m venv --clear $(NEWEST)
	$(NEWEST)/bin/python $(PIP) --editable ".[core-test,bench]"
	$(NEWEST)/bin/python $(PIP) --upgrade scikit-learn pandas # Even if a package held them back.
	touch $@

$(OLDEST)/.ready: pyproject.toml .ci/oldest.txt
	$(OLDEST_PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/python $(PIP) --constraint .ci/oldest.txt --editable ".[core-test]"
	touch $@
