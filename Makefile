PYTHON ?= python3
VENV ?= .venv
FRAMEWORKS_VENV ?= .venv-frameworks
GPU_VENV ?= .venv-gpu
BIN := $(VENV)/bin
EFFORT ?= quick
with_waivers = --backend $(1) --waivers backends/$(1)_backend/waivers.yaml

# Every run starts several Python processes, and each would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint frameworks cupy gpu

run: $(VENV)/.installed
	$(BIN)/optest run --backend numpy --backend numba --effort $(EFFORT) -n auto
	@if nvidia-smi >/dev/null 2>&1; then $(MAKE) cupy; else echo "cupy: not run, as there is no GPU"; fi

test: $(VENV)/.installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# JAX compiles each primitive for each shape, so every dtype would take half an hour.
frameworks: export OMP_NUM_THREADS = 1
frameworks: $(FRAMEWORKS_VENV)/.installed
	$(FRAMEWORKS_VENV)/bin/optest run --effort $(EFFORT) -n auto \
		$(foreach name,torch paddle onnxruntime,$(call with_waivers,$(name)))
	$(FRAMEWORKS_VENV)/bin/optest run --effort $(EFFORT) -n auto $(call with_waivers,jax) --dtype float32
	$(FRAMEWORKS_VENV)/bin/pytest -q -n auto tests/frameworks

cupy: $(GPU_VENV)/.installed
	$(GPU_VENV)/bin/optest run --backend cupy --backend cupy-fused --effort $(EFFORT)

gpu: cupy
	$(GPU_VENV)/bin/optest bench --backend benchmarks/torch_cuda.py --backend cupy --backend cupy-fused \
		$(addprefix --op ,glu swiglu softmax layer_norm rms_norm embedding)

$(VENV)/.installed: EXTRAS = dev
$(FRAMEWORKS_VENV)/.installed: EXTRAS = torch,jax,paddle,onnxruntime
$(GPU_VENV)/.installed: EXTRAS = cupy,torch

%/.installed: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/pip install --quiet --editable ".[$(EXTRAS)]"
	touch $@
