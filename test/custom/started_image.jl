# Runs in the image that sysimage.jl built.

using RustLowering, Test

# The file that holds the native code of a function's only specialisation.
function file_of_code(f)
    address = only(Base.specializations(only(methods(f)))).cache.specptr
    found = Ref{NTuple{4, Ptr{UInt8}}}()
    (@ccall dladdr(address::Ptr{Cvoid}, found::Ptr{Cvoid})::Cint) == 0 && return nothing
    return unsafe_string(found[][1])
end

const IMAGE = unsafe_string(Base.JLOptions().image_file)

@testset "code in the image" verbose = true begin
    @testset "was compiled by rust-licm" begin
        steps = ones(1000)
        @test invokelatest(InImage.walk, steps).x == 1000
        @test (@allocations invokelatest(InImage.walk, steps)) < 10
        @test file_of_code(InImage.walk) == IMAGE
    end
    @testset "is cancellable" begin
        for _ in 1:20
            @test_throws CancellationRequest with_timeout(() -> invokelatest(InImage.spin, UInt(1)), 0.05)
        end
        @test file_of_code(InImage.spin) == IMAGE
    end
    @testset "leaves the JIT hooked" begin
        before = RustLowering.stats()["rust-final-lower-gc"].runs
        @eval (x -> Ref(x))(1)
        @test RustLowering.stats()["rust-final-lower-gc"].runs > before
    end
end
