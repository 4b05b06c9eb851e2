# Writing under a limit. The write joins libuv's queue as Base's would, so those of several tasks do not
# mix. If it is stopped, the rest of it is taken out of the queue.

mutable struct Write
    const done::ThreadSynchronizer
    # libuv's, once it has finished with the request.
    status::Union{Nothing, Cint}
end

function on_written(request::Ptr{Cvoid}, status::Cint)::Nothing
    data = unsafe_load(Ptr{Internals.WriteRequest}(request)).data
    Libc.free(request)
    data == C_NULL && return nothing
    write = unsafe_pointer_to_objref(data)::Write
    @lock write.done begin
        write.status = status
        notify(write.done)
    end
    return nothing
end

# Like Base's, it is called with the event loop's lock, and releases that.
@noinline function write_under_limit(stream::LibuvStream, bytes::Ptr{UInt8}, count::UInt)::Int
    stopped = try_write(stream, bytes, count)
    return stopped === nothing ? Int(count) : throw(stopped)
end

# The same for the bytes that a stream has gathered. Their writes have returned, so it keeps the rest.
@noinline function flush_under_limit(stream::LibuvStream, bytes::Vector{UInt8})::Int
    stopped = GC.@preserve bytes try_write(stream, pointer(bytes), UInt(length(bytes)))
    stopped === nothing && return length(bytes)
    rest = bytes[(stopped.sent::Int + 1):end]
    iolock_begin()
    old = stream.sendbuf::IOBuffer
    append!(rest, take!(old))
    stream.sendbuf = PipeBuffer(rest; maxsize = max(old.maxsize, length(rest)))
    iolock_end()
    throw(with_sent(stopped, 0))
end

function try_write(stream::LibuvStream, bytes::Ptr{UInt8}, count::UInt)::Union{
    Nothing,
    CancellationRequest,
}
    sent = UInt(0)
    while true
        part = min(count - sent, Internals.MAX_OS_WRITE)
        stopped = write_part(stream, bytes + sent, part, sent)
        (stopped !== nothing || (sent += part) == count) && return stopped
        iolock_begin()
    end
end

function write_part(stream::LibuvStream, bytes::Ptr{UInt8}, count::UInt, before::UInt)::Union{
    Nothing,
    CancellationRequest,
}
    Internals.check_open(stream)
    write, handle = Write(ThreadSynchronizer(), nothing), stream.handle
    callback = @cfunction(on_written, Cvoid, (Ptr{Cvoid}, Cint))
    request, status = Internals.start_write(
        handle,
        bytes,
        count,
        pointer_from_objref(write),
        callback,
    )
    status < 0 && throw(Internals._UVError("write", status))
    # One that the system has taken whole is not stopped, so a cancelled task can still print.
    is_blocked = Internals.is_queued(request, handle, bytes + count)
    Internals.preserve_handle(write)
    iolock_end()
    try
        GC.@preserve stream await_write(write, is_blocked ? own_locks(stream) : nothing)
    catch error
        iolock_begin()
        is_pending = write.status === nothing
        is_withdrawn = is_pending && Internals.is_queued(request, handle, bytes + count)
        left = is_withdrawn ? Internals.withdraw_write!(request) : UInt(0)
        is_pending &&
            !is_withdrawn &&
            !(error isa CancellationRequest) &&
            Internals.disown!(request)
        iolock_end()
        error isa CancellationRequest || rethrow()
        is_withdrawn && return with_sent(error, Int(before + count - left))
        # It has ended at the last moment, and its callback is due.
        await_write(write, nothing)
    finally
        Internals.unpreserve_handle(write)
    end
    status = write.status::Cint
    return status < 0 ? throw(Internals._UVError("write", status)) : nothing
end

# Without `own_locks` it cannot be stopped.
function await_write(write::Write, own_locks::Union{Nothing, Int})::Nothing
    @lock write.done while write.status === nothing
        own_locks === nothing ?
            wait_undiverted(write.done) :
            wait_under_limit(write.done, own_locks)
    end
    return nothing
end

with_sent(request::CancellationRequest, sent::Int)::CancellationRequest = CancellationRequest(
    request.reason,
    request.seconds,
    request.result,
    request.origin,
    sent,
)

# Closing takes one turn of the event loop, and is not stopped, unless it waits for another task's write.
@noinline function await_close(stream::LibuvStream)::Nothing
    iolock_begin()
    is_brief = !isopen(stream) ||
        (
            stream.status == Internals.StatusClosing &&
                (stream isa Internals.UDPSocket || Internals.queued_bytes(stream.handle) == 0)
        )
    iolock_end()
    is_brief || holding(() -> wait_until(() -> !isopen(stream), stream.cond), stream)
    return nothing
end

# Waits until the writes of other tasks have left the queue, or failed.
@noinline function await_queue(stream::LibuvStream)::Nothing
    iolock_begin()
    is_empty = !iswritable(stream) || Internals.queued_bytes(stream.handle) == 0
    iolock_end()
    is_empty && return nothing
    try
        iolock_begin()
        write_under_limit(stream, Ptr{UInt8}(stream.handle), UInt(0))
    catch error
        error isa Internals.IOError || rethrow()
    end
    return nothing
end
