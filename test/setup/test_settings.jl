# Bad settings are errors that name them. test_deployments.jl has a project with good ones.

using RustLowering: Settings
using TOML: TOML

choices(text) = Settings.choices_in(TOML.parse(text))

@testset "preferences" begin
    read = choices("autocancel = true\n[passes]\nrust-licm = false")
    @test read.autocancel && read.passes == ["rust-licm" => false]
    # As Preferences.jl writes a setting that has been deleted.
    cleared = choices("__clear__ = ['autocancel']\npasses = {__clear__ = ['rust-licm']}")
    @test !cleared.autocancel && isempty(cleared.passes)

    @test_throws "there is no setting 'autocancle'" choices("autocancle = true")
    @test_throws "autocancel is \"true\", but must be true or false" choices("autocancel = 'true'")
    @test_throws "autocancel is 1," choices("autocancel = 1")
    @test_throws "is set by autocancel" choices("passes = {rust-autocancel = true}")
    @test_throws "passes is [\"rust-licm\"], but must be a table" choices("passes = ['rust-licm']")
    @test_throws "passes.rust-licm is \"off\"" choices("passes = {rust-licm = 'off'}")
    @test_throws r"preferences.*rust-lcim.*rust-licm" Settings.apply(choices(
        "passes = {rust-lcim = false}",
    ))
end

@testset "variables" begin
    current(setting) = withenv(Settings.current, setting)
    @test current("RUSTLOWERING_AUTOCANCEL" => "yes").autocancel
    @test !current("RUSTLOWERING_AUTOCANCEL" => "").autocancel
    @test !current("RUSTLOWERING_HOME" => "of another program").autocancel
    @test_throws "RUSTLOWERING_VERIFY is \"ture\"" current("RUSTLOWERING_VERIFY" => "ture")
    for name in ("RUSTLOWERING_TEST_TIMEOUT", "RUSTLOWERING_TEST_GRACE")
        @test all(value -> current(name => value) isa Settings.Choices, ("300", "0.5 ", ""))
        @test_throws "$name must be a positive number of seconds, not \"5m\"" current(name => "5m")
    end
    for name in ("RUSTLOWERING_AUTO_CANCEL", "RUST_LOWERING_AUTOCANCEL")
        @test_throws "no variable $name. Did you mean RUSTLOWERING_AUTOCANCEL?" current(name => "1")
    end
end

@testset "every variable that the package reads is known" begin
    named = Set{String}()
    for (folder, _, names) in walkdir(pkgdir(RustLowering, "julia")), name in names
        text = Base.read(joinpath(folder, name), String)
        union!(named, (found[1] for found in eachmatch(r"\"(RUSTLOWERING_\w+)\"", text)))
    end
    @test setdiff(named, Settings.VARIABLES) == Set()
end

@testset "the package needs only standard libraries" begin
    project = TOML.parsefile(pkgdir(RustLowering, "Project.toml"))
    @test keys(merge(project["deps"], project["weakdeps"])) ⊆ readdir(Sys.STDLIB)
end
