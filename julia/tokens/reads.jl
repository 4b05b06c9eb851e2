# Waiting for input under a limit. A read takes nothing until all that it wants is in the stream's
# buffer, so a stopped one loses nothing.
#
# What is *wanted* is a number of bytes, a `Delimiter` or a `WholeChar`.

mutable struct Delimiter
    const bytes::Vector{UInt8}
    # How many bytes come before it, once it is there.
    offset::Union{Nothing, Int}
    # How many bytes are known not to begin it, and where the buffer began then.
    searched::Int
    start::Int
end

Delimiter(bytes::Vector{UInt8})::Delimiter = Delimiter(bytes, nothing, 0, 0)

struct WholeChar end

# Less than this is searched again, since another reader may have emptied the buffer meanwhile.
const LONG_SEARCH = 1 << 20

is_in(buffer::IOBuffer, count::Int)::Bool = bytesavailable(buffer) >= count

function is_in(buffer::IOBuffer, delimiter::Delimiter)::Bool
    (; bytes, searched) = delimiter
    count = bytesavailable(buffer)
    skipped = LONG_SEARCH <= searched <= count && delimiter.start == buffer.ptr ? searched : 0
    GC.@preserve buffer begin
        first = pointer(buffer.data, buffer.ptr)
        found = @ccall memmem(
            (first + skipped)::Ptr{UInt8},
            (count - skipped)::Csize_t,
            bytes::Ptr{UInt8},
            length(bytes)::Csize_t,
        )::Ptr{UInt8}
    end
    delimiter.offset = found == C_NULL ? nothing : Int(found - first)
    delimiter.searched, delimiter.start = count - length(bytes), buffer.ptr
    return found != C_NULL
end

function is_in(buffer::IOBuffer, ::WholeChar)::Bool
    count = bytesavailable(buffer)
    count == 0 && return false
    size = leading_ones(buffered_byte(buffer, 1))
    (size <= count || size > 4) && return true
    return any(index -> buffered_byte(buffer, index) & 0xc0 != 0x80, 2:count)
end

buffered_byte(buffer::IOBuffer, index::Int)::UInt8 = buffer.data[buffer.ptr + index - 1]

has_ended(stream::LibuvStream)::Bool = stream.readerror !== nothing ||
    !isopen(stream) ||
    stream.status == Internals.StatusEOF

is_readable(stream::LibuvStream, wanted)::Bool = is_in(stream.buffer, wanted) || has_ended(stream)

# The locks that a wait on `stream` gives up when it throws: its condition's, and the stream's own.
# `print` takes that one, and whoever holds it must expect an `IOError` at the same place.
own_locks(stream::LibuvStream)::Int = 1 + (stream.lock.locked_by === current_task())

# Returns `read()`, once that need not wait. Meanwhile no other task can take the input, and no check
# throws. If it throws, Julia releases the event loop's lock.
@inline function with_input(read::F, stream::LibuvStream, wanted) where {F}
    lock_input(stream, wanted)
    value = read()
    iolock_end()
    return value
end

with_input(read::F, stream::BufferStream, wanted) where {F} = @lock stream.cond begin
    while !is_readable(stream, wanted)
        wait_under_limit(stream.cond, own_locks(stream))
    end
    read()
end

await_input(stream::LibuvStream, wanted)::Nothing = with_input(Returns(nothing), stream, wanted)

@noinline function lock_input(stream::LibuvStream, wanted)::Nothing
    iolock_begin()
    is_readable(stream, wanted) && return nothing
    while true
        Internals.start_reading(stream)
        await_change(stream)
        is_readable(stream, wanted) && return pause_reading(stream)
    end
end

# The event loop's lock comes before the condition's. Base's own cleanup takes them the other way round
# after an exception, which is why its wait cannot simply be ended.
@noinline function await_change(stream::LibuvStream)::Nothing
    Internals.preserve_handle(stream)
    lock(stream.cond)
    iolock_end()
    try
        wait_under_limit(stream.cond, own_locks(stream))
    catch
        unlock(stream.cond)
        iolock_begin()
        pause_reading(stream)
        iolock_end()
        Internals.unpreserve_handle(stream)
        rethrow()
    end
    unlock(stream.cond)
    Internals.unpreserve_handle(stream)
    return iolock_begin()
end

function pause_reading(stream::LibuvStream)::Nothing
    @lock stream.cond isempty(stream.cond) && Internals.stop_reading(stream)
    return nothing
end
