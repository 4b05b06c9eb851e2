# A real package in a scratch depot: its cached native code, which is for several processors, is
# cancellable, and autocancel is not in it.

const PACKAGE = """
    module Spinner
    using RustLowering
    scramble(x) = x * 0x5851f42d4c957f2d + (x >> 7) + 1
    @noinline helper(x) = scramble(x)
    fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
    struct Node; value::Int; next::Union{Nothing, Node}; end
    @noinline build(n) = (list = nothing; for i in 1:n; list = Node(i, i % 99 == 0 ? nothing : list); end; list)

    looping(n) = (@cancel_check; x = UInt(n); for _ in 1:n; x = helper(x); end; x)
    recursing(n) = (@cancel_check; fib(min(n, 80)))
    allocating(n) = (@cancel_check; build(n))
    @cancellable zoned(n) = (x = UInt(1); for _ in 1:n; x = scramble(x); end; x)
    @cancellable storing(n) = (v = zeros(Int, 8); for i in 1:n; v[i % 8 + 1] += i; end; v)
    plain(n) = (x = UInt(1); for _ in 1:n; x = scramble(x); end; x)

    const CANCELLABLE = (looping, recursing, allocating, zoned, storing)
    foreach(f -> invokelatest(f, 3), (CANCELLABLE..., plain))
    end"""

const USER = """
    using Spinner, RustLowering, Test
    RustLowering.disable!("rust-cancellation") # Whatever is compiled here can only poll.
    for f in Spinner.CANCELLABLE
        request = try with_timeout(() -> invokelatest(f, typemax(Int)), 0.3) catch error error end
        @test request isa CancellationRequest && request.result === nothing
    end
    source = CancellationTokenSource()
    cancel!(source)
    @test Base.ScopedValues.with(() -> invokelatest(Spinner.plain, 10^6), CANCEL_TOKEN => CancellationToken(source)) isa UInt
    @test sum(RustLowering.deliveries()) > 0"""

mktempdir() do folder
    mkpath(joinpath(folder, "packages", "Spinner", "src"))
    write(joinpath(folder, "packages", "Spinner", "src", "Spinner.jl"), PACKAGE)
    write(
        joinpath(folder, "packages", "Spinner", "Project.toml"),
        """
        name = "Spinner"
        uuid = "5b1c1f0e-6d1a-4c56-9d0a-3f1f6f1f7a11"
        [deps]
        RustLowering = "$(Base.PkgId(RustLowering).uuid)"
        """,
    )
    env = [
        "JULIA_LOAD_PATH" => "@:$(joinpath(folder, "packages")):@stdlib",
        "JULIA_DEPOT_PATH" => join([joinpath(folder, "depot"); DEPOT_PATH], ':'),
    ]
    # With this processor first, the image of RustLowering itself need not be made again.
    targets = "native;native,-rdrnd;native,-xsaveopt,clone_all"
    settings = ["RUSTLOWERING_AUTOCANCEL" => "1", "JULIA_CPU_TARGET" => targets]
    @test passes_in_child(`-e "using Spinner"`; env = [env; settings])
    trace = joinpath(folder, "compiled.txt")
    @test passes_in_child(`--compiled-modules=strict --trace-compile=$trace -e $USER`; env)
    @test !occursin(r"precompile\(Tuple\{typeof\(Spinner\.", read(trace, String))
end
