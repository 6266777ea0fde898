BUILD ?= build
VENV ?= .venv
PREFIX ?= /usr/local
# Debian's own Python, for which the pinned test packages exist.
PYTHON ?= /usr/bin/python3

export BUILD VENV
export GRAPHKILN_BUILD := $(abspath $(BUILD))

.PHONY: all configure demo test check wheel lint format install clean

all: configure
	cmake --build $(BUILD)

configure:
	@scripts/install-packages.sh scripts/build-packages.txt
	@cmake -S . -B $(BUILD) -G Ninja -DCMAKE_INSTALL_PREFIX=$(PREFIX) --log-level=WARNING $(CMAKE_FLAGS)

demo: all
	$(BUILD)/graphkiln convert examples/fashion/saved_model -o $(BUILD)/fashion.tflite
	$(BUILD)/graphkiln convert examples/fashion/saved_model -o $(BUILD)/fashion-int8.tflite \
	  --quantize int8 --calibration examples/fashion/calibration.npz

test: lint check

check: all wheel
	$(VENV)/bin/lit --succinct --no-progress-bar --verbose tests/lit
	$(VENV)/bin/pytest --quiet --numprocesses auto --dist loadfile

# It shares the build folder, so nothing is compiled again.
wheel: all $(VENV)/installed
	rm -rf $(BUILD)/wheel
	PATH="$(abspath $(VENV))/bin:$$PATH" pip wheel --quiet --no-deps --no-build-isolation \
	  --config-settings build-dir=$(BUILD) --wheel-dir $(BUILD)/wheel .

lint: all $(VENV)/installed
	scripts/lint.sh

format: $(VENV)/installed
	git ls-files '*.cpp' '*.h' '*.c' | xargs clang-format-22 -i
	$(VENV)/bin/ruff format .

install: all
	cmake --install $(BUILD)

clean:
	rm -rf $(BUILD)

$(VENV)/installed: tests/requirements.txt scripts/test-packages.txt
	@scripts/install-packages.sh scripts/test-packages.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement tests/requirements.txt
	@touch $@
