PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin

.PHONY: install demo test lint types docs

install: .venv/runnable

demo: .venv/runnable
	$(BIN)/slowwave demo

# Tests start many commands, which PYTHONDONTWRITEBYTECODE would make compile the source each time.
# They run in the order of their names, so that the long acceptance tests start first.
test: .venv/installed
	$(BIN)/python -m compileall -q slowwave flows tasks deployments
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

docs: .venv/installed
	$(BIN)/python docs/generate_reference.py

lint: types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy and import-linter need the packages laid out as they install.
types: .venv/installed
	tree=$$(mktemp -d) && trap 'rm -r "$$tree"' EXIT && cp -R slowwave pyproject.toml "$$tree" \
	  && cp -R flows tasks deployments "$$tree/slowwave" && cd "$$tree" \
	  && $(BIN)/mypy --cache-dir "$(CURDIR)/.mypy_cache" slowwave && $(BIN)/lint-imports

.venv/runnable: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python scripts/install.py editor
	touch $@

# The same, and the tools for tests, checks and docs.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python scripts/install.py dev
	touch $@ .venv/runnable
