using FileWatching

mktempdir() do folder
    path = touch(joinpath(folder, "watched"))
    @test stops(() -> watch_file(path))
    @test stops(() -> watch_file(path, LONG))
    @test stops(() -> poll_file(path, 0.01))
    @test limited(() -> watch_file(path, 0.01).timedout) === true

    @testset "a poller can be used again" begin
        poller = PollingFileWatcher(path, 0.005)
        @test stops(() -> wait(poller))
        @test stops(() -> wait(poller))
        write(path, "changed")
        @test limited(() -> wait(poller)[2].size) == 7
        close(poller)
    end

    @testset "the next wait gets a folder's event" begin
        @test stops(() -> watch_folder(folder))
        touch(joinpath(folder, "new"))
        @test limited(() -> first(watch_folder(folder))) == "new"
        unwatch_folder(folder)
        monitor = FolderMonitor(folder)
        @test stops(() -> wait(monitor))
        close(monitor)
    end
end

@testset "descriptors" begin
    reader, writer = Base.link_pipe(true, true)
    @test stops(() -> poll_fd(reader; readable = true))
    @test stops(() -> poll_fd(reader, LONG; readable = true))
    @ccall write(writer::RawFD, "x"::Cstring, 1::Csize_t)::Int
    @test limited(() -> poll_fd(reader; readable = true).readable) === true
end
