# Ordinary code, at types that the system image has not compiled: containers, strings, arrays,
# closures, exceptions and tasks. It prints a checksum of its results. Its argument is the number of
# element types to try, each of which compiles about 100 modules.

mutable struct Node{T}
    value::T
    left::Union{Nothing, Node{T}}
    right::Union{Nothing, Node{T}}
end

insert(::Nothing, value) = Node(value, nothing, nothing)
function insert(node::Node, value)
    if value < node.value
        node.left = insert(node.left, value)
    else
        node.right = insert(node.right, value)
    end
    return node
end

depth(node) = node === nothing ? 0 : 1 + max(depth(node.left), depth(node.right))

function containers(values)
    groups = Dict{eltype(values), Vector{Int}}()
    for (index, value) in enumerate(values)
        push!(get!(() -> Int[], groups, value), index)
    end
    return sort!(collect(keys(groups))), depth(foldl(insert, values; init = nothing))
end

function arrays(values)
    grid = reshape(values, 6, :)
    return sum(grid .* grid .+ one(eltype(grid)); dims = 1), extrema(cumsum(values))
end

text(values) = split(uppercase(join(values, ", ")), ", ")

function errors(values)
    caught = Any[]
    for index in (0, 1, 100)
        try
            push!(caught, Ref(values[index])[])
        catch error
            push!(caught, error isa BoundsError)
        end
    end
    return caught
end

function tasks(values)
    channel = Channel{eltype(values)}(length(values))
    @sync for value in values
        @async put!(channel, value)
    end
    close(channel)
    return length(collect(channel))
end

const JOBS = Any[containers, arrays, text, errors, tasks]

result(job, T) = repr(job(T[(7n) % 11 for n in 1:24]))

function checksum(types)
    total = UInt(0)
    for T in types, job in JOBS
        total = hash(result(job, T), total)
    end
    return total
end

const TYPES = Any[Int16, Float32, Rational{Int32}, UInt16, Int8, Float16, Int128, UInt32]

println(checksum(TYPES[1:parse(Int, get(ARGS, 1, "3"))]))
