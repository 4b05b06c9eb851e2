# Building a system image with the passes active.

"""
    build_sysimage(path, script; cpu_target = "native", autocancel = false) -> path

Build a system image from the running one, with RustLowering's passes active, for `julia -J path`.
It holds RustLowering and whatever `script` defines, loads from the active project, runs or
precompiles. All its native code, Base's too, is compiled anew, which takes several minutes.

With `autocancel`, Julia starts with [`autocancel!`](@ref) on, and all the code in the image has its
checks already, so a limit compiles none of it again.

The library is copied to a folder `rustlowering-…` beside the image, and the two can be moved together.
An earlier image at `path` is replaced only by a finished one.
"""
function build_sysimage(
    path::AbstractString,
    script::AbstractString;
    cpu_target::AbstractString = "native",
    autocancel::Bool = false,
)::String
    isfile(script) || throw(ArgumentError("there is no script at $script"))
    isdir(path) && throw(ArgumentError("$path is a directory"))
    require_library()
    driver = pkgdir(Passes, "julia", "passes", "sysimage_driver.jl")
    mktempdir(mkpath(dirname(abspath(path)))) do folder
        archive, linked = joinpath(folder, "sys.a"), joinpath(folder, "sys.so")
        compile = `$(Base.julia_cmd(; cpu_target = String(cpu_target))) --startup-file=no
            --threads=1 --output-o=$archive --output-incremental=no
            $driver $autocancel $(abspath(script))`
        load_path = join(Base.load_path(), ':')
        run_step("compiling", addenv(compile, "JULIA_LOAD_PATH" => load_path))
        link_image(archive, linked, dirname(abspath(path)))
        Base.rename(linked, path)
    end
    return path
end

# Julia loads an image before any package, so the image must bring the runtime with it. It will be
# in `destination`.
function link_image(archive::String, image::String, destination::String)::Nothing
    name = "rustlowering-" * string(Library.CHECKSUM::UInt32; base = 16)
    search = "-rpath=\$ORIGIN/$name"
    run_step("linking", `$(Internals.link_command(archive, image)) $(library_path()) $search`)
    # A rename leaves a running Julia with the file that it has loaded.
    staged = cp(library_path(), joinpath(dirname(image), LIBRARY))
    Base.rename(staged, joinpath(mkpath(joinpath(destination, name)), LIBRARY))
    return nothing
end

function run_step(step::String, command::Cmd)::Nothing
    success(Base.pipeline(command; stdout, stderr)) ||
        throw(LoweringError("$step the system image failed, for the reason that is printed above"))
    return nothing
end

# Runs in the process that writes the image.
function fill_image(autocancel::Bool, script::String)::Nothing
    INACTIVE_REASON[] === nothing || error("RustLowering is inactive: ", INACTIVE_REASON[])
    empty!(ARGS)
    Library.IS_LINKED_TO_IMAGE[] = true
    autocancel && autocancel!(true)
    Base.include(Main, script)
    autocancel && Transform.in_own_world(Transform.replace_all_stale_code)
    return nothing
end
