PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test

demo: .venv/analysis-installed
	$(BIN)/coronaria demo --out demo

test: .venv/everything-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/analysis-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/everything-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q torch==2.14.1 torchvision==0.29.1 -e '.[train,cluster,nnunet,yolo,test]'
	touch $@
