# What the extension for Distributed takes from it beyond its public interface. That loads this file.

using Distributed: MsgHeader, PGRP, RRID, RemoteValue, Worker, client_refs, put_ref, take_ref

const REQUIRED_FIELDS = (
    MsgHeader => (:notify_oid,),
    RemoteValue => (:c,),
    typeof(PGRP) => (:refs,),
)

const PRIVATE_METHODS = (
    send = which(Distributed.send_msg_, (Worker, MsgHeader, Any, Bool)),
    call_and_fetch = Internals.keyword_body(Distributed.remotecall_fetch, (Any, Worker)),
    call_and_wait = Internals.keyword_body(Distributed.remotecall_wait, (Any, Worker)),
    serve = which(
        Distributed.process_messages,
        (Internals.Sockets.TCPSocket, Internals.Sockets.TCPSocket, Bool),
    ),
    serve_any = which(Distributed.process_messages, (IO, IO, Bool)),
    relay_output = which(Distributed.redirect_worker_output, (Any, Any)),
)

# Waits for the answer to the call that `id` names, and forgets the call. `nothing` if the worker is gone.
function collect_answer(id::RRID)::Union{Nothing, Some}
    slot = @lock client_refs get(PGRP.refs, id, nothing)
    try
        return slot === nothing ? nothing : Some(fetch(slot.c))
    catch error
        error isa Distributed.ProcessExitedException || rethrow()
        return nothing
    finally
        @lock client_refs delete!(PGRP.refs, id)
    end
end
