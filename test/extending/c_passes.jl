# The library built from passes.c, and how to use it. Child processes are given its path.

using Libdl: Libdl

function build_c_passes()
    path = joinpath(mktempdir(), "passes.so")
    llvm = readchomp(`$(ENV["LLVM_CONFIG"]) --includedir`)
    ours = joinpath(pkgdir(RustLowering), "include")
    source = joinpath(@__DIR__, "passes.c")
    run(`cc -std=c11 -Wall -Wextra -Werror -shared -fPIC -isystem $llvm -I$ours $source -o $path`)
    return path
end

const C_PASSES = get(build_c_passes, ENV, "RUSTLOWERING_TEST_C_PASSES")
const CHILD_ENV = ["RUSTLOWERING_TEST_C_PASSES" => C_PASSES]
const MAGIC = 123456789

c_pass(name) = Libdl.dlsym(Libdl.dlopen(C_PASSES), name)

# A number that C can use for the rest of the process.
function cell(number)
    address = Ptr{Int}(Libc.malloc(sizeof(Int)))
    unsafe_store!(address, number)
    return address
end

function with_pass(work, name, pass; options...)
    RustLowering.register_pass(name, pass; options...)
    try
        return work()
    finally
        RustLowering.unregister_pass(name)
    end
end

# What MAGIC has become in code that is compiled now.
magic_now() = invokelatest(@eval(x -> x ⊻ $MAGIC), 0)
