# What `build_sysimage` runs in the process that writes the image. Its arguments are whether to switch
# autocancel on, and the user's script.

# A process that writes a system image calls no `__init__`, so what loading needs is done by hand.
Base.reinit_stdio()
Sys.__init__()
Base.init_depot_path()
Base.init_load_path()
Base.init_active_project()
setglobal!(Base, :_atexit_hooks_finished, false)

let id = Base.PkgId(Base.UUID("8bd0d6bc-2f58-407b-9c36-b9ba598d0f19"), "RustLowering")
    package = Base.require(id)
    invokelatest(invokelatest(getglobal, package, :__init__))
    passes = invokelatest(getglobal, package, :Passes)
    invokelatest(invokelatest(getglobal, passes, :fill_image), parse(Bool, ARGS[1]), ARGS[2])
end

# None of this machine's settings may stay in the image.
foreach(empty!, (Core.ARGS, ARGS, LOAD_PATH, DEPOT_PATH))
Base.ACTIVE_PROJECT[] = nothing
setglobal!(Base, :PROGRAM_FILE, "")
