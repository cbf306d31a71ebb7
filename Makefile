# A thin front for CMake and the scripts in scripts/.
BUILD ?= build
PYTHON ?= /usr/bin/python3
PYTEST = SONDE_BUILD="$(BUILD)" $(PYTHON) -m pytest -q -n auto

.PHONY: all demo test test-full lint benchmark clean

all:
	@cmake -S . -B "$(BUILD)" --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)" --parallel "$$(nproc)" -- --no-print-directory

demo:
	@scripts/setup build
	@$(MAKE) --no-print-directory all
	@scripts/demo "$(BUILD)"

test:
	@scripts/setup build test
	@$(MAKE) --no-print-directory all
	$(PYTEST) -m "not full"

test-full:
	@scripts/setup build test full
	@scripts/setup-mpi5 "$(BUILD)/conda"
	@$(MAKE) --no-print-directory all
	$(PYTEST) -m full

lint:
	@scripts/setup build test lint
	@$(MAKE) --no-print-directory all
	@scripts/lint "$(BUILD)"

benchmark:
	@scripts/setup build test benchmark
	@$(MAKE) --no-print-directory all
	SONDE_BUILD="$(BUILD)" $(PYTHON) benchmarks/run.py $(BENCHMARK_FLAGS)

clean:
	rm -rf "$(BUILD)"
