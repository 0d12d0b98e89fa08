PYTHON ?= python3
NEWEST_PYTHON ?= $(PYTHON)
OLDEST_PYTHON ?= python3.11
VENV ?= .venv
BIN := $(VENV)/bin
NEWEST := .venv-newest
OLDEST := .venv-oldest
PIP := -m pip install --quiet --prefer-binary
RUN := VENV=$(VENV) $(PYTHON) run.py
# These need Jupyter, which is installed in the main environment only.
CORE := -m pytest -n 2 -m "not slow and not browser" --ignore tests/browser --ignore tests/test_notebooks.py

.PHONY: demo test test-slow test-newest test-oldest check bench notebooks

demo:
	$(RUN) demo $(LAB_FLAGS)

test:
	$(RUN) test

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

$(VENV)/.dev $(VENV)/.torch: $(VENV)/.%: pyproject.toml
	$(RUN) install $*

$(NEWEST)/.ready: pyproject.toml
	$(NEWEST_PYTHON) -m venv --clear $(NEWEST)
	$(NEWEST)/bin/python $(PIP) --editable ".[core-test,bench]"
	$(NEWEST)/bin/python $(PIP) --upgrade scikit-learn pandas # Even if a package held them back.
	touch $@

$(OLDEST)/.ready: pyproject.toml .ci/oldest.txt
	$(OLDEST_PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/python $(PIP) --constraint .ci/oldest.txt --editable ".[core-test]"
	touch $@
