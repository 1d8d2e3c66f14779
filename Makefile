PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint messages

run: .venv/.local
	$(BIN)/memory-lab $(ARGS)

# Many tests start a new Python, which would compile all of the source again if no bytecode were written.
test: .venv/.tests
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist loadfile $(ARGS)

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

# The app runs without the local model's library. If it cannot be installed, the next run tries again.
.venv/.local: .venv/.app requirements-local.txt
	@$(BIN)/pip install --quiet --only-binary :all: --retries 0 -r requirements-local.txt 2>$@.log && touch $@ \
	  || echo "The library for a model on this computer was not installed: there is no wheel for this system," \
	    "or no network or disk space ($@.log says which). Going on with the offline stand-in."

.venv/.tests: .venv/.local requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
