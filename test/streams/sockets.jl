@testset "accept" begin
    port, server = listenany(Sockets.localhost, 0)
    @test stops(() -> accept(server))
    client = connect(Sockets.localhost, port)
    println(client, "hello")
    @test limited(() -> readline(accept(server))) == "hello"
    @test stops(
        () -> try
            accept(server)
        finally
            close(server)
        end,
    )
    @test !isopen(server)
    mktempdir() do folder
        named = listen(joinpath(folder, "socket"))
        @test stops(() -> accept(named))
        close(named)
    end
end

@testset "connect" begin
    port, server = listenany(Sockets.localhost, 0; backlog = 1)
    @test limited(() -> connect(Sockets.localhost, port)) isa TCPSocket
    # Once the backlog is full, the system does not answer.
    fillers = [TCPSocket() for _ in 1:6]
    foreach(filler -> (Sockets.connect!(filler, Sockets.localhost, port); sleep(0.005)), fillers)
    socket = TCPSocket()
    @test stops(() -> connect(socket, Sockets.localhost, port))
    @test !isopen(socket)
    foreach(close, [fillers; server])
    @test limited(() -> connect(Sockets.localhost, port)) isa Base.IOError
end

@testset "recv" begin
    receiver, sender = UDPSocket(), UDPSocket()
    port = findfirst(port -> bind(receiver, Sockets.localhost, port), 41000:42000) + 40999
    @test stops(() -> recv(receiver))
    send(sender, Sockets.localhost, port, "kept")
    sleep(0.05)
    @test limited(() -> String(recv(receiver))) == "kept"
    # A request that comes before the wait.
    source = CancellationTokenSource()
    @test_throws CancellationRequest with(CANCEL_TOKEN => CancellationToken(source)) do
        with_timeout(() -> (cancel!(source); recv(receiver)), LONG)
    end
    foreach(close, (receiver, sender))
end

@testset "getaddrinfo" begin
    is_stalled = cglobal(:resolver_is_stalled, Cint)
    unsafe_store!(is_stalled, 1)
    @test stops(() -> getaddrinfo("localhost"))
    GC.gc(false)
    unsafe_store!(is_stalled, 0)
    @test limited(() -> getalladdrinfo("localhost")) == getalladdrinfo("localhost")
    @test limited(() -> getaddrinfo("local\0host")) isa ArgumentError
end
