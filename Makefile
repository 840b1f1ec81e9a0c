PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
# Node, code-server and Neovim, from .ci/install-editors.
WITH_EDITORS := PATH="$(BIN):$(abspath build/editors/bin):$$PATH"
NPM := $(WITH_EDITORS) npm --prefix editors/vscode

.PHONY: demo test lint generated translated benchmarks vsix test-editors

demo: $(VENV)/.installed
	$(BIN)/pto-ls --check examples
	$(BIN)/pto-ls --check --diff examples/mistakes/widening.pto; test $$? = 1

test: $(VENV)/.installed
	PATH="$(BIN):$$PATH" $(BIN)/pytest -q -n auto

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generated: $(VENV)/.installed
	$(BIN)/python -m compiler.syntax.parse_tables > compiler/syntax/parse_tables.json
	$(BIN)/python -m compiler.dialect.op_modules > compiler/dialect/op_modules.json
	$(BIN)/python docs/generate.py

translated: $(VENV)/.installed
	$(BIN)/python docs/translations.py

benchmarks: $(VENV)/.installed
	PATH="$(BIN):$$PATH" $(BIN)/python benchmarks/run.py $(CORPUS)

vsix: $(VENV)/.installed editors/vscode/node_modules/.package-lock.json
	$(BIN)/python editors/vscode/bundle_server.py
	$(NPM) run build
	$(NPM) run package

test-editors: vsix
	$(NPM) run lint
	$(WITH_EDITORS) nvim --clean --headless -i NONE -n -l editors/neovim/test.lua
	$(NPM) test

editors/vscode/node_modules/.package-lock.json: editors/vscode/package-lock.json
	$(NPM) ci

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[test,lint]'
	$(BIN)/python -m compileall -q compiler pto_ls
	touch $@
