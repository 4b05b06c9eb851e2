# The project's commands. See docs/building.md.

JULIA = julia --startup-file=no --project
CARGO = cargo
JULIA_CODE = $(wildcard bench deps/*.jl examples julia src test)
BENCHMARKS = $(filter-out bench/support.jl,$(wildcard bench/*.jl))

.PHONY: build demo test lint bench

build:
	$(CARGO) build --release --lib
	mkdir -p deps/usr && ln -sfn ../../target/release/librustlowering.so deps/usr/librustlowering.so

demo: build
	$(JULIA) -e 'using RustLowering; RustLowering.status()'

test: build
	$(JULIA) test/runtests.jl $(TESTS)

lint:
	$(CARGO) fmt --check
	$(CARGO) clippy --all-targets -- -D warnings
	fatou format --check $(JULIA_CODE)
	fatou lint $(JULIA_CODE)

bench: build
	for benchmark in $(BENCHMARKS); do $(JULIA) $$benchmark || exit; done
