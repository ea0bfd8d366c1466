PYTHON ?= python3
# Another index for pip, such as PyTorch's own for builds without CUDA.
TORCH_INDEX ?=
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo up test lint

install: $(INSTALLED)

# pip takes a CPU build of torch where its settings offer one; uv, five times as fast, does the rest.
$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt $(TORCH_INDEX:%=--extra-index-url %) uv torch
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/ragsynth demo

up: install
	$(BIN)/ragsynth up

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
