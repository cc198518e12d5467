PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench gallery reference

demo: $(VENV)/.has-base
	$(BIN)/optbench run configs/quickstart.yaml

test: $(VENV)/.has-test
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks

gallery: $(VENV)/.has-base
	$(BIN)/python docs/make_gallery.py

reference: $(VENV)/.has-base
	$(BIN)/python docs/make_reference.py

$(VENV)/.has-base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.has-%: $(VENV)/.has-base
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
