# Which library the package was compiled for, and where that is now.

const PACKAGE = parentmodule(Library)

# Once it is loaded, the dynamic linker knows it by this name. So compiled code holds no path.
const LIBRARY = "librustlowering.so"

checksum(path::String)::UInt32 = open(Internals.crc32c, path)

# The package's cache is stale once the library changes, comes or goes. So is that of each package
# that depends on it, whose code may hold the library's layouts.
const CHECKSUM = let path = pkgdir(PACKAGE, "deps", "usr", LIBRARY), nearest = path
    while !ispath(nearest)
        nearest = dirname(nearest)
    end
    include_dependency(nearest)
    isfile(path) ? checksum(path) : nothing
end

# Whether the system image's own code calls the library.
const IS_LINKED_TO_IMAGE = Ref(false)

"""
    library_path() -> String

The file of the native library that this process has loaded.
"""
library_path()::String = (require_library(); Libdl.dlpath(LIBRARY))

function library_places()::Vector{String}
    loaded = Libdl.dlopen(LIBRARY, Libdl.RTLD_LAZY | Libdl.RTLD_NOLOAD; throw_error = false)
    loaded === nothing || return [Libdl.dlpath(loaded)]
    places = String[]
    Internals.is_in_system_image(PACKAGE) &&
        push!(places, joinpath(dirname(Internals.system_image_path()), LIBRARY))
    source = Internals.current_source(PACKAGE)
    source === nothing || push!(places, joinpath(dirname(dirname(source)), "deps", "usr", LIBRARY))
    return places
end
