"""
    run_julia(arguments; env = [], limit = 240) -> (; ok, output, exitcode, timed_out)

Run Julia with `arguments` in a child process that can load the package and verifies the IR after
each pass. The child is killed after `limit` seconds. `output` has both of its output streams.
"""
function run_julia(arguments::Cmd; env = [], limit = 240)
    julia = joinpath(Sys.BINDIR, Base.julia_exename())
    command = `$julia --startup-file=no --project=$(Base.active_project()) $arguments`
    command = addenv(
        command,
        "RUSTLOWERING_VERIFY" => "1",
        "JULIA_LOAD_PATH" => "@:@stdlib",
        env...,
    )
    return mktemp() do path, io
        process = run(pipeline(command; stdin = devnull, stdout = io, stderr = io); wait = false)
        timed_out = timedwait(() -> process_exited(process), limit; pollint = 0.02) === :timed_out
        timed_out && kill(process, Base.SIGKILL)
        wait(process)
        (; ok = success(process), output = read(path, String), process.exitcode, timed_out)
    end
end

"""
    passes_in_child(arguments; env = [], limit = 240) -> Bool

Whether a child Julia succeeds. If it does not, its output is shown.
"""
function passes_in_child(arguments::Cmd; options...)
    result = run_julia(arguments; options...)
    result.ok ||
        println(
            stderr,
            "julia $arguments ",
            result.timed_out ? "timed out" : "failed",
            ":\n",
            result.output,
        )
    return result.ok
end
