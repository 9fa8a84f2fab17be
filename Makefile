PYTHON ?= python3
VENV ?= .venv
FRAMEWORKS_VENV ?= .venv-frameworks
LOWEST_VENV ?= .venv-lowest
GPU_VENV ?= .venv-gpu
BIN := $(VENV)/bin
EFFORT ?= quick
# Numba compiles each loop for each dtype.
NUMBA_DTYPES ?= float32
# Those that lean most on a dependency. The known defects are of the pinned versions.
LOWEST_TESTS ?= $(patsubst %,tests/test_%.py,first_use plugin reports spec_loading vectors kernels_values cupy_held) \
	$(patsubst %,tests/frameworks/test_%.py,adapters accelerators custom_gradients references)
# For make run, make frameworks and make cupy-mock, which otherwise take every dtype.
in_dtypes = $(addprefix --dtype ,$(DTYPES))
with_waivers = --backend $(1) --waivers $(1)
on_gpu = $(PYTHON) benchmarks/gpu.py --effort $(EFFORT) --venv "$(GPU_VENV)" \
	$(if $(WHEELS),--wheels "$(WHEELS)") $(if $(WORKERS),-n $(WORKERS))

# Every run starts several Python processes, and each would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test models lint frameworks triton lowest cupy-mock cupy gpu

run: $(VENV)/.installed
	$(BIN)/optest run --backend numpy --effort $(EFFORT) -n auto $(in_dtypes)
	$(BIN)/optest run --backend numba --effort $(EFFORT) -n auto $(addprefix --dtype ,$(NUMBA_DTYPES))
	@$(if $(NUMBA_DTYPES),echo "numba: run in $(NUMBA_DTYPES) alone. For every dtype: make run NUMBA_DTYPES=")
	@echo "cupy: not run. On a machine with a GPU, run make gpu"

test: $(VENV)/.installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto tests

models: $(VENV)/.installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal tests/models

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# JAX compiles each primitive for each shape, so every dtype would take an hour.
frameworks: export OMP_NUM_THREADS = 1
frameworks: $(FRAMEWORKS_VENV)/.installed
	$(FRAMEWORKS_VENV)/bin/optest run --effort $(EFFORT) -n auto $(in_dtypes) \
		$(foreach name,torch paddle onnxruntime,$(call with_waivers,$(name)))
	$(FRAMEWORKS_VENV)/bin/optest run --effort $(EFFORT) -n auto $(call with_waivers,jax) --dtype float32 \
		$(addprefix --shard ,$(JAX_SHARD))
	$(FRAMEWORKS_VENV)/bin/pytest -q -n auto --dist worksteal tests/frameworks

# Without a GPU, Triton's interpreter runs the kernels.
triton: $(FRAMEWORKS_VENV)/.installed
	$(FRAMEWORKS_VENV)/bin/pip install --quiet --requirement examples/triton/requirements.txt
	TRITON_INTERPRET=1 OMP_NUM_THREADS=1 $(FRAMEWORKS_VENV)/bin/optest run --effort $(EFFORT) -n auto --dtype float16 \
		--backend examples/triton/triton_backend.py --require attention --require matmul --require rms_norm/float16/grad
	$(FRAMEWORKS_VENV)/bin/python examples/triton/compile_for_h100.py

lowest: export OMP_NUM_THREADS = 1
lowest: export CONDA_PREFIX = $(abspath $(LOWEST_VENV))
lowest: $(LOWEST_VENV)/.installed
	$(LOWEST_VENV)/bin/pytest -q -n auto $(LOWEST_TESTS) -k "not known_defect"

cupy-mock: $(VENV)/.installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/optest run --backend tests/cupy_held.py:compiling --effort $(EFFORT) -n auto $(in_dtypes) \
		$(addprefix --shard ,$(CUPY_SHARD))

cupy:
	$(on_gpu) --no-bench

gpu:
	$(on_gpu)

$(VENV)/.installed: EXTRAS = dev
$(FRAMEWORKS_VENV)/.installed: EXTRAS = torch,jax,paddle,onnxruntime
$(FRAMEWORKS_VENV)/.installed: OTHERS = transformers

# Most of a framework is never imported, so bytecode is left until it is needed.
%/.installed: pyproject.toml .ci/pins.txt
	$(PYTHON) -m venv $*
	$*/bin/pip install --quiet --no-compile --constraint .ci/pins.txt --editable ".[$(EXTRAS)]" $(OTHERS)
	touch $@

# PyTorch comes from conda-forge, which has old versions without gigabytes of CUDA.
$(LOWEST_VENV)/.installed: pyproject.toml .ci/lowest.py
	micromamba create --quiet --yes --prefix "$(abspath $(@D))" --channel conda-forge python=3.11 pip \
		"$$($(PYTHON) .ci/lowest.py | sed -n 's/^torch==/pytorch=/p')=cpu_generic*"
	$(PYTHON) .ci/lowest.py > $(@D)/lowest.txt
	$(@D)/bin/pip install --quiet --no-compile --constraint $(@D)/lowest.txt --editable ".[dev,jax,paddle,onnxruntime]"
	touch $@
