PYTHON ?= python3
VENV ?= .venv
FRAMEWORKS_VENV ?= .venv-frameworks
BIN := $(VENV)/bin
EFFORT ?= quick
EAGER := torch jax paddle onnxruntime

# Every run starts several Python processes, and each would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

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

frameworks: $(FRAMEWORKS_VENV)/.installed
	$(FRAMEWORKS_VENV)/bin/optest run --effort $(EFFORT) -n auto \
		$(foreach name,$(EAGER),--backend $(name) --waivers backends/$(name)_backend/waivers.yaml)
	$(FRAMEWORKS_VENV)/bin/pytest -q -n auto tests/frameworks

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

$(FRAMEWORKS_VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(FRAMEWORKS_VENV)
	$(FRAMEWORKS_VENV)/bin/pip install --quiet --editable ".[torch,jax,paddle,onnxruntime]"
	touch $@
