# Copies of the package, and depots for them.

const JULIA_PARTS = ["Project.toml", "ext", "julia", "src"]

function copy_package(folder, parts = JULIA_PARTS)
    for part in parts
        mkpath(dirname(joinpath(folder, part)))
        cp(joinpath(Support.PACKAGE, part), joinpath(folder, part))
    end
    return folder
end

library_of(package) = joinpath(package, "deps", "usr", "librustlowering.so")

files_under(top) = [joinpath(folder, name) for (folder, _, names) in walkdir(top) for name in names]

# With a registry of its own, Pkg does not fetch the public one.
function empty_depot(folder)
    registry = mkpath(joinpath(folder, "registries", "Empty"))
    write(
        joinpath(registry, "Registry.toml"),
        "name = \"Empty\"\nuuid = \"5d1c1c53-6f0a-4b5e-9d57-3a1f0c7e2b64\"\n[packages]\n",
    )
    return folder
end

offline_in(depot) = [
    "JULIA_DEPOT_PATH" => "$depot:",
    "JULIA_PKG_OFFLINE" => "true",
    "JULIA_PKG_SERVER" => "",
]
