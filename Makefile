BUILD ?= build
SANITIZED ?= $(BUILD)-sanitize
ARM ?= $(BUILD)-aarch64
# A sample of the models of the other tests meets the sanitizers in the fuzzer's replay.
SANITIZED_TESTS ?= $(addprefix tests/,commands driver eval manifests quantize scale tflite)
FUZZ_SECONDS ?= 600
VENV ?= .venv
PREFIX ?= /usr/local
# Debian's own Python, for which the pinned test packages exist.
PYTHON ?= /usr/bin/python3

SEEDS = $(abspath $(SANITIZED))/seeds
LIT = $(VENV)/bin/lit --succinct --no-progress-bar --verbose tests/lit
PYTEST = $(VENV)/bin/pytest --quiet --numprocesses auto --dist loadfile

export BUILD VENV
export GRAPHKILN_BUILD := $(abspath $(BUILD))

.PHONY: all configure demo test check sanitize fuzz record-jax sweep-jax sweep-pytorch wheel dist check-dist lint format install clean

all: configure
	cmake --build $(BUILD)

configure:
	@scripts/install-packages.sh scripts/build-packages.txt
	@cmake -S . -B $(BUILD) -G Ninja -DCMAKE_INSTALL_PREFIX=$(PREFIX) --log-level=WARNING $(CMAKE_FLAGS)

demo: all
	$(BUILD)/graphkiln convert examples/fashion/saved_model -o $(BUILD)/fashion.tflite
	$(BUILD)/graphkiln convert examples/fashion/saved_model -o $(BUILD)/fashion-int8.tflite \
	  --quantize int8 --calibration examples/fashion/calibration.npz
	$(BUILD)/graphkiln verify $(BUILD)/fashion-int8.tflite --against examples/fashion/saved_model \
	  --data examples/fashion/evaluation.npz

test: lint check sanitize

# The tests leave their models behind, for the fuzzer to start from.
check: all wheel
	rm -rf $(SEEDS)
	$(LIT)
	GRAPHKILN_SEEDS=$(SEEDS) $(PYTEST)

$(SEEDS):
	$(MAKE) check

sanitize: $(VENV)/installed $(SEEDS)
	@$(MAKE) --no-print-directory configure BUILD=$(SANITIZED) CMAKE_FLAGS=-DGRAPHKILN_SANITIZE=ON
	cmake --build $(SANITIZED) --target graphkiln graphkiln-opt graphkiln-fuzz
	GRAPHKILN_BUILD=$(abspath $(SANITIZED)) $(LIT)
	GRAPHKILN_BUILD=$(abspath $(SANITIZED)) $(PYTEST) $(SANITIZED_TESTS)
	$(VENV)/bin/python tests/fuzz/run.py $(SANITIZED)

fuzz: sanitize
	$(VENV)/bin/python tests/fuzz/run.py $(SANITIZED) --seconds $(FUZZ_SECONDS)

# JAX has environments of its own. The tests read what the first of these writes.
JAX = tests/stablehlo/with-jax.sh
record-jax:
	rm -rf tests/stablehlo/recorded.zip $(BUILD)/jax-models
	$(JAX) old tests/stablehlo/record.py tests/stablehlo/recorded.zip others
	$(JAX) new tests/stablehlo/record.py tests/stablehlo/recorded.zip starred nets others
	$(JAX) old tests/stablehlo/make_saved_models.py $(BUILD)/jax-models --scale 1 --batch 0 \
	  --zip tests/stablehlo/saved_models.zip

sweep-jax: all $(VENV)/installed
	rm -f $(BUILD)/jax-sweep.zip
	$(JAX) old tests/stablehlo/record.py $(BUILD)/jax-sweep.zip starred
	$(JAX) new tests/stablehlo/record.py $(BUILD)/jax-sweep.zip all nets harnesses
	PYTHONPATH=tests $(VENV)/bin/python tests/stablehlo/sweep.py $(BUILD)/jax-sweep.zip

# PyTorch takes 6 GB and the models 5 more, so `test` leaves this out.
TORCH_PYTHON ?= $(VENV)/torch/bin/python
WITH_TORCH = PYTHONPATH=$(BUILD)/python $(TORCH_PYTHON)
sweep-pytorch: all $(VENV)/installed $(TORCH_PYTHON)
	$(WITH_TORCH) tests/pytorch/scripts/check_live.py
	$(WITH_TORCH) tests/pytorch/scripts/sweep_ops.py $(BUILD)/pytorch/ops
	$(VENV)/bin/python tests/pytorch/scripts/judge_ops.py $(BUILD)/pytorch/ops
	$(WITH_TORCH) -m bench make-exported $(BUILD)/pytorch/models --peers graphkiln litert-torch onnx
	$(VENV)/bin/python -m bench torch-peers $(BUILD)/pytorch/models --program $(BUILD)/graphkiln

$(VENV)/torch/bin/python: tests/pytorch/requirements.txt
	$(PYTHON) -m venv $(VENV)/torch
	$(VENV)/torch/bin/pip install --quiet --requirement $<

# Builds in the folder $1, with pip's further flags $3, and leaves the wheel in $2.
portable_wheel = export PATH="$(abspath $(VENV))/bin:$$PATH" && rm -rf $1/wheel $1/local-wheel && \
  pip wheel --quiet --no-deps --no-build-isolation --config-settings=build-dir=$1 $3 --wheel-dir $1/local-wheel . && \
  python scripts/portable_wheel.py $1/local-wheel/*.whl $1/graphkiln-old-glibc.so $2

# It shares the build folder, so nothing is compiled again.
wheel: all $(VENV)/installed
	$(call portable_wheel,$(BUILD),$(BUILD)/wheel)

dist: wheel $(ARM)/sysroot/complete
	rm -rf dist && cp -r $(BUILD)/wheel dist
	export _PYTHON_HOST_PLATFORM=linux-aarch64 && $(call portable_wheel,$(ARM),dist, \
	  --config-settings=cmake.define.CMAKE_TOOLCHAIN_FILE=$(abspath cmake/Aarch64.cmake) \
	  --config-settings=cmake.define.CMAKE_SYSROOT=$(abspath $(ARM))/sysroot)

$(ARM)/sysroot/complete: scripts/build-packages.txt
	scripts/make-sysroot.sh arm64 $(ARM)/sysroot

# Runs both wheels on glibc 2.28, which it takes from conda-forge with micromamba.
check-dist: dist
	@scripts/install-packages.sh scripts/dist-packages.txt
	$(PYTEST) tests/python/check_dist.py

lint: all $(VENV)/installed
	scripts/lint.sh

format: $(VENV)/installed
	git ls-files '*.cpp' '*.h' '*.c' | xargs clang-format-22 -i
	$(VENV)/bin/ruff format .

install: all
	cmake --install $(BUILD)

clean:
	rm -rf $(BUILD) $(SANITIZED) $(ARM) dist

$(VENV)/installed: tests/requirements.txt tests/old-requirements.txt scripts/test-packages.txt
	@scripts/install-packages.sh scripts/test-packages.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement tests/requirements.txt
	$(PYTHON) -m venv $(VENV)/old
	$(VENV)/old/bin/pip install --quiet --requirement tests/old-requirements.txt
	@touch $@
