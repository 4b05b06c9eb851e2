# Runs in the image that sysimage.jl built.

using RustLowering, Test

# The file that holds the native code of a function's only specialisation.
function file_of_code(f)
    address = RustLowering.Internals.cached_code(only(Base.specializations(only(methods(f)))), Base.get_world_counter()).specptr
    found = Ref{NTuple{4, Ptr{UInt8}}}()
    (@ccall dladdr(address::Ptr{Cvoid}, found::Ptr{Cvoid})::Cint) == 0 && return nothing
    return unsafe_string(found[][1])
end

const IMAGE = unsafe_string(Base.JLOptions().image_file)

@testset "code in the image" verbose = true begin
    @testset "was compiled by rust-licm" begin
        values = [ones(1000); -2.0]
        @test invokelatest(InImage.first_negative, values).value == -2
        @test (@allocations invokelatest(InImage.first_negative, values)) < 10
        @test [item.value for item in invokelatest(InImage.negatives, [-1.0, 2.0, -3.0])] ==
            [-1, -3]
        @test file_of_code(InImage.first_negative) == file_of_code(InImage.negatives) == IMAGE
    end
    @testset "is cancellable" begin
        for _ in 1:20
            @test_throws CancellationRequest with_timeout(
                () -> invokelatest(InImage.spin, UInt(1)),
                0.05,
            )
        end
        @test file_of_code(InImage.spin) == IMAGE
    end
    @testset "has the checks of autocancel" begin
        for f in (() -> invokelatest(InImage.distinct, typemax(Int)), () -> sleep(1000))
            @test (@test_throws CancellationRequest with_timeout(f, 0.05)).value.result === nothing
        end
        @test file_of_code(InImage.distinct) == IMAGE
    end
    @testset "leaves the JIT hooked" begin
        before = RustLowering.stats()["rust-final-lower-gc"].runs
        @eval (x -> Ref(x))(1)
        @test RustLowering.stats()["rust-final-lower-gc"].runs > before
    end
end
