PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo ui test lint

demo: .venv/.installed
	$(BIN)/shelfcast demo demo

ui: .venv/.installed
	$(BIN)/shelfcast ui demo

test: .venv/.installed
	$(BIN)/pytest -q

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
