# Puts the native library into deps/usr. `Pkg.build` runs this, and takes a prebuilt library if one
# suits. `make build` passes `checkout`, which always compiles, and keeps the intermediate files.

include("steps.jl")

Steps.exit_on_failure() do
    if ARGS == ["checkout"]
        Steps.build_from_source(Steps.PACKAGE)
    elseif !Sys.islinux()
        # No failure, so that packages which use the macros can be installed anywhere.
        Steps.progress("there is no native library for this system, so checks will be plain polls.")
    elseif !(Steps.has_prebuilt() || Steps.take_artifact())
        mktempdir(Steps.build_from_source)
    end
end
