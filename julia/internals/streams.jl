# Streams, sockets, file watchers and the libuv requests under them.

# The slow path of `lock(::ReentrantLock)` is an inner function.
const SLOW_LOCK = getglobal(
    Base,
    only(filter(name -> startswith(String(name), "#slowlock#"), names(Base; all = true))),
)

const STREAM_METHODS = (
    slow_lock = only(methods(SLOW_LOCK.instance)),
    relock = which(Base.relockall, (ReentrantLock, UInt32)),
    wait_for_bytes = which(Base.wait_readnb, (LibuvStream, Int)),
    wait_for_close = which(Base.wait_close, (LibuvStream,)),
    read_until_vector = which(Base.readuntil_vector!, (IO, Vector{UInt8}, Bool, Any)),
    write = which(Base.uv_write, (LibuvStream, Ptr{UInt8}, UInt)),
    write_buffered = which(Base.uv_write, (LibuvStream, Vector{UInt8})),
    spawn = which(Base._spawn_primitive, (String, Cmd, Base.SpawnIOs)),
    forward_stdio = which(Base.setup_stdio, (IO, Bool)),
    wait_connected = which(Sockets.wait_connected, (LibuvStream,)),
    wait_for_descriptor = which(FileWatching._wait, (_FDWatcher, FileWatching.FDEvent)),
)

# The monitor that `watch_folder` uses for `path`.
folder_monitor(path::String)::FolderMonitor = lock(FileWatching.watched_folders) do monitors
    get!(() -> FolderMonitor(path), monitors, path)
end

# The rest needs the event loop's lock.

function stop_receiving(socket::UDPSocket)::Nothing
    socket.status == StatusActive || return nothing
    socket.status = StatusOpen
    @ccall uv_udp_recv_stop(socket.handle::Ptr{Cvoid})::Cint
    return nothing
end

# Mirrors `uv_write_t` in uv.h and uv/unix.h, with the first of its inline buffers.
struct WriteRequest
    data::Ptr{Cvoid}
    common::NTuple{8, UInt}
    callback::Ptr{Cvoid}
    send_handle::Ptr{Cvoid}
    handle::Ptr{Cvoid}
    queue::NTuple{2, Ptr{Cvoid}}
    write_index::Cuint
    buffers::Ptr{Cvoid}
    buffer_count::Cuint
    error::Cint
    base::Ptr{UInt8}
    length::Csize_t
end

# Of `write_queue_size` in `uv_stream_t`.
const QUEUE_SIZE_OFFSET = 64

field_of(request::Ptr{WriteRequest}, name::Symbol)::Ptr{Cvoid} = request +
    fieldoffset(WriteRequest, Base.fieldindex(WriteRequest, name))

queued_bytes(handle::Ptr{Cvoid})::UInt = @ccall uv_stream_get_write_queue_size(
    handle::Ptr{Cvoid},
)::Csize_t

# Returns the request and libuv's status. Unless that is an error, `callback` must free the request.
function start_write(
    handle::Ptr{Cvoid},
    bytes::Ptr{UInt8},
    count::UInt,
    data::Ptr{Cvoid},
    callback::Ptr{Cvoid},
)::Tuple{Ptr{WriteRequest}, Cint}
    request = Libc.malloc(Base._sizeof_uv_write)
    request == C_NULL && throw(OutOfMemoryError())
    Base.uv_req_set_data(request, data)
    status = @ccall jl_uv_write(
        handle::Ptr{Cvoid},
        bytes::Ptr{UInt8},
        count::Csize_t,
        request::Ptr{Cvoid},
        callback::Ptr{Cvoid},
    )::Cint
    status < 0 && Libc.free(request)
    return request, status
end

# Whether `request` is still in the queue of `handle`, with the bytes that end at `stop`. Every field
# that `withdraw_write!` changes is compared with what it must hold, so another layout gives false.
function is_queued(request::Ptr{WriteRequest}, handle::Ptr{Cvoid}, stop::Ptr{UInt8})::Bool
    Base._sizeof_uv_write >= sizeof(WriteRequest) || return false
    seen = unsafe_load(request)
    return seen.handle == handle &&
        seen.buffers == field_of(request, :base) &&
        (seen.write_index, seen.buffer_count, seen.error) == (0, 1, 0) &&
        seen.base + seen.length == stop &&
        seen.length <= queued_bytes(handle) == unsafe_load(Ptr{Csize_t}(handle + QUEUE_SIZE_OFFSET))
end

disown!(request::Ptr{WriteRequest})::Nothing = Base.uv_req_set_data(Ptr{Cvoid}(request), C_NULL)

# Makes a queued request empty and nobody's, and returns how many bytes it had left. libuv cannot cancel
# a write, and would go on reading the caller's memory and keep `close` waiting.
function withdraw_write!(request::Ptr{WriteRequest})::UInt
    (; handle, length, callback) = unsafe_load(request)
    unsafe_store!(Ptr{Csize_t}(handle + QUEUE_SIZE_OFFSET), queued_bytes(handle) - length)
    unsafe_store!(Ptr{Csize_t}(field_of(request, :length)), 0)
    unsafe_store!(Ptr{Ptr{UInt8}}(field_of(request, :base)), request)
    disown!(request)
    # A write to a queue with no bytes makes libuv work it off, without waiting for room.
    queued_bytes(handle) == 0 && start_write(handle, Ptr{UInt8}(handle), UInt(0), C_NULL, callback)
    return length
end
