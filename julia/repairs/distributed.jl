# Calls to the workers of Distributed. Their waits are those of channels, which a limit ends. This keeps
# the connection and the table of calls in order. The extension for Distributed loads this file.

using Distributed: Distributed, RemoteException, myid, remote_do
using RustLowering: CancellationRequest, Internals, Transform
using RustLowering.Repairs: divert!, shielded

include(joinpath(dirname(@__DIR__), "internals", "distributed.jl"))

# Half a message would end the connection. The task remembers which answer it is to wait for.
function send_whole(original, worker::Worker, header::MsgHeader, message, now::Bool)
    value = shielded(original, worker, header, message, now)
    task_local_storage(MsgHeader, header.notify_oid)
    return value
end

function call_remotely(original, options, caller, f, worker::Worker, arguments::Tuple)
    task_local_storage(MsgHeader, nothing)
    try
        return original(options, caller, f, worker, arguments...)
    catch error
        id = task_local_storage(MsgHeader)
        if error isa CancellationRequest && id isa RRID
            channel = f === take_ref ? arguments[1]::RRID : nothing
            schedule(Internals.helper_task(LateAnswer(id, worker, channel)))
        end
        rethrow()
    end
end

# Takes the answer to a stopped call. If that is an item of a `RemoteChannel`, it goes back there.
struct LateAnswer
    id::RRID
    worker::Worker
    channel::Union{Nothing, RRID}
end

function (late::LateAnswer)()::Nothing
    answer = collect_answer(late.id)
    (answer === nothing || late.channel === nothing) && return nothing
    item = something(answer)
    item isa RemoteException || remote_do(put_ref, late.worker, late.channel, myid(), item)
    return nothing
end

precompile(Tuple{LateAnswer})

const DIVERTS = IdDict{Method, Transform.Divert}()

for (advice, method) in (
        send_whole => PRIVATE_METHODS.send,
        call_remotely => PRIVATE_METHODS.call_and_fetch,
        call_remotely => PRIVATE_METHODS.call_and_wait,
        # These start the tasks that serve a connection, which outlasts the limit.
        shielded => PRIVATE_METHODS.serve,
        shielded => PRIVATE_METHODS.serve_any,
        shielded => PRIVATE_METHODS.relay_output,
    )
    divert!(DIVERTS, Transform.INSTEAD, advice, method; home = @__MODULE__)
end

function __init__()::Nothing
    mismatch = Internals.first_missing_field(REQUIRED_FIELDS)
    return mismatch === nothing ? Transform.add_diverts(DIVERTS, @__MODULE__) : error(mismatch)
end
