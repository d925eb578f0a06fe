# Each target installs what it lacks, so a fresh clone needs only `make run` or `make test`.
PYTEST := /usr/bin/python3 -m pytest -p no:cacheprovider

# The files of tests/cli that run under the sanitizers: those that read input, serve, or drive a scheduler.
# All of them, with SANITIZED='*', take twice as long.
SANITIZED := api assess assess_samples capture cpu_formats cpu_samples dce failures files forecast_actions guards \
             kubeconfig kueue_scenarios mcp plan_mig replay replay_traces simulate_placement third_party trend volcano

.PHONY: all run test test-cli test-e2e test-web test-sanitized test-long test-fuzz test-paper test-races lint format bench clean

all:
	@scripts/setup.sh build
	@cmake --preset release --log-level=WARNING >/dev/null
	@cmake --build --preset release --target gpuplan

run: all
	build/gpuplan serve --demo --open

.PHONY: install package reference
PREFIX ?= /usr/local
install: all
	cmake --install build --strip --prefix $(PREFIX)

# Into build/dist. MAINTAINER and DOWNLOAD_URL replace the placeholders: see docs/install.md.
package: all
	@scripts/setup.sh package
	cpack --config build/CPackConfig.cmake $(if $(MAINTAINER),-D "CPACK_DEBIAN_PACKAGE_MAINTAINER=$(MAINTAINER)") \
	  $(if $(DOWNLOAD_URL),-D "CPACK_GPUPLAN_DOWNLOAD_URL=$(DOWNLOAD_URL)")
	@rm -rf build/dist/_CPack_Packages

reference: all
	python3 scripts/reference.py build/gpuplan docs/reference

test:
	@scripts/setup.sh build test
	@cmake --preset release --log-level=WARNING -DGPUPLAN_TESTS=ON >/dev/null
	cmake --build --preset release
	build/gpuplan_unit_tests --gtest_brief=1
	@$(MAKE) --no-print-directory -j2 $(if $(filter output-sync,$(.FEATURES)),-Otarget) test-e2e test-web test-cli

# These three take the build as it is.
test-cli test-e2e:
	$(PYTEST) tests/$(@:test-%=%)

test-web:
	npm --prefix web --silent test

test-sanitized:
	@scripts/setup.sh build test
	@cmake --preset sanitize --log-level=WARNING >/dev/null
	cmake --build --preset sanitize
	build/sanitize/gpuplan_unit_tests --gtest_brief=1
	ls $(SANITIZED:%=tests/cli/test_%.py) | GPUPLAN_BUILD=build/sanitize xargs -n 1 -P "$$(getconf _NPROCESSORS_ONLN)" $(PYTEST) -m "not exhaustive"

# Too long for CI. `make -k test-long` goes on after a failure.
FUZZ_SECONDS := 600
CONCURRENT := $(addprefix tests/,cli/test_api.py cli/test_guards.py cli/test_mcp.py e2e/test_serve.py)

test-long: test-paper test-races test-fuzz

test-paper: all
	/usr/bin/python3 -B bench/run.py fill

test-races:
	@scripts/setup.sh build test
	@cmake --preset tsan --log-level=WARNING >/dev/null
	cmake --build --preset tsan
	GPUPLAN_BUILD=build/tsan $(PYTEST) -m "not exhaustive" $(CONCURRENT)

test-fuzz: all
	@scripts/setup.sh test
	@cmake --preset fuzz --log-level=WARNING >/dev/null
	cmake --build --preset fuzz
	/usr/bin/python3 tests/fuzz/run.py --seconds $(FUZZ_SECONDS)

lint:
	@scripts/setup.sh build test lint
	scripts/lint.sh

format:
	@scripts/setup.sh lint
	scripts/lint.sh --fix

# BENCH takes names and options: see docs/benchmarks.md.
bench: all
	@scripts/setup.sh bench
	cmake --build --preset release --target gpuplan_make_fleet gpuplan_bench_twin gpuplan_bench_volcano gpuplan_bench_mig gpuplan_bench_capacity gpuplan_bench_forecast
	@/usr/bin/python3 -B bench/run.py $(BENCH)

clean:
	rm -rf build web/node_modules
