# Functions that were running when autocancel came on.
#
# Such a function was inferred from source without checks. If it calls checked code by dynamic dispatch,
# a request could skip its `finally`, or make a callee's `catch` return a type that it does not expect.
# A later world, a later task and a later limit each begin with a call of which nothing is assumed.

struct Switch
    # The first world after it.
    world::UInt
    # The tasks that had started, and the limits that were open.
    earlier::Vector{WeakRef}
end

mutable struct LastSwitch
    @atomic switch::Switch
end

const LAST_SWITCH = LastSwitch(Switch(0, WeakRef[]))

function note_switch(open_limits::Vector{Limit{CancellationTokenSource}})::Nothing
    world = Internals.new_world()
    earlier = WeakRef[WeakRef(current_task())]
    foreach(task -> push!(earlier, WeakRef(task)), Internals.live_tasks())
    foreach(limit -> push!(earlier, WeakRef(limit)), open_limits)
    @atomic LAST_SWITCH.switch = Switch(world, earlier)
    return nothing
end

function may_be_in_old_code(
    limit::Union{Nothing, Limit{CancellationTokenSource}},
    world::UInt,
)::Bool
    switch = @atomic LAST_SWITCH.switch
    world < switch.world || return false
    start = limit === nothing ? current_task() : limit
    return any(entry -> entry.value === start, switch.earlier)
end
