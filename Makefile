# The project's commands. See docs/building.md.

# Runs a command with a suitable Julia and llvm-config, which it installs if there are none.
TOOLCHAIN = sh deps/toolchain.sh run
JULIA = $(TOOLCHAIN) julia --startup-file=no --project
CARGO = $(TOOLCHAIN) cargo
JULIA_CODE = bench deps/build.jl examples julia src test
BENCHMARKS = $(filter-out bench/support.jl,$(wildcard bench/*.jl))
# Everything uses the release profile, so that the dependencies are compiled once.
CLIPPY = $(CARGO) clippy --release --locked --all-targets

.NOTPARALLEL:
.PHONY: build demo test lint bench clean

build:
	@$(JULIA) deps/build.jl

demo: build
	@$(JULIA) examples/demo.jl

# TESTS selects the files whose path contains one of its words.
test: build
	@if [ -z "$(TESTS)" ] && grep -rq '#\[test\]' src; then $(CARGO) test --release --locked --lib; fi
	$(JULIA) test/runtests.jl $(TESTS)

lint:
	cargo fmt --all --check
	$(CLIPPY) -- -D warnings
	$(CLIPPY) --no-default-features -- -D warnings
	$(CARGO) check --release --locked
	@command -v fatou >/dev/null || { echo "make lint needs fatou: pip install fatou==0.24.0"; exit 1; }
	fatou format --check $(JULIA_CODE)
	fatou lint $(JULIA_CODE)
	$(TOOLCHAIN) sh -c 'ls deps/shim/*.cpp | xargs -P "$$(nproc)" -n 1 $(CXX) -std=c++17 -fsyntax-only \
		-fno-rtti -fno-exceptions -DNDEBUG -Wall -Werror -isystem "$$("$$LLVM_CONFIG" --includedir)"'

bench: build
	@for benchmark in $(BENCHMARKS); do $(JULIA) $$benchmark || exit; done

# Keeps deps/toolchain, which is slow to fetch.
clean:
	rm -rf target deps/usr deps/build.log
