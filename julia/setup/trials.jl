# The program that `selftest` runs, in a Julia with two threads and an interactive one, which has
# loaded the package. Each trial returns true, or else what it saw. docs/internals/assumptions.md explains the first ones.

using .RustLowering
using .RustLowering: Library, deliveries, obstacle_here, stats
using .RustLowering.Internals: inferencebarrier
using Base.Libc: Libdl

const FAILURES = String[]

function trial(@nospecialize(body), name::String)::Nothing
    outcome = try
        invokelatest(body)
    catch error
        sprint(showerror, error)
    end
    outcome === true || push!(FAILURES, name)
    println(outcome === true ? "ok      $name" : "FAILED  $name: $outcome")
    return flush(stdout)
end

# Assumptions.

trial("the layouts of Julia and LLVM, Base's fields, and the hook") do
    something(Library.INACTIVE_REASON[], true)
end
isempty(FAILURES) || exit(1)

# Whatever the project prefers.
const DEFAULT_PASSES = [
    "rust-bounds-checks",
    "rust-licm",
    "rust-loop-barriers",
    "rust-alloc-reuse",
    "rust-cancellation",
    "rust-catch-stores",
    "rust-keep-initialisers",
    "rust-final-lower-gc",
]
foreach(RustLowering.enable!, DEFAULT_PASSES)
RustLowering.verify!(true)

trial("Julia exports the functions that no header declares") do
    libraries = [Libdl.dlopen("libjulia"), Libdl.dlopen("libjulia-internal")]
    for name in split(
            "jl_gc_classify_pools jl_register_passbuilder_callbacks jl_get_llvmf_defn jl_dump_function_ir " *
                "jl_live_tasks ijl_new_codeinst jl_record_backtrace ijl_mi_cache_insert",
        )
        any(library -> Libdl.dlsym(library, name; throw_error = false) !== nothing, libraries) ||
            return "$name is missing"
    end
    true
end

trial("the collector is the stock one, and marks old objects as expected") do
    kind = unsafe_string(@ccall jl_gc_active_impl()::Cstring)
    contains(kind, "stock") || return kind
    is_old(object) = GC.@preserve object unsafe_load(Ptr{UInt}(pointer_from_objref(object)), 0) &
        3 ==
        3
    parent = inferencebarrier(Ref{Any}())
    was_young = !is_old(parent)
    # Julia may make any collection a full one, which leaves no object marked.
    has_aged = any(_ -> (GC.gc(false); is_old(parent)), 1:20)
    parent[] = Ref(1)
    was_young && has_aged && !is_old(parent)
end

trial("Julia's signal handlers can be wrapped, and a real-time signal is free") do
    action, siginfo = zeros(UInt, 32), 4
    for signal in (7, 8, 11, 12)
        @ccall sigaction(signal::Cint, C_NULL::Ptr{Cvoid}, action::Ptr{UInt})::Cint
        action[1] > 1 && action[18] & siginfo != 0 || return "signal $signal has no such handler"
    end
    something(Library.signal_obstacle(), true)
end

@generated obstacle_in_compiler() = QuoteNode(obstacle_here())

trial("locks, finalizers, the compiler and protected code are recognised") do
    in_finalizer = Ref{Any}(missing)
    @noinline drop() = (finalizer(_ -> in_finalizer[] = obstacle_here(), Ref(0)); nothing)
    drop()
    GC.gc(false)
    seen = Any[
        obstacle_here(),
        lock(obstacle_here, ReentrantLock()),
        disable_sigint(obstacle_here),
        obstacle_in_compiler(),
        in_finalizer[],
    ]
    isequal(seen, Any[nothing, :lock, :protected, :compiler, :finalizer]) || seen
end

# Passes. Each must change its function, which must still give the right answer.

function pass_trial(@nospecialize(body), name::String, what::String)::Nothing
    return trial("$name $what") do
        before = stats()[name].changed
        outcome = body()
        stats()[name].changed > before ? outcome : "it changed nothing"
    end
end

mutable struct Item
    value::Float64
end

function add!(target::Vector{Int}, source::Vector{Int}, count::Int)::Vector{Int}
    for index in 1:count
        target[index] += source[index]
    end
    return target
end

pass_trial("rust-bounds-checks", "keeps each error in its place") do
    target = zeros(Int, 100)
    invokelatest(add!, target, ones(Int, 100), 100)
    thrown = try
        invokelatest(add!, target, ones(Int, 70), 100)
    catch error
        error
    end
    thrown isa BoundsError && thrown.i == (71,) && sum(target) == 170
end

function first_negative(values::Vector{Float64})::Union{Nothing, Item}
    for value in values
        item = Item(value)
        item.value < 0 && return item
    end
    return nothing
end

pass_trial("rust-licm", "takes an allocation out of a loop") do
    values = push!(ones(1000), -2.0)
    invokelatest(first_negative, values).value == -2 &&
        @allocated(invokelatest(first_negative, values)) < 1000
end

function spread!(target::Memory{Any}, items::Memory{Any})::Nothing
    for index in eachindex(target)
        @inbounds target[index] = items[index]
    end
    return nothing
end

@noinline function fill_with_young!(target::Memory{Any})::Nothing
    items = Memory{Any}(undef, length(target))
    foreach(index -> items[index] = Item(index), 1:length(target))
    return invokelatest(spread!, target, items)
end

pass_trial("rust-loop-barriers", "keeps young objects alive") do
    old = Memory{Any}(undef, 100)
    foreach(_ -> GC.gc(false), 1:3)
    fill_with_young!(old)
    GC.gc(false)
    foreach(_ -> inferencebarrier(Item(-1)), 1:100_000)
    all(index -> (old[index]::Item).value == index, 1:100)
end

@noinline ramp(start::Int, size::Int)::Vector{Int} = [start + index for index in 1:size]

function with_scratch(rounds::Int, size::Int)::Int
    total = 0
    for round in 1:rounds
        total += ramp(round, size)[round % size + 1]
    end
    return total
end

pass_trial("rust-alloc-reuse", "uses a dropped array again") do
    invokelatest(with_scratch, 1000, 100) == 551_000 &&
        @allocated(invokelatest(with_scratch, 1000, 100)) < 1000 * 100 * sizeof(Int) ÷ 2
end

@noinline fail() = error("failed")

function after_failure()
    made = Item(0)
    for (is_last, item) in ((false, made), (true, made))
        is_last && return item.value
        try
            item.value = 1
            fail()
        catch
        end
    end
end

pass_trial("rust-catch-stores", "keeps a store before a throw") do
    invokelatest(after_failure) == 1
end

# The first store to the field is dead, and a collection may come before the second.
function overwritten(first::String)::Ref{Any}
    box = Ref{Any}(first)
    box[] = Item(2)
    return box
end

trial("rust-keep-initialisers leaves no reference unset") do
    all(_ -> invokelatest(overwritten, "first")[].value == 2, 1:100_000) &&
        stats()["rust-keep-initialisers"].runs > 0
end

function chain(count::Int)
    list = nothing
    for index in 1:count
        list = Pair{Int, Any}(index, list)
        index == count ÷ 2 && GC.gc(false)
    end
    return list
end

pass_trial("rust-final-lower-gc", "keeps roots across a collection") do
    list, total = invokelatest(chain, 10_000), 0
    while list !== nothing
        total, list = total + list.first, list.second
    end
    total == 50_005_000
end

# Stopping.

const WORK = Ref{Any}()
run_work() = WORK[]()

function stops(@nospecialize(work), seconds::Float64 = 0.05)
    WORK[] = work
    try
        with_timeout(run_work, seconds)
    catch error
        error isa CancellationRequest || rethrow()
        return error.result === nothing || "it ran to its end"
    end
    return "it returned"
end

# Seconds of work, and not endless, so that a failure is reported as one.
const ROUNDS = 10^10

function spin(rounds::Int)::UInt
    @cancel_check
    x = UInt(1)
    for _ in 1:rounds
        x = x * 0x5851f42d4c957f2d + (x >> 7) + 1
    end
    return x
end

@cancellable function count_into!(counts::Vector{Int}, rounds::Int)::Vector{Int}
    for round in 1:rounds
        counts[round % 8 + 1] += 1
    end
    return counts
end

pass_trial("rust-cancellation", "polls in a loop that stores") do
    invokelatest(count_into!, zeros(Int, 8), 80) == fill(10, 8) &&
        stops(() -> count_into!(zeros(Int, 8), ROUNDS))
end

# On a busy machine a thread may meet the request at its check, before it is in the loop.
function by_signal(@nospecialize(attempt))
    for _ in 1:10
        before, outcome = deliveries().resets, attempt()
        outcome === true && deliveries().resets == before || return outcome
    end
    return "no signal arrived"
end

spin(1)

trial("a signal stops a loop that has no poll") do
    by_signal(() -> stops(() -> invokelatest(spin, ROUNDS), 0.2))
end

function stops_on_worker()
    source, has_begun = CancellationTokenSource(), Threads.Atomic{Bool}(false)
    task = Base.ScopedValues.@with CANCEL_TOKEN => CancellationToken(source) Threads.@spawn begin
        has_begun[] = true
        spin(ROUNDS)
    end
    timedwait(() -> has_begun[], 30; pollint = 0.01)
    sleep(0.05)
    GC.gc(false)
    sleep(0.05)
    cancel!(source)
    wait(task; throw = false)
    return task.result isa CancellationRequest || "it ran to its end"
end

trial("a signal stops it on a worker thread, and a collection does not wait for it") do
    by_signal(stops_on_worker)
end

trial(() -> stops(() -> sleep(20)), "a limit ends one of Base's waits")

trial("a limit stops GMP") do
    stops(() -> big(7)^(5 * 10^8), 0.5)
end

trial("a limit stops PCRE") do
    stops(() -> occursin(r"(a+)+[bc]", ("a"^20 * " ")^10_000), 0.3)
end

trial("autocancel stops a loop of Base's") do
    RustLowering.autocancel!(true)
    work() = count(isodd, Iterators.map(hash, 1:ROUNDS))
    # Not through `stops`, so that its compilation is no part of the limit.
    try
        with_timeout(work, 0.05)
    catch error
        error isa CancellationRequest && error.result === nothing
    end
end

println(isempty(FAILURES) ? "All trials passed." : "$(length(FAILURES)) failed.")
exit(isempty(FAILURES) ? 0 : 1)
