# Accepting, connecting, receiving datagrams and resolving names.

function accept_client(original, server::Internals.LibuvServer, client::LibuvStream)
    watching(() -> original(server, client), server.cond, throw_in)
    Tokens.note_hand_over(server, nothing)
    return client
end
divert(INSTEAD, accept_client, which(Sockets.accept, (Internals.LibuvServer, LibuvStream)))

# As after a failed attempt, the socket is closed. The caller may never have seen it.
wait_connected(original, socket::LibuvStream)::Nothing = mending(
    () -> watching(() -> original(socket), socket.cond, throw_in),
    () -> close(socket),
)
divert(INSTEAD, wait_connected, STREAM_METHODS.wait_connected)

function receive(original, socket::Sockets.UDPSocket)
    datagram = watching(() -> original(socket), socket.recvnotify, Tokens.StopReceiving(socket))
    Tokens.note_hand_over(socket, nothing)
    return datagram
end
divert(INSTEAD, receive, which(Sockets.recvfrom, (Sockets.UDPSocket,)))

find_addresses(original, host::String)::Vector{Sockets.IPAddr} = current_limit() === nothing ?
    original(host) :
    Tokens.look_up(Sockets.getalladdrinfo, host)
divert(INSTEAD, find_addresses, which(Sockets.getalladdrinfo, (String,)))

find_name(original, address::Sockets.IPAddr)::String = current_limit() === nothing ?
    original(address) :
    Tokens.look_up(Sockets.getnameinfo, address)
divert(INSTEAD, find_name, which(Sockets.getnameinfo, (Sockets.IPv4,)))
