# The storm's work on streams and locks. Each job leaves its stream as the next one expects it.

using Sockets

include("../streams/ends.jl")

# A stream that carries the bytes 0, 1, ... 250, 0, 1, ... to itself.
mutable struct Circuit
    const input::Base.LibuvStream
    const output::Base.LibuvStream
    written::Int
    read::Int
end

const PERIOD = 251
const PATTERN = [UInt8(index % PERIOD) for index in 0:400_000]

function new_circuit(ends)
    input, output = ends()
    # So that a write of the storm's size blocks.
    output isa TCPSocket &&
        @ccall uv_send_buffer_size(output.handle::Ptr{Cvoid}, 16_384::Ref{Cint})::Cint
    return Circuit(input, output, 0, 0)
end

function send_some(circuit, count)
    start = circuit.written % PERIOD
    try
        circuit.written += write(circuit.output, PATTERN[(start + 1):(start + count)])
    catch error
        error isa CancellationRequest && (circuit.written += something(error.sent, 0))
        rethrow()
    end
end

function receive_some(circuit, count)
    bytes, start = read(circuit.input, count), circuit.read % PERIOD
    circuit.read += length(bytes)
    bytes == view(PATTERN, (start + 1):(start + count)) || fail("a stream lost or mixed its bytes")
end

# Goes on until a write finds the stream full, or a read finds it empty.
function streaming(circuit, random)
    while true
        count = rand(random, 1:100_000)
        is_filling = circuit.written - circuit.read < 100_000 && rand(random, Bool)
        is_filling ? send_some(circuit, count) : receive_some(circuit, count)
    end
end

function retire(circuit)
    close(circuit.output)
    length(read(circuit.input)) == circuit.written - circuit.read ||
        fail("a count of bytes is wrong")
    close(circuit.input)
end

# One task of the storm holds it most of the time, and has no limit: a lost wake-up would hang it.
const CONTENDED = ReentrantLock()

holder() = while !DONE[]
    @lock CONTENDED sleep(0.002)
    yield()
end

contending() = while true
    @lock CONTENDED yield()
    @cancel_check
end
