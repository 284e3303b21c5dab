# These targets set up all that they need in .venv, and do so again only when that changes.
PYTHON ?= python3
BIN := .venv/bin

ifdef JUDGE
export CAIMS_JUDGES := $(JUDGE)
endif

.PHONY: demo serve docs lint quick test test-oldest

# With no judge named and no key set, this shows the tutorial's loop on its recorded replies.
demo:
ifeq ($(CAIMS_JUDGES)$(ANTHROPIC_API_KEY),)
	@$(PYTHON) scripts/install.py core
	@$(BIN)/python examples/demo/loop.py
else
	@$(PYTHON) scripts/install.py inspect
	@if $(BIN)/python examples/demo/demo.py --announce; then $(PYTHON) scripts/install.py local; fi
	@$(BIN)/python examples/demo/demo.py
endif

# With no judge named and no key set, this serves the mock judge and says so.
serve:
	@$(PYTHON) scripts/install.py server
	@$(BIN)/caims serve $(if $(CAIMS_JUDGES)$(ANTHROPIC_API_KEY)$(OPENAI_API_KEY),,--judge mock) $(ARGS)

docs:
	@$(PYTHON) scripts/install.py test
	$(BIN)/python scripts/write_reference.py
	$(BIN)/mkdocs build --strict

lint:
	@$(PYTHON) scripts/install.py test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

quick: lint
	$(BIN)/pytest -q -n 2 -m "not slow" --ignore tests/hosts

test: lint
	@$(BIN)/python scripts/install_promptfoo.py
	@$(BIN)/python scripts/install_chromium.py
	@$(BIN)/python scripts/install_programs.py
	@$(BIN)/python scripts/install_postgres.py
	@$(BIN)/python scripts/install_versions.py newest
	$(BIN)/pytest -q -n 2 --dist loadgroup

# The Python hosts, the providers and the file formats, at the lowest versions that pyproject.toml allows.
test-oldest:
	@$(PYTHON) scripts/install.py test
	@$(BIN)/python scripts/install_versions.py oldest
	@$(BIN)/python scripts/install_versions.py newest
	.tools/oldest/bin/python -m pytest -q -n 2 --dist loadgroup -m "not local_model" \
	  tests/hosts/test_deepeval.py tests/hosts/test_lm_eval.py tests/readers/test_formats.py \
	  tests/core/test_providers.py tests/core/test_services.py tests/cli/test_long_runs.py
	PYTHONPATH=$(CURDIR)/.tools/oldest/for-inspect .tools/oldest/bin/python -m pytest -q -n 2 \
	  --dist loadgroup -m "not local_model" tests/hosts/test_inspect.py
