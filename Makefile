PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint

demo: $(BIN)/python
	$(BIN)/pip install --quiet .
	$(BIN)/xlfast demo

test: $(BIN)/python
	$(BIN)/pip install --quiet ".[test]"
	@# The peer for the BPE tests builds only against an installed Cython.
	$(BIN)/pip install --quiet Cython setuptools wheel
	$(BIN)/pip install --quiet --no-build-isolation fastBPE==0.1.0
	$(MAKE) lint
	$(BIN)/pytest

lint:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	find csrc tests -name '*.cpp' -o -name '*.h' -o -name '*.cu' -o -name '*.cuh' | xargs $(BIN)/clang-format --dry-run --Werror

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
