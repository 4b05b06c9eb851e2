# The interface for libraries, with a C library of our own.

using RustLowering: ForeignCode, abandonable, stop_if_requested, with_cancel_handler

const LIBRARY = joinpath(mktempdir(), "library.so")
run(`cc -O1 -shared -fPIC -o $LIBRARY $(joinpath(@__DIR__, "library.c"))`)

const CODE = ForeignCode(cglobal((:count_to, LIBRARY)))
const HANDLER = cglobal((:raise_flag, LIBRARY))
const UNDONE = Ref(0)

function count_to(last::Int, counter = Ref(0))
    undo() = (UNDONE[] += 1; counter[] = 0)
    return abandonable(
        () -> @ccall(LIBRARY.count_to(counter::Ref{Int}, last::Int)::Int),
        CODE;
        undo,
    )
end

function wait_for_flag(flag, after = identity)
    return GC.@preserve flag with_cancel_handler(HANDLER, pointer_from_objref(flag)) do
        after(@ccall LIBRARY.wait_for_flag(flag::Ref{Cint})::Cint)
    end
end

const COUNTED = Ref(0)
count_for_c()::Nothing = (COUNTED[] = count_to(300_000_000); nothing)

@testset "a call is abandoned, first on a worker thread" begin
    @test on_worker(() -> is_stopped(() -> count_to(typemax(Int))))
    @test all(_ -> is_stopped(() -> count_to(typemax(Int))), 1:5)
    @test UNDONE[] >= 5
    @test limited(() -> count_to(1000)) == count_to(1000) == 1000
    @test_throws "failed" limited(() -> abandonable(() -> error("failed"), CODE))
    @test is_stopped(() -> abandonable(() -> count_to(10) + count_to(10^6), CODE), 0)
end

@testset "it is not abandoned under a hold" begin
    counter, before = Ref(0), UNDONE[]
    outcome(() -> lock(() -> count_to(300_000_000, counter), ReentrantLock()), 0.05)
    @test (counter[], UNDONE[]) == (300_000_000, before)
    callback = @cfunction(count_for_c, Cvoid, ())
    limited(() -> @ccall LIBRARY.call_back(callback::Ptr{Cvoid})::Cvoid)
    COUNTED[] = 0
    outcome(() -> @ccall LIBRARY.call_back(callback::Ptr{Cvoid})::Cvoid)
    @test COUNTED[] == 300_000_000
end

@testset "a handler is called once" begin
    for run in (on_worker, f -> f()), after in (identity, _ -> error("told to stop"))
        flag = Ref(Cint(0))
        limited(() -> wait_for_flag(Ref(Cint(1))))
        @test run(() -> is_stopped(() -> wait_for_flag(flag, after), 0.3))
        @test flag[] == 1
    end
    flag, source = Ref(Cint(5)), CancellationTokenSource()
    @test Base.ScopedValues.with(
        () -> wait_for_flag(flag),
        CANCEL_TOKEN => CancellationToken(source),
    ) ==
        -1
    cancel!(source)
    @test flag[] == 5
end

@testset "a check between pieces" begin
    @test is_stopped(() -> when_cancelled(stop_if_requested))
    passed = Ref(false)
    check() = (stop_if_requested(); passed[] = true)
    outcome(() -> lock(() -> when_cancelled(check), ReentrantLock()), 0.1)
    @test passed[]
end

@testset "bad arguments" begin
    for address in (C_NULL, cglobal(:malloc), cglobal(:jl_gc_collect))
        @test_throws "not in the code of a library" ForeignCode(address)
    end
    for handler in (C_NULL, @cfunction(identity, Ptr{Cvoid}, (Ptr{Cvoid},)))
        @test_throws "function of a C library" with_cancel_handler(Returns(1), handler)
    end
    @test_throws "1 to 4" abandonable(Returns(1))
end
