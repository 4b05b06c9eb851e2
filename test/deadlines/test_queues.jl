# A waiter whose limit is cancelled leaves the middle of its queue by a short cut.

using Base.ScopedValues: with
using Random: Xoshiro

@testset "the waiters that stay get their items in order, seed $seed" for seed in 1:20
    random, channel = Xoshiro(seed), Channel{Int}(0)
    waiting = Pair{Union{Nothing, CancellationTokenSource}, Task}[]
    for item in 1:300
        action = isempty(waiting) ? 1 : rand(random, 1:6)
        if action <= 4
            source = action == 4 ? nothing : CancellationTokenSource()
            token = source === nothing ? nothing : CancellationToken(source)
            take() = token === nothing ? take!(channel) : with_timeout(() -> take!(channel), Inf)
            task = with(() -> @async(take()), CANCEL_TOKEN => token)
            while task.queue !== channel.cond_take.waitq
                yield()
            end
            push!(waiting, source => task)
        elseif action == 5
            put!(channel, item)
            @test fetch(last(popfirst!(waiting))) == item
        elseif (index = rand(random, eachindex(waiting)); first(waiting[index]) !== nothing)
            source, task = popat!(waiting, index)
            cancel!(source)
            wait(task; throw = false)
            @test task.result isa CancellationRequest
        end
    end
    foreach(item -> put!(channel, item), eachindex(waiting))
    @test fetch.(last.(waiting)) == eachindex(waiting)
    @test isempty(channel.cond_take) && isempty(RustLowering.Tokens.WATCHERS.by_task)
end
