PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo ui test test-moirai lint

demo: .venv/.installed
	$(BIN)/shelfcast demo demo

ui: .venv/.installed
	$(BIN)/shelfcast ui demo

test: .venv/.installed
	$(BIN)/pytest -q

# Moirai's library needs an older Python and torch, and several GB of its own.
test-moirai: .venv/.installed
	python3.12 -m venv .venv/moirai
	.venv/moirai/bin/pip install --quiet uni2ts
	MOIRAI_PYTHON=$(CURDIR)/.venv/moirai/bin/python $(BIN)/pytest -q -k moirai

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@# A bare `dagster dev` reads its settings from here, and would otherwise turn telemetry on.
	cp pipelines/dagster.yaml dagster.yaml
	touch $@
