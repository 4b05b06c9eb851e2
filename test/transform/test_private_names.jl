# Every private name of Julia's is in julia/internals, and the fields that it lists are checked at load.

const SOURCES = [
    joinpath(root, file)
    for (root, _, files) in walkdir(joinpath(pkgdir(RustLowering), "julia"))
    for file in files
    if basename(root) != "internals" && file != "sysimage_driver.jl"
]

# The module that a path such as `Base.Sort` names, or `nothing`.
resolve(name::Symbol) = name in (:Base, :Core, :Threads, :Meta, :Sys) ?
    getglobal(Main, name) :
    nothing
resolve(_) = nothing

function resolve(path::Expr)
    Meta.isexpr(path, :., 2) && path.args[2] isa QuoteNode || return nothing
    home = resolve(path.args[1])
    return home isa Module ? getglobal(home, path.args[2].value) : nothing
end

private_names(_) = String[]

function private_names(code::Expr)
    found = mapreduce(private_names, vcat, code.args; init = String[])
    Meta.isexpr(code, :., 2) && code.args[2] isa QuoteNode || return found
    home, name = resolve(code.args[1]), code.args[2].value
    # Some that the manual describes are not declared public.
    home isa Module && !Base.ispublic(home, name) && name ∉ IN_THE_MANUAL && push!(found, "$code")
    return found
end

const IN_THE_MANUAL = Symbol.(split(
    "@compiler_options @nospecializeinfer Experimental deepcopy_internal eval generating_output get_bool_env include llvmcall",
))

@testset "$(relpath(file, pkgdir(RustLowering)))" for file in SOURCES
    @test unique(private_names(Meta.parseall(read(file, String)))) == []
end

@testset "a field that is missing is named" begin
    @test RustLowering.Internals.MISMATCH === nothing
    @test occursin(
        "has no field tail",
        RustLowering.Internals.first_missing_field((Task => (:scope, :tail),)),
    )
end
