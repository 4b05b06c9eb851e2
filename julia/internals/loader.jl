# What loading the package and its library needs.

const crc32c = Base._crc32c

is_in_system_image(package::Module)::Bool = Base.in_sysimage(PkgId(package))

system_image_path()::String = unsafe_string(JLOptions().image_file)

# The package's main file. A system image remembers only where that was when the image was built.
function current_source(package::Module)::Union{Nothing, String}
    return is_in_system_image(package) ? Base.locate_package(PkgId(package)) : pathof(package)
end

# For another Julia. Unlike `using`, it works where `package` is not a direct dependency of the project.
function code_that_loads(package::Module)::String
    id = PkgId(package)
    return "Base.require(Base.PkgId(Base.UUID(\"$(id.uuid)\"), \"$(id.name)\"))"
end

preferences(package::Module)::Dict{String, Any} = Base.get_preferences(PkgId(package).uuid)

# A change of that preference makes the package's cache stale.
function depend_on_preference(package::Module, key::String)::Nothing
    return Base.record_compiletime_preference(PkgId(package).uuid, key)
end

# Calls a C function while the counters of the task and its thread are neither zero nor all alike.
function ask_while_holding(question::Ptr{Cvoid})::Cstring
    iolock_begin()
    Base.sigatomic_begin()
    answer = @lock ReentrantLock() @ccall $question()::Cstring
    Base.sigatomic_end()
    iolock_end()
    return answer
end
