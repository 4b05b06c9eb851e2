# A real REPL, whose controlling terminal is a pseudo-terminal: the kernel turns ^C into SIGINT.

struct Terminal
    process::Base.Process
    keyboard::Base.TTY
    # What the REPL has printed and no `expect` has used.
    screen::Base.RefValue{String}
end

function with_repl(f, arguments::Cmd; env = [])
    flags = Base.Filesystem.JL_O_RDWR | Base.Filesystem.JL_O_NOCTTY
    master = @ccall posix_openpt(flags::Cint)::Cint
    systemerror("posix_openpt", master < 0)
    systemerror("grantpt", @ccall(grantpt(master::Cint)::Cint) != 0)
    systemerror("unlockpt", @ccall(unlockpt(master::Cint)::Cint) != 0)
    # fatou-ignore discouraged-function: the name lasts until the next call
    path = unsafe_string(@ccall ptsname(master::Cint)::Cstring)
    # Reading the master fails while nobody has the other end open.
    other_end = Base.Filesystem.open(path, flags)
    julia = `$(joinpath(Sys.BINDIR, Base.julia_exename())) --project=$(Base.active_project())
        --startup-file=no --history-file=no --banner=no --color=no $arguments`
    # A new session takes the first terminal that it opens as its own.
    command = detach(`sh -c 'exec "$@" <>"$0" >&0 2>&0' $path $julia`)
    settings = ["TERM" => "xterm", "JULIA_LOAD_PATH" => "@:@stdlib", env...]
    process = run(addenv(command, settings...); wait = false)
    terminal = Terminal(process, Base.TTY(RawFD(master)), Ref(""))
    @async while !eof(terminal.keyboard)
        terminal.screen[] *= String(readavailable(terminal.keyboard))
    end
    try
        expect(terminal, "julia> ")
        f(terminal)
    finally
        kill(process, Base.SIGKILL)
        close(terminal.keyboard)
        close(other_end)
    end
end

# Waits for `text`, and returns what came before it.
function expect(terminal::Terminal, text::String)
    timedwait(() -> occursin(text, terminal.screen[]), 120; pollint = 0.01) === :ok ||
        error("the REPL did not print $(repr(text)), but:\n", terminal.screen[])
    before, after = split(terminal.screen[], text; limit = 2)
    terminal.screen[] = after
    return before
end

# Pastes an input, which spares the REPL redrawing the line for each key.
enter(terminal::Terminal, input::String) = write(terminal.keyboard, "\e[200~", input, "\e[201~\r")

press_ctrl_c(terminal::Terminal) = write(terminal.keyboard, '\x03')

# The value of an input as text. The marks around it are not in the input's echo.
function evaluate(terminal::Terminal, input::String)
    enter(terminal, "println('<'^3, begin $input end, '>'^3)")
    expect(terminal, "<<<")
    value = expect(terminal, ">>>")
    expect(terminal, "julia> ")
    return value
end
