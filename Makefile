PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint

demo: $(BIN)/python
	$(BIN)/pip install --quiet .
	$(BIN)/xlfast demo

test: $(BIN)/python
	$(BIN)/pip install --quiet ".[test]"
	$(MAKE) lint
	$(BIN)/pytest

lint:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	find csrc tests -name '*.cpp' -o -name '*.h' | xargs $(BIN)/clang-format --dry-run --Werror

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
