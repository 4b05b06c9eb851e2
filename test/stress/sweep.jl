# Makes a request at every instruction of some lowered functions, and of the entry points that they
# call, and checks the invariants after each.

include("../cancellation/common.jl")

using Libdl

const STEPPER = let library = joinpath(mktempdir(), "step.so")
    run(`cc -O1 -mno-red-zone -shared -fPIC -o $library $(joinpath(@__DIR__, "step.c"))`)
    dlopen(library)
end
const START, STOP = dlsym(STEPPER, :start_stepping), dlsym(STEPPER, :stop_stepping)
const OURS = dlopen(RustLowering.LIBRARY)

# Calls `job(n)` with `request(argument)` made after `steps` instructions.
@noinline function stepped(job::F, n, steps, request, argument) where {F}
    ccall(START, Cvoid, (Clong, Ptr{Cvoid}, UInt), steps, request, argument)
    result = @noinline job(n)
    ccall(STOP, Cvoid, ())
    return result
end

struct Node
    value::Any
    next::Union{Nothing, Node}
end

mutable struct Large
    next::Any
    words::NTuple{300, Int}
    Large(next) = new(next)
end

@noinline helper(x) = scramble(x)
@noinline link(value, next) = Node(value, next)
@noinline enlarge(next) = Large(next)

# Barriers, and allocations whose size is known only at run time, are rare in pure Julia code.
function barrier_and_typed(size, parent)
    ir = """
        declare ptr @julia.get_pgcstack()
        declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
        declare void @julia.write_barrier(ptr addrspace(10), ...)
        define ptr addrspace(10) @f(i64 %size, ptr addrspace(10) %type, ptr addrspace(10) %parent) alwaysinline {
          %gcstack = call ptr @julia.get_pgcstack()
          %task = getelementptr i8, ptr %gcstack, i64 -152
          %new = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 %size, ptr addrspace(10) %type)
          call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %new)
          ret ptr addrspace(10) %new
        }"""
    return :(
        Base.llvmcall(($ir, "f"), Any, Tuple{Int, Any, Any}, $size, Base.RefValue{Int}, $parent)
    )
end

const OLD, SIZE = Ref{Any}(Ref{Any}(nothing)), Ref(8)

# After `n` rounds each has a result. With an endless `n`, only a request ends it.
calling(n) = (
    @cancel_check;
    x = UInt(n);
    for _ in 1:n
        x = helper(x)
    end;
    x
)
small(n) = (
    @cancel_check;
    x = nothing;
    for i in 1:n
        x = link(1000i, isodd(i) ? nothing : x)
    end;
    x
)
inline(n) = (
    @cancel_check;
    x = nothing;
    for i in 1:n
        x = Node(1000i, isodd(i) ? nothing : x)
    end;
    x
)
large(n) = (
    @cancel_check;
    x = nothing;
    for i in 1:n
        x = enlarge(isodd(i) ? nothing : x)
    end;
    x.next
)
@eval typed(n) = (
    @cancel_check;
    x = nothing;
    for _ in 1:n
        # fatou-ignore unused-binding: the code after the loop reads it
        x = $(barrier_and_typed(:(SIZE[]), :(OLD[])))
    end;
    typeof(x)
)
@cancellable zoned(n) = (
    x = 1.0;
    for i in 1:n
        x = sqrt(x + i)
    end;
    x
)

function is_in(library, address)
    info = zeros(UInt, 4)
    found = @ccall dladdr(address::UInt, info::Ptr{UInt})::Cint
    return found != 0 && occursin(library, unsafe_string(Ptr{UInt8}(info[1])))
end

blocked_signals() = (
    set = zeros(UInt, 16);
    @ccall pthread_sigmask(0::Cint, C_NULL::Ptr{Cvoid}, set::Ptr{UInt})::Cint;
    set[1]
)

function invariants_hold(witness, mask)
    return published() == 0 &&
        blocked_signals() == mask &&
        RustLowering.locks_held() == 0 &&
        witness == collect(1:20)
end

# The barrier calls the runtime only for an old parent, and only once.
prepare(job) = job === typed && foreach(_ -> GC.gc(false), 1:2)

function trace_of(job)
    prepare(job)
    spin(1)
    stepped(job, 3, 1 << 16, cglobal(:labs), 0)
    steps = unsafe_load(Ptr{Clong}(dlsym(STEPPER, :traced)))
    return copy(unsafe_wrap(Array, Ptr{UInt}(dlsym(STEPPER, :trace)), steps))
end

@testset "$job" for job in (spin, calling, small, inline, large, typed, zoned)
    expected, mask = job(3), blocked_signals()
    cancel, preempt = dlsym(OURS, :rustlowering_cancel), dlsym(OURS, :rl_jl_preempt)
    trace = under(() -> (trace_of(job); trace_of(job)), CancellationTokenSource())
    # Each instruction once. In the C library and in Julia's allocator, every tenth will do.
    steps = filter(unique(step -> trace[step], eachindex(trace))) do step
        step % 10 == 0 || !(is_in("libjulia", trace[step]) || is_in("libc.", trace[step]))
    end
    failures = filter(steps) do step
        witness, source = collect(1:20), CancellationTokenSource()
        caught = under(source) do
            prepare(job)
            spin(1)
            try
                stepped(job, FOREVER[], step, cancel, RustLowering.source_handle(source))
            catch error
                error
            end
        end
        # A collection runs while the task is preempted, and finds what the reset left.
        collector = @async GC.gc(false)
        spin(1)
        resumed = stepped(job, 3, step, preempt, UInt(pointer_from_objref(current_task())))
        wait(collector)
        !(caught isa CancellationRequest && resumed == expected && invariants_hold(witness, mask))
    end
    @test failures == []
    in_entry_points = count(step -> is_in("rustlowering", trace[step]), steps)
    @test in_entry_points >= (job in (spin, calling, zoned) ? 0 : 20)
    println("$job: $(length(steps)) instructions, $in_entry_points of them in entry points")
end
