PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin

.PHONY: demo test lint docs

demo: .venv/installed
	$(BIN)/slowwave demo

# In the order of their names, so that the long acceptance tests start first.
test: .venv/installed
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

docs: .venv/installed
	$(BIN)/python docs/generate_reference.py

# mypy and import-linter need the packages laid out as they install.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	tree=$$(mktemp -d) && trap 'rm -r "$$tree"' EXIT && cp -R slowwave pyproject.toml "$$tree" \
	  && cp -R flows tasks deployments "$$tree/slowwave" && cd "$$tree" \
	  && $(BIN)/mypy --cache-dir "$(CURDIR)/.mypy_cache" slowwave && $(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
