# What the test files share: captured IR, child processes and FileCheck.
module Support

using RustLowering
using Test

export run_julia, passes_in_child, filecheck, check_ir_files, llvm_tool, JULIA_TESTS
export captured_ir, WORKLOAD

# Julia's own test files, in its installation.
const JULIA_TESTS = normpath(Sys.BINDIR, Base.DATAROOTDIR, "julia", "test")

# The package's folder, which is a checkout or an installed copy.
const PACKAGE = dirname(dirname(@__DIR__))

# The cores that this process may use.
const CORES = Int(@ccall jl_effective_threads()::Cint)

# Tests run LLVM's tools and cargo as the build did, also under `Pkg.test`.
if !haskey(ENV, "LLVM_CONFIG")
    ENV["LLVM_CONFIG"] = readchomp(`/bin/sh $PACKAGE/deps/toolchain.sh llvm-config`)
end
get!(ENV, "JLRS_JULIA_DIR", dirname(Sys.BINDIR))

include("capture.jl")
include("child.jl")
include("filecheck.jl")

end
