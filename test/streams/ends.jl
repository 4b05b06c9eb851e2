# Each returns a stream to read from, and the one that writes to it.

function socket_ends()
    port, server = listenany(Sockets.localhost, 0)
    client = connect(Sockets.localhost, port)
    accepted = accept(server)
    close(server)
    return accepted, client
end

function pipe_ends()
    pipe = Base.link_pipe!(Pipe(); reader_supports_async = true, writer_supports_async = true)
    return pipe.out, pipe.in
end

function terminal_ends()
    master = @ccall posix_openpt(
        (Base.Filesystem.JL_O_RDWR | Base.Filesystem.JL_O_NOCTTY)::Cint,
    )::Cint
    @ccall unlockpt(master::Cint)::Cint
    name = @ccall ptsname(master::Cint)::Cstring
    slave = @ccall open(
        name::Cstring,
        (Base.Filesystem.JL_O_RDWR | Base.Filesystem.JL_O_NOCTTY)::Cint,
    )::Cint
    settings = zeros(UInt8, 256)
    @ccall tcgetattr(slave::Cint, settings::Ptr{UInt8})::Cint
    @ccall cfmakeraw(settings::Ptr{UInt8})::Cvoid
    @ccall tcsetattr(slave::Cint, 0::Cint, settings::Ptr{UInt8})::Cint
    return Base.TTY(RawFD(master)), Base.TTY(RawFD(slave))
end

buffer_ends() = (stream = Base.BufferStream(); (stream, stream))

process_ends() = (process = open(`cat`, "r+"); (process, process.in))

descriptors() = length(readdir("/proc/self/fd"))
