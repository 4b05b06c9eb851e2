# Time limits for test sets.
#
# `@testset` calls a set's constructor before the body and `finish` after it, and has no way to wrap
# the body. So the constructor changes the task's dynamic scope, and `finish` changes it back.

using RustLowering:
    RustLowering,
    CancellationToken,
    Checks,
    Internals,
    Limits,
    Repairs,
    Tokens,
    Transform
using RustLowering: iscancelled
using RustLowering.Library: LIBRARY, LOADED
using RustLowering.Settings: TEST_GRACE, TEST_TIMEOUT, seconds_in
using Test: Test, DefaultTestSet

# A `DefaultTestSet` that may have a limit. Nested sets get this type too, with no limit of their own.
mutable struct LimitedTestSet <: Test.AbstractTestSet
    # `nothing` in the root, which `TEST_TIMEOUT` puts around the top-level sets.
    const results::Union{Nothing, DefaultTestSet}
    const seconds::Float64
    const limit::Union{Nothing, Limits.OwnLimit}
    # The dynamic scope around the set, and the one in it.
    const outer_scope::Any
    const scope::Any
    failed::Bool
end

include("stuck_sets.jl")

is_root(set::Test.AbstractTestSet)::Bool = set isa LimitedTestSet && set.results === nothing

function LimitedTestSet(
    description::AbstractString;
    timeout::Union{Nothing, Real} = nothing,
    options...,
)::LimitedTestSet
    parent = Test.get_testset()
    seconds = something(timeout, is_root(parent) ? parent.seconds : Inf)
    inherited = parent isa LimitedTestSet ? parent.results : parent
    failfast = inherited isa DefaultTestSet && inherited.failfast
    results = DefaultTestSet(description; failfast, options...)
    outer_scope = Internals.current_scope()
    seconds == Inf && return LimitedTestSet(results, Inf, nothing, outer_scope, outer_scope, false)
    limit = Limits.timed_limit(seconds)
    source = Limits.source_of(limit)
    scope = Tokens.scope_under(CancellationToken(source))
    scope = Internals.Scope(scope, ENCLOSING_SETS, (ENCLOSING_SETS[]..., source))
    guard_set(results.description, source, seconds_in(TEST_GRACE, DEFAULT_GRACE))
    Limits.open!(limit, typemax(UInt))
    Limits.start_clock!(limit)
    Internals.set_scope!(scope)
    return LimitedTestSet(results, seconds, limit, outer_scope, scope, false)
end

Test.get_rng(set::LimitedTestSet) = is_root(set) ? nothing : Test.get_rng(set.results)
Test.set_rng!(set::LimitedTestSet, rng::Test.AbstractRNG) = Test.set_rng!(set.results, rng)

function Test.record(set::LimitedTestSet, result)
    results = set.results
    results === nothing && return record_at_top_level(set, result)
    result isa Test.Pass && return Test.record(results, result)
    # Printing the result runs user code, which the overrun must not cancel.
    return Internals.@in_scope Tokens.scope_under(nothing) Test.record(results, result)
end

record_at_top_level(::LimitedTestSet, result::Test.Result) = Test.record(
    Test.FallbackTestSet(),
    result,
)

# Test would throw here and skip the remaining sets. The failure is reported at exit instead.
function record_at_top_level(root::LimitedTestSet, set::Test.AbstractTestSet)
    Test.TESTSET_PRINT_ENABLE[] && Test.print_test_results(set)
    counts = Test.get_test_counts(set)
    failures = counts.fails + counts.errors + counts.cumulative_fails + counts.cumulative_errors
    root.failed |= failures > 0
    return set
end

function Test.finish(set::LimitedTestSet)::DefaultTestSet
    results, limit = set.results::DefaultTestSet, set.limit
    if limit !== nothing
        Internals.set_scope!(set.outer_scope)
        Limits.close!(limit)
        source = Limits.source_of(limit)
        unguard_set(source)
        iscancelled(source) && !was_stopped(results) && record_overrun(results, source)
    end
    return Test.finish(results)
end

was_stopped(results::DefaultTestSet)::Bool = any(Test.filter_errors(results)) do error
    error isa Test.Error && occursin("CancellationRequest", error.backtrace)
end

# For a set that could not be stopped, or that caught the request.
function record_overrun(
    results::DefaultTestSet,
    source::RustLowering.CancellationTokenSource,
)::Nothing
    try
        Test.record(results, overrun_error(source))
    catch failfast
        failfast isa Test.FailFastError || rethrow() # The set is over anyway.
    end
    return nothing
end

function overrun_error(source::RustLowering.CancellationTokenSource)::Test.Error
    request = RustLowering.cancellation_request(source)
    stack = Internals.ExceptionStack([(exception = request, backtrace = Any[])])
    return Test.Error(:nontest_error, Expr(:tuple), request, stack, LineNumberNode(0, :none))
end

# A set puts its own task under a limit in the middle of a function, which has to be compiled with
# checks before that.
function prepare_for_limits()::Nothing
    LOADED[] || return nothing
    RustLowering.autocancel!(true)
    return Transform.need_checks_everywhere(true)
end

function expand_timed_testset(line::LineNumberNode, seconds, arguments::Tuple)::Expr
    prepare_for_limits()
    if !isempty(arguments) && Meta.isexpr(arguments[end], (:for, :block))
        arguments = (Base.front(arguments)..., with_checks(arguments[end], line))
    end
    testset, type = GlobalRef(Test, Symbol("@testset")), :($(@__MODULE__).LimitedTestSet)
    return Expr(:macrocall, testset, line, type, :(timeout = $seconds), arguments...)
end

# Julia may interpret the set's own loops, and the script that it is in began without checks.
function with_checks(body::Expr, line::LineNumberNode)::Expr
    body.head === :for && return Expr(:for, body.args[1], with_checks(body.args[2], line))
    return Expr(:block, line, Checks.with_loop_markers(body))
end

# `@test` catches a request, and then Test must be let to write it down.
const DIVERTS = IdDict{Method, Transform.Divert}()

Base.@nospecializeinfer function recording(@nospecialize(original), @nospecialize(arguments...))
    return Internals.@in_scope Tokens.scope_under(nothing) original(arguments...)
end

for f in (Test.do_test, Test.do_broken_test, Test.do_test_throws, Test.Error), method in methods(f)
    Repairs.divert!(DIVERTS, Transform.INSTEAD, recording, method; home = @__MODULE__)
end

precompile(run_guard, (Ptr{Cvoid},))
precompile(attend_to, (GuardedSet,))

function __init__()::Nothing
    Transform.add_diverts(DIVERTS)
    (all(isspace, get(ENV, TEST_TIMEOUT, "")) || Base.generating_output()) && return nothing
    seconds = seconds_in(TEST_TIMEOUT, Inf)
    if Test.get_testset_depth() > 0
        @warn "$TEST_TIMEOUT is ignored, because RustLowering was loaded inside a test set"
        return nothing
    end
    prepare_for_limits()
    root = LimitedTestSet(nothing, seconds, nothing, nothing, nothing, false)
    Test.push_testset(root)
    atexit() do code
        code == 0 && root.failed || return
        printstyled(stderr, "Some tests did not pass.\n"; color = Internals.error_color())
        # fatou-ignore discouraged-function: the process is exiting, and this sets its status
        exit(1)
    end
    return nothing
end
