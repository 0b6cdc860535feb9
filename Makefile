# Names the common tasks. CMake does the building, and each task installs what it lacks first.

export FARO_VENV ?= $(CURDIR)/.venv
PYTHON := $(FARO_VENV)/bin/python
INSTALL := scripts/install.sh

.PHONY: help demo demo-spark command build test test-spark-all test-asan test-tsan test-aarch64 \
	fuzz lint format docs bench bench-quick dist clean
.NOTPARALLEL:

help: ## List these tasks
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' Makefile

demo: command ## Shuffle a small table with the command (needs no JVM and no Python)
	@examples/demo.sh

demo-spark: build ## Run a Spark query with and without Faro
	@$(INSTALL) test
	@$(PYTHON) -m bench.spark_demo

command: ## Build only build/faro
	@$(INSTALL) c
	@cmake --preset default --log-level=WARNING
	@cmake --build build --target faro

build: ## Build build/faro, build/libfaro.so and build/faro-spark.jar
	@$(INSTALL) c java
	@cmake --preset default --log-level=WARNING -DFARO_SPARK=ON
	@cmake --build build

test: build ## Run the C, Java and Python tests
	@$(INSTALL) jdk17 qemu test dist
	ctest --preset default
	$(PYTHON) -m pytest

test-spark-all: build ## Run the Spark tests on every supported Spark version
	@$(INSTALL) jdk17 test
	$(PYTHON) -m pytest tests/spark --spark=all

test-asan: ## Run the C tests under AddressSanitizer and UndefinedBehaviorSanitizer
	@$(INSTALL) c
	cmake --workflow --preset asan

test-tsan: ## Run the block store's tests under ThreadSanitizer
	@$(INSTALL) c
	cmake --workflow --preset tsan

test-aarch64: ## Run the kernels' tests for aarch64 under qemu
	@$(INSTALL) c qemu cross
	cmake --workflow --preset aarch64

fuzz: ## Fuzz each decoder for FUZZ_SECONDS (default 30)
	@$(INSTALL) c fuzz
	tests/fuzz/run.sh

lint: build ## Run the format checks, linters and type checks
	@$(INSTALL) lint
	scripts/lint.sh

format: ## Format the C and Python
	@$(INSTALL) lint
	scripts/lint.sh format

docs: build ## Refresh the generated parts of the manual
	@$(INSTALL) test
	FARO_UPDATE_DOCS=1 $(PYTHON) -m pytest --quiet tests/docs -k generated

bench: build ## Run the benchmarks; ONLY="library commands spark service" picks some
	@$(INSTALL) bench
	$(PYTHON) -m bench $(ONLY)

bench-quick: build ## The same in under five minutes, on less data and in fewer rounds
	@$(INSTALL) bench
	$(PYTHON) -m bench --quick $(ONLY)

dist: ## Build the jar, the wheel, the archive and the .deb into dist/
	@$(INSTALL) c java cross dist
	scripts/dist.sh

clean: ## Remove what was built
	rm -rf build dist spark/target
