# Reading, writing and closing streams, and starting processes.

# Base's wrappers, which read nothing themselves. Those of other packages may.
const Piped = Union{LibuvStream, Pipe, Process, Internals.ProcessChain}
const Input = Union{Piped, IOContext{<:Piped}}

stream_of(io::IO)::IO = io
stream_of(io::Union{Pipe, Process, Internals.ProcessChain, IOContext})::IO = stream_of(
    Internals.pipe_reader(io),
)

# Returns `read()`, which takes from `stream` no more than is `wanted`.
@inline function taking(read::F, stream::LibuvStream, wanted) where {F}
    value = Tokens.with_input(read, stream, wanted)
    Tokens.note_hand_over(stream, nothing)
    return value
end

await(stream::LibuvStream, wanted)::Nothing = Tokens.await_input(stream, wanted)
await(::IO, _)::Nothing = nothing
await_line(io::Input)::Nothing = await(stream_of(io), Delimiter([UInt8('\n')]))

divert(BEFORE, await, STREAM_METHODS.wait_for_bytes)

read_all(original, stream::LibuvStream) = taking(() -> original(stream), stream, typemax(Int))
read_some(original, stream::LibuvStream) = taking(() -> original(stream), stream, 1)
read_byte(original, stream::LibuvStream, ::Type{UInt8}) = taking(
    () -> original(stream, UInt8),
    stream,
    1,
)

read_into(original, stream::LibuvStream, target, count::Integer) = taking(
    () -> original(stream, target, count),
    stream,
    Int(count),
)

for Stream in (LibuvStream, Internals.BufferStream)
    divert(INSTEAD, read_all, which(read, (Stream,)))
    divert(INSTEAD, read_some, which(readavailable, (Stream,)))
    divert(INSTEAD, read_byte, which(read, (Stream, Type{UInt8})))
    divert(INSTEAD, read_into, which(unsafe_read, (Stream, Ptr{UInt8}, UInt)))
    divert(INSTEAD, read_into, which(readbytes!, (Stream, Vector{UInt8}, Int)))
end

function copy_until(::Original, keep::Bool, _, out::IO, stream::LibuvStream, byte::UInt8)::IO
    delimiter = Delimiter([byte])
    bytes = taking(stream, delimiter) do
        delimiter.offset === nothing && stream.readerror !== nothing && throw(stream.readerror)
        readuntil(stream.buffer, byte; keep)
    end
    write(out, bytes)
    return out
end
divert(INSTEAD, copy_until, keyword_body(copyuntil, (IO, LibuvStream, UInt8)))

# Base does the rest a byte at a time. They need no divert where `out` is a stream of the caller's, which
# has then got every byte that was taken.
const Gathered = Union{IOBuffer, Vector{UInt8}}

# Returns `finish()`, which reads up to `bytes` into `out`. It is spared all but the end, since the
# event loop stands still meanwhile.
function reading_until(
    finish::F,
    out::Gathered,
    stream::LibuvStream,
    bytes::Vector{UInt8},
) where {F}
    delimiter = Delimiter(bytes)
    return taking(stream, delimiter) do
        buffer = stream.buffer
        count = something(delimiter.offset, max(bytesavailable(buffer) - length(bytes), 0))
        # It may not begin inside a character.
        while count > 0 && Tokens.buffered_byte(buffer, count + 1) & 0xc0 == 0x80
            count -= 1
        end
        out isa IO ? write(out, read(buffer, count)) : append!(out, read(buffer, count))
        finish()
    end
end

# Into an `IOBuffer`, as for `readline`, Base calls `copyuntil`. Otherwise it holds back a carriage return.
before_line(::Bool, _, ::IO, io::Input)::Nothing = await_line(io)
divert(BEFORE, before_line, keyword_body(copyline, (IO, IO)); only = Tuple{Bool, Any, IO, Input})

function copy_until(original, keep::Bool, f, out::IOBuffer, stream::LibuvStream, char::AbstractChar)
    finish() = original(keep, f, out, stream, char)
    (char <= '\x7f' || !isvalid(char)) && return finish()
    return reading_until(finish, out, stream, Vector{UInt8}(string(char)))
end
divert(
    INSTEAD,
    copy_until,
    keyword_body(copyuntil, (IO, IO, Char));
    only = Tuple{Bool, Any, IOBuffer, LibuvStream, AbstractChar},
)

function read_until(
    original,
    stream::LibuvStream,
    target::AbstractVector{UInt8},
    keep::Bool,
    out::Gathered,
)
    finish() = original(stream, target, keep, out)
    return isempty(target) ? finish() : reading_until(finish, out, stream, collect(target))
end
divert(
    INSTEAD,
    read_until,
    STREAM_METHODS.read_until_vector;
    only = Tuple{LibuvStream, AbstractVector{UInt8}, Bool, Gathered},
)

before_char(io::Input, ::Type{Char})::Nothing = await(stream_of(io), Tokens.WholeChar())
divert(BEFORE, before_char, which(read, (IO, Type{Char})); only = Tuple{Input, Any})

before_line(lines::Internals.EachLine, _)::Nothing = await_line(lines.stream)
divert(
    BEFORE,
    before_line,
    which(iterate, (Internals.EachLine, Nothing));
    only = Tuple{Internals.EachLine{<:Input}, Any},
)

function read_lines(original, options, f, io::Input)
    stream = stream_of(io)
    stream isa LibuvStream || return original(options, f, io)
    await(stream, typemax(Int))
    return protected(() -> original(options, f, io))
end
divert(INSTEAD, read_lines, keyword_body(readlines, (IO,)); only = Tuple{Any, Any, Input})

write_bytes(
    ::Original,
    stream::LibuvStream,
    bytes::Ptr{UInt8},
    count::UInt,
)::Int = Tokens.write_under_limit(stream, bytes, count)
divert(INSTEAD, write_bytes, STREAM_METHODS.write)

write_gathered(
    ::Original,
    stream::LibuvStream,
    bytes::Vector{UInt8},
)::Int = Tokens.flush_under_limit(stream, bytes)
divert(INSTEAD, write_gathered, STREAM_METHODS.write_buffered)

before_close(stream::LibuvStream)::Nothing = Tokens.await_close(stream)
divert(BEFORE, before_close, STREAM_METHODS.wait_for_close; only = Tuple{LibuvStream})

before_shutdown(stream::LibuvStream)::Nothing = Tokens.await_queue(stream)
divert(BEFORE, before_shutdown, which(closewrite, (LibuvStream,)))

after_spawn(process::Process, _...)::Nothing = Tokens.note_child(process)
divert(AFTER, after_spawn, STREAM_METHODS.spawn)

# The task that copies between a process and an `IO` lasts as long as the process.
divert(INSTEAD, shielded, STREAM_METHODS.forward_stdio)
