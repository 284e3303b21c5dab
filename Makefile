# Both targets set up all that they need in .venv, and do so again only when that changes.
PYTHON ?= python3
BIN := .venv/bin

ifdef JUDGE
export CAIMS_JUDGES := $(JUDGE)
endif

.PHONY: demo test

demo:
	@$(PYTHON) scripts/install.py inspect
	@if $(BIN)/python examples/demo/demo.py --announce; then $(PYTHON) scripts/install.py local; fi
	@$(BIN)/python examples/demo/demo.py

test:
	@$(PYTHON) scripts/install.py test
	@$(BIN)/python scripts/install_promptfoo.py
	@$(BIN)/python scripts/install_chromium.py
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2 --dist loadgroup
