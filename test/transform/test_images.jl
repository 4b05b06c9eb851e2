# Packages that were precompiled as usual, in a scratch depot.

const PLAIN = """
    scramble(x) = x * 0x5851f42d4c957f2d + (x >> 7) + 1
    @noinline spin(n) = (x = UInt(1); for _ in 1:n; x = scramble(x); end; x)
    fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
    recursing(n) = fib(min(n, 80))
    distinct(n) = unique(i % 1000 for i in 1:n)
    sleeping(n) = sleep(n ÷ 10^9)
    const WORK = (spin, recursing, distinct, sleeping)
    foreach(f -> invokelatest(f, 3), WORK)
    """

# It runs a limit while it is precompiled, which rewrites some of Base's methods in that process.
const LIMITED = """
    using RustLowering
    napping(seconds) = with_timeout(() -> (sleep(seconds); sort!([3, 1, 2]; by = x -> -x)), 60)
    napping(0.01)
    """

const PACKAGES = (Before = PLAIN, After = PLAIN, Limited = LIMITED)

const STOPS_THEM = """
    using Before, RustLowering, Test
    RustLowering.autocancel!(true)
    using After
    for f in (Before.WORK..., After.WORK...)
        request = try with_timeout(() -> invokelatest(f, typemax(Int)), 0.1) catch error error end
        @test request isa CancellationRequest && request.result === nothing
    end
    using Limited
    @test Limited.napping(0.01) == [3, 2, 1]
    @test_throws CancellationRequest with_timeout(() -> Limited.napping(1000.0), 0.1)
    """

const WITHOUT_US = """
    using Before, After
    Before.spin(1000) == After.spin(1000) || exit(1)
    any(id -> id.name == "RustLowering", keys(Base.loaded_modules)) && exit(1)
    """

mktempdir() do folder
    for (index, (name, code)) in enumerate(pairs(PACKAGES))
        home = mkpath(joinpath(folder, "packages", "$name"))
        write(joinpath(mkpath(joinpath(home, "src")), "$name.jl"), "module $name\n$code\nend")
        needs = code === LIMITED ? "RustLowering = \"$(Base.PkgId(RustLowering).uuid)\"" : ""
        uuid = "5b1c1f0e-6d1a-4c56-9d0a-3f1f6f1f7b0$index"
        write(joinpath(home, "Project.toml"), "name = \"$name\"\nuuid = \"$uuid\"\n[deps]\n$needs")
    end
    env = [
        "JULIA_LOAD_PATH" => "@:$(joinpath(folder, "packages")):@stdlib",
        "JULIA_DEPOT_PATH" => join([joinpath(folder, "depot"); DEPOT_PATH], ':'),
    ]
    @test passes_in_child(`-e "using Before"`; env)
    # After and Limited are precompiled from a process in which autocancel is on.
    @test passes_in_child(`-e $STOPS_THEM`; env = [env; "RUSTLOWERING_AUTOCANCEL" => "1"])
    @test passes_in_child(`--compiled-modules=strict -e $WITHOUT_US`; env)
    # Every check and every divert calls a function of the library.
    ours = r"rl_(loop_check|recursion_check|may_be_under_token)"
    compiled = only(readdir(joinpath(folder, "depot", "compiled"); join = true))
    files_of(name) = readdir(joinpath(compiled, name); join = true)
    @test !any(file -> occursin(ours, read(file, String)), [files_of("Before"); files_of("After")])
    image = only(filter(endswith(".so"), files_of("Limited")))
    @test !occursin(ours, read(`$(llvm_tool("llvm-nm")) -u $image`, String))
end
