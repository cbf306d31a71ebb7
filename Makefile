# A thin front for CMake and the scripts in scripts/.
BUILD ?= build
PREFIX ?= $(HOME)/.local
PYTHON ?= /usr/bin/python3
PYTEST = SONDE_BUILD="$(BUILD)" $(PYTHON) -m pytest -q -n auto
MAKEFLAGS += --no-print-directory

.PHONY: all install package demo test test-full test-long test-asan test-tsan fuzz lint benchmark clean

all:
	@cmake -S . -B "$(BUILD)" --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build "$(BUILD)" --parallel "$$(nproc)"

install: all
	@cmake --install "$(BUILD)" --prefix "$(PREFIX)" >/dev/null
	@echo "Sonde is in $(PREFIX); $(PREFIX)/bin/sonde doctor checks it."

# A build of its own, so that the packages hold nothing that only the tests installed.
package:
	@$(MAKE) all BUILD="$(BUILD)/package" CMAKE_FLAGS="-DSONDE_DEVELOPER_PARTS=OFF $(CMAKE_FLAGS)"
	cd "$(BUILD)/package" && cpack

demo:
	@scripts/setup build
	@$(MAKE) all
	@scripts/demo "$(BUILD)"

test:
	@scripts/setup build test
	@$(MAKE) all
	$(PYTEST) -m "not full"

test-full:
	@scripts/setup build test full
	@scripts/setup-mpi5 "$(BUILD)/conda"
	@$(MAKE) all
	$(PYTEST) -m "full and not long"

test-long:
	@scripts/setup build test full
	@$(MAKE) all
	$(PYTEST) -m long
	SONDE_KILLS=1000 $(PYTEST) tests/abuse/test_kills.py

test-asan test-tsan: test-%:
	@scripts/setup build test
	@scripts/sanitize $* "$(BUILD)/$*"

fuzz:
	@scripts/setup build test fuzz
	@$(MAKE) all
	SONDE_BUILD="$(BUILD)" scripts/fuzz

lint:
	@scripts/setup build test lint
	@$(MAKE) all
	@scripts/lint "$(BUILD)"

benchmark:
	@scripts/setup build test benchmark
	@$(MAKE) all
	SONDE_BUILD="$(BUILD)" $(PYTHON) benchmarks/run.py $(BENCHMARK_FLAGS)

clean:
	rm -rf "$(BUILD)"
