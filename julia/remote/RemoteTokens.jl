# Tokens across the processes of Distributed. The extension for Distributed loads this file.
#
# A call that is sent under a token is *linked* to it by a random *ticket*, and runs on the worker
# under a limit of its own. When the token is cancelled, the caller sends the ticket twice over: in a
# message, and in a datagram for a worker that is too busy to read messages (src/runtime/remote.rs).
# The worker says when the call has ended, and the link is dropped.
module RemoteTokens

using Distributed: Distributed, myid, remote_do
using RustLowering
using RustLowering: Internals, Tokens, Transform, source_handle
using RustLowering.Internals: Random, Sockets
using RustLowering.Library
using RustLowering.Repairs: divert!

include(joinpath(dirname(@__DIR__), "internals", "remote.jl"))

const EXTENSION = Internals.PkgId(parentmodule(RemoteTokens))

# The caller's side.

struct Link
    ticket::UInt128
    worker::Worker
    token::CancellationToken
    ended::Base.Event
end

const LOCK = ReentrantLock()
const LINKS = Dict{UInt128, Link}()
# The workers that are known to have this module, and where each takes datagrams if it can be reached.
const ADDRESSES = Dict{Int, Union{Nothing, Sockets.InetAddr}}()

function send_linked(original, worker::Worker, header, message)
    token = CANCEL_TOKEN[]
    token !== nothing && message isa Call && !is_plumbing(message.f) ||
        return original(worker, header, message)
    link = Link(rand(Random.RandomDevice(), UInt128), worker, token, Base.Event())
    call = (link.ticket, myid(), message.f, message.args, message.kwargs)
    is_known = @lock LOCK (LINKS[link.ticket] = link; haskey(ADDRESSES, worker.id))
    schedule(Internals.helper_task(link))
    f, arguments = is_known ? (run_linked, call) : (Core.eval, (Main, linked_if_loaded(call...)))
    try
        return original(worker, header, typeof(message)(f, arguments, pairs((;))))
    catch error
        # A request comes only once the message is whole.
        error isa CancellationRequest || unlink(link.ticket)
        rethrow()
    end
end

# Distributed's own requests, about futures, channels and pools, hold none of a program's code.
function is_plumbing(@nospecialize(f))::Bool
    type = typeof(f)
    return parentmodule(type) === Distributed && fieldcount(type) == 0 && f !== exec_from_cache
end

# A process cannot even read a message that names a module which it has not loaded. This code calls
# our function `name` where it can, and is `otherwise` elsewhere.
function if_loaded(name::Symbol, arguments::Tuple, otherwise)::Expr
    return quote
        let found = $loaded_module($EXTENSION)
            $isnothing(found) ? $otherwise : found.RemoteTokens.$name($arguments...)
        end
    end
end

function linked_if_loaded(ticket::UInt128, caller::Int, @nospecialize(call...))::Expr
    f, arguments, options = QuoteNode(call[1]), call[2], call[3]
    unlinking = QuoteNode(if_loaded(:unlink, (ticket,), nothing))
    plain = quote
        $remote_do($(Core.eval), $caller, Main, $unlinking)
        $invokelatest($f, $arguments...; $options...)
    end
    return if_loaded(:run_linked, (ticket, caller, call...), plain)
end

function unlink(ticket::UInt128)::Nothing
    link = @lock LOCK pop!(LINKS, ticket, nothing)
    link === nothing || notify(link.ended)
    return nothing
end

is_over(link::Link)::Bool = link.worker.state == W_TERMINATED ||
    @lock LOCK !haskey(LINKS, link.ticket)

# Through a tunnel, the worker's address would name some other socket.
function note_address(id::Int, address::Union{Nothing, Sockets.InetAddr})::Nothing
    worker = worker_from_id(id)
    is_direct = address !== nothing &&
        !(isdefined(worker, :config) && worker.config.tunnel === true) &&
        Sockets.getpeername(worker.r_stream)[1] == address.host
    @lock LOCK ADDRESSES[id] = is_direct ? address : nothing
    # The calls of a worker that has died never end.
    foreach(link -> is_over(link) && unlink(link.ticket), @lock LOCK collect(values(LINKS)))
    return nothing
end

# The task that watches the token.
function (link::Link)()::Nothing
    try
        wait(link.ended, link.token)
    catch error
        error isa CancellationRequest || rethrow()
        # A write to a busy worker can block.
        schedule(Internals.helper_task(() -> send_message(link)))
        send_datagrams(link)
        unlink(link.ticket)
    end
    return nothing
end

function send_message(link::Link)::Nothing
    is_over(link) ||
        remote_do(Core.eval, link.worker, Main, if_loaded(:redeem, (link.ticket,), nothing))
    return nothing
end

# A datagram may be lost, or come before its call has begun.
function send_datagrams(link::Link)::Nothing
    socket, pause = Sockets.UDPSocket(), 0.01
    try
        while !is_over(link)
            address = @lock LOCK get(ADDRESSES, link.worker.id, nothing)
            bytes = collect(reinterpret(UInt8, [link.ticket]))
            address === nothing || Sockets.send(socket, address.host, address.port, bytes)
            sleep(pause)
            pause = min(2pause, 0.5)
        end
    finally
        close(socket)
    end
    return nothing
end

# The worker's side.

# The callers that have been told our address.
const INFORMED = Set{Int}()

function run_linked(
    ticket::UInt128,
    caller::Int,
    @nospecialize(f),
    @nospecialize(arguments::Tuple),
    @nospecialize(options),
)
    try
        LOADED[] || return invokelatest(f, arguments...; options...)
        return with_timeout(Job(ticket, caller, f, arguments, options), Inf)
    finally
        LOADED[] && @ccall LIBRARY.rl_jl_remote_forget(ticket::Ref{UInt128})::Cvoid
        tell(caller, unlink, ticket)
    end
end

struct Job
    ticket::UInt128
    caller::Int
    f::Any
    arguments::Tuple
    options::Any
end

function (job::Job)()
    handle = source_handle(CANCEL_TOKEN[]::CancellationToken)
    @ccall LIBRARY.rl_jl_remote_expect(job.ticket::Ref{UInt128}, handle::UInt64)::Cvoid
    # Shielded, so that this message is not linked in its turn.
    Base.ScopedValues.@with CANCEL_TOKEN => nothing inform(job.caller)
    return invokelatest(job.f, job.arguments...; job.options...)
end

function inform(caller::Int)::Nothing
    (@lock LOCK in!(caller, INFORMED)) && return nothing
    stream, address = worker_from_id(caller).r_stream, nothing
    if stream isa Sockets.TCPSocket
        own = string(Sockets.getsockname(stream)[1])
        host, port = split(@native rl_jl_remote_listen(own::Bytes))
        address = Sockets.InetAddr(parse(Sockets.IPAddr, host), parse(UInt16, port))
    end
    return tell(caller, note_address, myid(), address)
end

function tell(caller::Int, @nospecialize(f), @nospecialize(arguments...))::Nothing
    try
        remote_do(f, caller, arguments...)
    catch error
        error isa Union{Distributed.ProcessExitedException, Internals.IOError} || rethrow()
    end
    return nothing
end

function redeem(ticket::UInt128)::Nothing
    LOADED[] && @ccall LIBRARY.rl_jl_remote_redeem(ticket::Ref{UInt128})::Cvoid
    return nothing
end

# Sources and tasks belong to their process, and a running task cannot be sent at all.
function Distributed.serialize(serializer::ClusterSerializer, request::CancellationRequest)
    bare = CancellationRequest(
        request.reason,
        request.seconds,
        request.result,
        nothing,
        request.sent,
    )
    return @invoke Distributed.serialize(serializer::supertype(ClusterSerializer), bare::Any)
end

const DIVERTS = IdDict{Method, Transform.Divert}()

divert!(DIVERTS, Transform.INSTEAD, send_linked, SEND_CALL; home = RemoteTokens)

precompile(Tuple{Link})
precompile(Tuple{Job})
precompile(run_linked, (UInt128, Int, Any, Tuple, Any))
precompile(unlink, (UInt128,))

function __init__()::Nothing
    mismatch = Internals.first_missing_field(REQUIRED_FIELDS)
    mismatch === nothing || error(mismatch)
    Transform.add_diverts(DIVERTS)
    Tokens.REMOTE_EXCEPTION[] = Distributed.RemoteException
    # A source that is no limit would not do this, and by then its caller is running.
    Base.generating_output() || Transform.raise_level(Transform.DIVERTED)
    return nothing
end

end
