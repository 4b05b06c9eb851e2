# What the test files share: captured IR, child processes and FileCheck.
module Support

using RustLowering
using Test

export run_julia, passes_in_child, filecheck, check_ir_files, llvm_tool, JULIA_TESTS
export captured_ir, WORKLOAD

# Julia's own test files, in its installation.
const JULIA_TESTS = normpath(Sys.BINDIR, Base.DATAROOTDIR, "julia", "test")

include("capture.jl")
include("child.jl")
include("filecheck.jl")

end
