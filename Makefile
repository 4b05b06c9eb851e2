# The project's commands. See docs/building.md.

# Runs a command with a suitable Julia and llvm-config, which it installs if there are none.
TOOLCHAIN = sh deps/toolchain.sh run
JULIA = $(TOOLCHAIN) julia --startup-file=no --project
CARGO = $(TOOLCHAIN) cargo
JULIA_CODE = bench $(wildcard deps/*.jl) docs/api.jl examples ext julia src test
BENCHMARKS = $(filter-out bench/support.jl,$(wildcard bench/*.jl))
# Everything uses the release profile, so that the dependencies are compiled once.
CLIPPY = $(CARGO) clippy --release --locked --all-targets

.NOTPARALLEL:
.PHONY: build demo test lint bench conformance fuzz julia-tests clean header plugin
.PHONY: test-all test-llvm22 sysimage every-pass fuzz-bounds stress dist test-dist api

build:
	@$(JULIA) deps/build.jl checkout

# The package with its library prebuilt. With RELEASE_URL, also the library as an artifact.
export RELEASE_URL
dist:
	@$(JULIA) deps/dist.jl "$$RELEASE_URL"

# Installs that package with nothing on PATH. JULIAS names the programs of other Julias to try.
test-dist: build dist
	$(JULIA) test/setup/dist.jl $(JULIAS)

demo: build
	@$(JULIA) examples/demo.jl

# TESTS selects the files whose path contains one of its words.
test: build
	@if [ -z "$(TESTS)" ] && grep -rq '#\[test\]' src; then $(CARGO) test --release --locked --lib; fi
	$(JULIA) test/runtests.jl $(TESTS)

# Also the files that are too long for CI.
test-all: test
	$(JULIA) test/runtests.jl test_install test_artifact test_deployments test_workers \
		julia_suite test_stuck_sets test_one_thread

# Compares our passes with LLVM's on LLVM's regression inputs. See docs/statepoints.md.
conformance: build
	$(JULIA) test/conformance/run.jl $(if $(CORPUS),"$(CORPUS)")

lint:
	cargo fmt --all --check
	$(CLIPPY) -- -D warnings
	$(CLIPPY) --workspace --no-default-features -- -D warnings
	$(CARGO) check --release --locked
	@command -v fatou >/dev/null || { echo "make lint needs fatou: pip install fatou==0.24.0"; exit 1; }
	fatou format --check $(JULIA_CODE)
	fatou lint $(JULIA_CODE)
	$(TOOLCHAIN) sh -c 'printf "#include \"%s\"\n" deps/shim/*.cpp | $(CXX) -x c++ - -std=c++17 -fsyntax-only \
		-fno-rtti -fno-exceptions -DNDEBUG -Wall -Werror -isystem "$$("$$LLVM_CONFIG" --includedir)"'

# Julia's own test files under our passes. FILES names others than the usual sample.
julia-tests: build
	$(JULIA) test/julia_suite/run.jl $(FILES)

bench: build
	@for benchmark in $(BENCHMARKS); do $(JULIA) $$benchmark || exit; done

api: build
	$(JULIA) docs/api.jl

# Needs cbindgen 0.28 or later: cargo install cbindgen.
header:
	cbindgen --quiet --config cbindgen.toml --output include/rustlowering.h src/ffi/api/mod.rs

# The library without Julia, for the LLVM that LLVM_CONFIG names, and the example that uses it.
# Cargo gives it the same file name as Julia's, so each LLVM has a target directory of its own.
LLVM_CONFIG ?= llvm-config
PROFILE = release
PLUGIN_TARGET = target/llvm-$(firstword $(subst ., ,$(shell "$(LLVM_CONFIG)" --version)))
plugin:
	LLVM_CONFIG="$(LLVM_CONFIG)" cargo build --locked --workspace --no-default-features \
		--profile $(PROFILE) --target-dir $(PLUGIN_TARGET)
	@echo "$(CURDIR)/$(PLUGIN_TARGET)/$(PROFILE)/librustlowering.so"

# Compares generated programs at -O2 with the same ones at -O0. See docs/loops.md.
PROGRAMS = 20000
SEED = 1
fuzz: build
	$(JULIA) test/fuzz/run.jl $(PROGRAMS) $(SEED)

# The same for nests of loops with bounds checks. See docs/bounds-checks.md.
fuzz-bounds: build
	$(JULIA) test/bounds/run.jl $(PROGRAMS) $(SEED)

# Tries each of LLVM's and Julia's passes as a pipeline string, in `opt` and in the JIT.
every-pass: build
	$(JULIA) test/extending/every_pass.jl $(PLACES)

# LLVM22_CONFIG names LLVM 22's llvm-config. CORPUS may name a folder with more coroutine tests.
LLVM22_CONFIG = llvm-config-22
test-llvm22: build
	$(JULIA) test/plugin/llvm22.jl "$(LLVM22_CONFIG)" $(CORPUS)

# Builds a system image with the passes active, which takes several minutes, and tests it.
sysimage: build
	$(JULIA) test/custom/sysimage.jl target/sysimage/sys.so

# A storm of requests over mixed work, and a request at every instruction. See docs/internals/lowering.md.
DELIVERIES = 1000000
stress: build
	$(JULIA) test/stress/run.jl $(DELIVERIES) $(SEED)

# Keeps deps/toolchain, which is slow to fetch.
clean:
	rm -rf target dist deps/usr deps/build.log
