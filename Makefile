PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: demo test lint docs benchmarks

demo: $(VENV)/.installed
	$(BIN)/pto-ls --check examples
	-$(BIN)/pto-ls --check --diff examples/mistakes/widening.pto

test: $(VENV)/.installed
	PATH="$(BIN):$$PATH" $(BIN)/pytest -q -n auto

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.installed
	$(BIN)/python docs/generate.py

benchmarks: $(VENV)/.installed
	PATH="$(BIN):$$PATH" $(BIN)/python benchmarks/run.py $(CORPUS)

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[test,lint]'
	$(BIN)/python -m compileall -q compiler pto_ls
	touch $@
