# A depot that holds the package, a package that uses its macros and a project with preferences. It is
# precompiled once and moved, and then its preferences and its library are changed under its caches.

include("copies.jl")

const OURS, SPINNER_ID = Base.PkgId(RustLowering).uuid, "5b1c1f0e-6d1a-4c56-9d0a-3f1f6f1f7a11"

const SPINNER = """
    module Spinner
    using RustLowering
    @cancellable spin(n) = (x = UInt(1); for _ in 1:n; x = 3x + (x >> 7); end; x)
    poll(n) = (x = UInt(1); for _ in 1:n; @cancel_check; x = 3x + (x >> 7); end; x)
    @cancellable guarded(n) = lock(() -> (sleep(0.1); spin(n)), ReentrantLock())
    spin(1), poll(1)
    end"""

const PREFERENCES = "[RustLowering]\nautocancel = true\npasses = {rust-licm = false}\n"

const STOPS = """
    using Spinner, RustLowering
    request(f, n) = try with_timeout(() -> f(n), 0.05) catch error error::CancellationRequest end
    for f in (Spinner.spin, Spinner.poll)
        @assert f(2) == 9 && request(f, typemax(Int)).result === nothing
    end
    @assert something(request(Spinner.guarded, 2).result) == 9
    """

const TIMED_SET = """
    using Test
    @timed_testset 600 "in time" begin @test Spinner.spin(2) == 9 end
    try @timed_testset 0.05 "hangs" begin Spinner.spin(typemax(Int)) end
    catch error error::Test.TestSetException else exit(1) end
    """

function fill_depot(depot)
    # A folder of packages is an environment too, and one that needs no manifest.
    package = copy_package(joinpath(depot, "packages", "RustLowering"))
    mkpath(dirname(library_of(package)))
    cp(RustLowering.library_path(), library_of(package))
    spinner = joinpath(depot, "packages", "Spinner")
    write(joinpath(mkpath(joinpath(spinner, "src")), "Spinner.jl"), SPINNER)
    write(
        joinpath(spinner, "Project.toml"),
        "name = \"Spinner\"\nuuid = \"$SPINNER_ID\"\n[deps]\nRustLowering = \"$OURS\"\n",
    )
    project = mkpath(joinpath(depot, "project"))
    write(joinpath(project, "Project.toml"), "[extras]\nRustLowering = \"$OURS\"\n")
    write(joinpath(project, "LocalPreferences.toml"), PREFERENCES)
    return depot
end

function run_in(depot, code, options = ``; env = [])
    paths = [
        "JULIA_DEPOT_PATH" => "$depot:",
        "JULIA_LOAD_PATH" => "$depot/project:$depot/packages:@stdlib",
    ]
    return run_julia(`-O0 $options -e $code`; env = [paths; env])
end

succeeded(result) = result.ok || (println(stderr, result.output); false)

const CACHES = "print(Base.isprecompiled.(Base.identify_package.((\"RustLowering\", \"Spinner\"))))"
valid_caches(depot) = run_in(depot, CACHES).output

const ROOT = mktempdir()
const FIRST, DEPOT = fill_depot(joinpath(ROOT, "build stage")), joinpath(ROOT, "final stage")
const COPY = joinpath(DEPOT, "packages", "RustLowering")

@test succeeded(run_in(FIRST, "using Spinner"))

@testset "a depot that has been copied, and is read-only" begin
    cp(FIRST, DEPOT)
    rm(FIRST; recursive = true)
    snapshot() = [file => mtime(file) for file in files_under(DEPOT) if !endswith(file, ".ji")]
    before = snapshot()
    program = """
        $STOPS
        @assert RustLowering.library_path() == $(repr(library_of(COPY)))
        @assert request(n -> count(isodd, Iterators.map(hash, 1:n)), typemax(Int)).result === nothing
        RustLowering.status()
        """
    run(`chmod -R a-w $DEPOT`)
    result = run_in(DEPOT, program, `--compiled-modules=strict`)
    run(`chmod -R u+w $DEPOT`)
    @test succeeded(result)
    @test contains(result.output, r"off +rust-licm") &&
        contains(result.output, r"on +rust-autocancel")
    # Root may write anywhere.
    @test snapshot() == before

    # Julia itself records where each source file was, for backtraces.
    path = Regex("\\Q$FIRST\\E[\\w/.-]*")
    for cache in files_under(joinpath(DEPOT, "compiled"))
        text = String(map(byte -> min(byte, 0x7f), read(cache)))
        @test filter(contains("deps"), [found.match for found in eachmatch(path, text)]) == []
    end
end

@testset "the environment overrides a preference" begin
    program = "using RustLowering; print(RustLowering.autocancel!(false))"
    @test run_in(DEPOT, program; env = ["RUSTLOWERING_AUTOCANCEL" => "0"]).output == "false"
end

@testset "other preferences make the caches stale" begin
    file = joinpath(DEPOT, "project", "LocalPreferences.toml")
    for change in ("autocancel = true" => "autocancel = false", "rust-licm" => "rust-catch-stores")
        write(file, replace(PREFERENCES, change))
        @test valid_caches(DEPOT) == "(false, false)"
    end
    write(file, PREFERENCES)
    @test valid_caches(DEPOT) == "(true, true)"
end

@testset "another library makes them stale" begin
    open(io -> write(io, 0x00), library_of(COPY), "a")
    @test valid_caches(DEPOT) == "(false, false)"
end

@testset "without the library they are built again, and checks are polls" begin
    rm(dirname(library_of(COPY)); recursive = true)
    @test valid_caches(DEPOT) == "(false, false)"
    result = run_in(DEPOT, STOPS * TIMED_SET, `--pkgimages=no`)
    @test succeeded(result)
    @test contains(result.output, "Julia is unchanged: its library is not built. Run `Pkg.build")
end
