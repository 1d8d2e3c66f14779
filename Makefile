PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint messages

run: .venv/.app
	$(BIN)/memory-lab $(ARGS)

test: .venv/.tests
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/.tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

messages: .venv/.app
	$(BIN)/python -m memory_core.text.catalogue

.venv/.app: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

.venv/.tests: .venv/.app requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
