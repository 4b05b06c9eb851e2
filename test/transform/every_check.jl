# `every_check.jl SEED [COUNT]` stops each update of updates.jl at its first check, then at its second,
# and so on until it finishes, and looks at what each stop has left. `COUNT` takes a sample of the cases.

include("common.jl")
include("updates.jl")

RustLowering.autocancel!(true)
# So that every round of every loop is a check. The pass would merge them.
RustLowering.disable!("rust-autocancel")

# Whether the update was stopped.
function stop_at(case::Case, structure, check::Int)
    source = CancellationTokenSource()
    RustLowering.Checks.cancel_at_check(source, check)
    try
        under(() -> invokelatest(case.update, structure), source)
    catch error
        RustLowering.Tokens.request_in(error) === nothing && rethrow()
    end
    return iscancelled(source)
end

# The number of checks, or the first at which a stop leaves something wrong, negated.
function try_every_check(case::Case)
    before, after = case.make(), case.make()
    case.update(after)
    for check in Iterators.countfrom(1)
        structure = case.make()
        was_stopped = stop_at(case, structure, check)
        is_valid(structure) && case.may_leave(structure, before, after) || return -check
        # The repair must not change what a whole update does.
        was_stopped || return structure isa Union{IO, Channel} || isequal(structure, after) ? check - 1 : -check
    end
end

@testset "the table has every exported update" begin
    exported = [name for home in (Base, Random) for name in names(home) if Base.isexported(home, name)]
    filter!(name -> endswith(String(name), '!') && !occursin(SINGLE_STEPS, String(name)), exported)
    @test isempty(setdiff(exported, keys(UPDATES)))
end

let cases = [(name, index) for name in sort!(collect(keys(UPDATES))) for index in eachindex(UPDATES[name])]
    shuffle!(Xoshiro(parse(Int, ARGS[1])), cases)
    length(ARGS) > 1 && resize!(cases, parse(Int, ARGS[2]))
    checks = 0
    @testset "every check" begin
        @testset "$name, case $index" for (name, index) in sort!(cases)
            count = try_every_check(UPDATES[name][index])
            @test count >= 0
            checks += count
        end
        @test checks > length(cases)
    end
    println("$(length(cases)) updates were stopped at each of $checks checks")
end
