PYTHON ?= python3
VENV ?= .venv
FRAMEWORKS_VENV ?= .venv-frameworks
BIN := $(VENV)/bin
EFFORT ?= quick

.PHONY: run test lint frameworks gpu

# CuPy joins in where there is a GPU.
run: $(VENV)/.installed
	$(BIN)/optest run --backend numpy --backend numba --effort $(EFFORT) -n auto \
		$$($(BIN)/python -c "import cupy; cupy.cuda.is_available() and print('--backend cupy')" 2>/dev/null)

test: $(VENV)/.installed
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

$(FRAMEWORKS_VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(FRAMEWORKS_VENV)
	$(FRAMEWORKS_VENV)/bin/pip install --quiet --editable ".[torch,jax,paddle,onnxruntime]"
	touch $@
