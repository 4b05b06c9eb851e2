# The table for every_check.jl: updates for each of Base's exported names that end in `!`.
#
# A case is a function that returns a structure and its update, and maybe a test of what a stop may
# leave. The structure must always be valid.

using LinearAlgebra, Random, SparseArrays

# A program's own type. Its callbacks have loops, so a request is thrown inside them too.
struct Item
    value::Base.RefValue{Int}
end
Item(value::Integer) = Item(Ref(Int(value)))
Base.convert(::Type{Item}, value::Integer) = Item(slowly(value))

const ROUNDS = Ref(2)
@noinline function slowly(value)
    for _ in 1:ROUNDS[]
        Base.donotdelete(value)
    end
    return value
end

number(item::Item) = item.value[]
number(value::Number) = value
Base.hash(item::Item, seed::UInt) = hash(slowly(number(item)), seed)
Base.:(==)(one::Item, other::Item) = slowly(number(one)) == number(other)
Base.isless(one::Item, other::Item) = slowly(number(one)) < number(other)
is_odd(x) = isodd(slowly(number(x)))

numbers(count = 40) = [mod1(17i, count + 1) for i in 1:count]
items(count = 40) = Item.(numbers(count))
repeating() = Item.(numbers() .% 9)
lazily(values) = (slowly(value) for value in values if true)
table() = Dict(item => number(item) for item in items(12))
matrix() = reshape(Float64.(numbers(36)), 6, 6)
sparse_matrix() = sprand(Xoshiro(1), 7, 7, 0.4)
sparse_vector() = sprand(Xoshiro(1), 30, 0.4)

is_valid(array::AbstractArray) = all(index -> isassigned(array, index), 1:length(array))
is_valid(bits::BitArray) = length(bits.chunks) == cld(length(bits), 64) &&
    count(bits) == count(collect(bits))
is_valid(set::AbstractSet) = length(set) == count(_ -> true, set) &&
    all(in(set), set) &&
    allunique(collect(set))
is_valid(set::BitSet) = length(set) == count(_ -> true, set) &&
    all(word -> count_ones(word) < 32, set.bits)
is_valid(rng::MersenneTwister) = length(rng.ints) == 501
is_valid(io::IOBuffer) = isvalid(String(take!(copy(io))))
is_valid(channel::Channel) = Base.n_avail(channel) == length(channel.data) &&
    !islocked(channel.cond_take)

function is_valid(dict::AbstractDict)
    entries = [entry for entry in Iterators.filter(_ -> true, dict)]
    return length(dict) == length(entries) && all(in(dict), entries) && allunique(first.(entries))
end

is_sorted_within(indices, count) = issorted(indices; lt = <=) && all(in(1:count), indices)

is_valid(vector::SparseVector) = length(rowvals(vector)) == length(nonzeros(vector)) &&
    is_sorted_within(rowvals(vector), length(vector))

is_valid(a::SparseMatrixCSC) = length(a.colptr) == size(a, 2) + 1 &&
    a.colptr[1] == 1 &&
    issorted(a.colptr) &&
    a.colptr[end] - 1 == length(rowvals(a)) == length(nonzeros(a)) &&
    all(column -> is_sorted_within(rowvals(a)[nzrange(a, column)], size(a, 1)), axes(a, 2))

# What a stop may leave, given the structure before and after the whole update.
anything(stopped, before, after) = true
contents(collection) = sort!([number(element) for element in vec(collect(collection))])
permutation(stopped, before, after) = contents(stopped) == contents(before)
all_or_nothing(stopped, before, after) = isequal(stopped, before) || isequal(stopped, after)

# Nothing is there that was not, and nothing is missing that the update keeps.
function between(stopped, before, after)
    tally(collection, element) = count(isequal(element), collection)
    bounds(element) = minmax(tally(before, element), tally(after, element))
    is_within(element) = bounds(element)[1] <= tally(stopped, element) <= bounds(element)[2]
    return all(is_within, Iterators.flatten((stopped, before, after)))
end

struct Case
    make::Base.Callable
    update::Function
    may_leave::Function
end
Case(make, update) = Case(make, update, anything)

on_each(makers, update, may_leave = anything) = Case[
    Case(make, update, may_leave)
    for make in makers
]
sets() = (() -> Set(items(12)), () -> BitSet(numbers(12) .* 20))
like(set, values) = set isa BitSet ? values .* 20 : Item.(values)
sparse_arrays() = (sparse_matrix, sparse_vector)
into(update) = [Case(() -> zeros(6), v -> update(v, matrix()))]
flags(update) = [Case(() -> falses(6), v -> update(v, matrix() .> 9))]

const SORTS = Case[
    Case(() -> items(60), sort!, permutation),
    Case(items, v -> sort!(v; alg = MergeSort), permutation),
    Case(items, v -> sort!(v; alg = QuickSort), permutation),
    Case(items, v -> sort!(v; alg = InsertionSort, rev = true), permutation),
    Case(items, v -> sort!(view(v, 5:35)), permutation),
    Case(items, v -> sort!(v, 3, 38, MergeSort, Base.Order.Forward), permutation),
    Case(() -> numbers(90), v -> sort!(v; by = slowly), permutation),
    Case(matrix, a -> sort!(a; dims = 2, by = slowly), permutation),
    Case(sparse_vector, sort!, permutation),
]

const UPDATES = Dict{Symbol, Vector{Case}}(
    :accumulate! => [Case(items, v -> accumulate!(max, v, items()))],
    :all! => flags(all!),
    :any! => flags(any!),
    :append! => [
        Case(items, v -> append!(v, view(items(), 1:2:39)), between),
        Case(items, v -> append!(v, 50:60), between),
        Case(items, v -> append!(v, lazily(items(9))), between),
        Case(items, v -> append!(v, (Item(i) for i in 1:9)), between),
        Case(() -> Any[1, 2], v -> append!(v, numbers(), items())),
        Case(() -> trues(70), v -> append!(v, falses(200)), all_or_nothing),
    ],
    :asyncmap! => [Case(items, v -> asyncmap!(slowly, v, items(); ntasks = 1), permutation)],
    :broadcast! => [
        Case(items, v -> broadcast!(slowly, v, v), permutation),
        Case(() -> falses(300), v -> broadcast!(is_odd, v, 1:300)),
        Case(
            sparse_matrix,
            a -> broadcast!((x, y) -> slowly(x) + y, a, copy(a), copy(a')),
            all_or_nothing,
        ),
    ],
    :circcopy! => [Case(items, v -> circcopy!(v, items()), permutation)],
    :circshift! => [
        Case(items, v -> circshift!(v, 7), permutation),
        Case(() -> BitVector(isodd.(numbers(200))), v -> circshift!(v, 7), permutation),
        Case(sparse_matrix, a -> circshift!(a, copy(a), (2, 3)), all_or_nothing),
    ],
    :clamp! => [Case(numbers, v -> clamp!(v, 5, 20))],
    :conj! => [Case(() -> numbers() .* im, conj!)],
    :copy! => [
        Case(() -> items(3), v -> copy!(v, view(items(), 1:2:39))),
        Case(table, d -> copy!(d, Dict(item => 1 for item in items(20)))),
        Case(() -> Set(items(5)), s -> copy!(s, Set(items(20)))),
        Case(() -> BitSet(1:20:200), s -> copy!(s, BitSet(1:30:900)), all_or_nothing),
        Case(sparse_matrix, a -> copy!(a, copy(a')), all_or_nothing),
    ],
    :copyto! => [
        Case(items, v -> copyto!(v, lazily(items())), permutation),
        Case(() -> falses(200), v -> copyto!(v, isodd.(numbers(200)) |> collect)),
        Case(sparse_matrix, a -> copyto!(a, reshape(1.0:49.0, 7, 7))),
        Case(sparse_vector, v -> copyto!(v, reverse(v)), all_or_nothing),
    ],
    :count! => into((v, a) -> count!(>(9), v, a)),
    :cumprod! => [Case(matrix, a -> cumprod!(a, matrix(); dims = 2))],
    :cumsum! => [Case(numbers, v -> cumsum!(v, numbers()))],
    :delete! => on_each((table, () -> Set(items(12))), c -> delete!(c, Item(4)), all_or_nothing),
    :deleteat! => [
        Case(items, v -> deleteat!(v, [2, 9, 30]), all_or_nothing),
        Case(items, v -> deleteat!(v, isodd.(1:40)), all_or_nothing),
        Case(items, v -> deleteat!(v, 3:9), all_or_nothing),
        Case(items, v -> deleteat!(v, (i for i in 1:3:30)), between),
        Case(() -> BitVector(isodd.(numbers(200))), v -> deleteat!(v, [2, 9, 130]), between),
    ],
    :digits! => [Case(() -> zeros(Int, 12), v -> digits!(v, 987654321))],
    :empty! => on_each((items, table, sets()..., () -> IdDict(1 => 2)), empty!, all_or_nothing),
    :extrema! => [Case(() -> fill((0.0, 0.0), 6), v -> extrema!(v, matrix()))],
    :fill! => [
        Case(items, v -> fill!(v, Item(1))),
        Case(() -> falses(200), v -> fill!(v, true), all_or_nothing),
        on_each(sparse_arrays(), a -> fill!(a, 2), all_or_nothing)...,
    ],
    :filter! => [
        on_each((items, numbers, sets()...), c -> filter!(is_odd, c), between)...,
        Case(table, d -> filter!(entry -> is_odd(entry.first), d), between),
        Case(() -> BitVector(isodd.(numbers(90))), v -> filter!(slowly, v), between),
    ],
    :findmax! => into((v, a) -> findmax!(v, fill(CartesianIndex(1, 1), 6), a)),
    :findmin! => into((v, a) -> findmin!(v, fill(CartesianIndex(1, 1), 6), a)),
    :get! => [Case(table, d -> foreach(i -> get!(() -> slowly(i), d, Item(i)), 1:50), between)],
    :hex2bytes! => [Case(() -> zeros(UInt8, 8), v -> hex2bytes!(v, "0123456789abcdef"))],
    :in! => [Case(() -> Set(items(5)), s -> foreach(item -> in!(item, s), items(30)), between)],
    :insert! => [
        Case(items, v -> insert!(v, 9, 77), all_or_nothing),
        Case(() -> trues(200), v -> insert!(v, 9, false), all_or_nothing),
    ],
    :intersect! => on_each((items, sets()...), c -> intersect!(c, like(c, 3:9)), between),
    :invpermute! => [Case(items, v -> invpermute!(v, sortperm(numbers())), permutation)],
    :keepat! => [
        Case(items, v -> keepat!(v, [2, 9, 30]), between),
        Case(items, v -> keepat!(v, isodd.(1:40)), between),
    ],
    :kron! => [
        Case(() -> zeros(12), v -> kron!(v, [1, 2, 3], [1, 2, 3, 4])),
        Case(
            () -> spzeros(14, 14),
            a -> kron!(a, sparse_matrix(), sparse(ones(2, 2))),
            all_or_nothing,
        ),
    ],
    :map! => [
        Case(items, v -> map!(slowly, v, v), permutation),
        Case(table, d -> map!(slowly, values(d)), all_or_nothing),
        Case(() -> trues(200), v -> map!(!, v, v)),
        on_each(sparse_arrays(), a -> map!(x -> slowly(x) + 1, a, copy(a)), all_or_nothing)...,
    ],
    :maximum! => into(maximum!),
    :merge! => [
        Case(table, d -> merge!(d, Dict(Item(i) => i for i in 20:50)), between),
        Case(() -> IdDict{Any, Int}(), d -> merge!(d, Dict(i => i for i in 20:50)), between),
    ],
    :mergewith! => [Case(table, d -> mergewith!(+, d, Dict(Item(i) => i for i in 5:30)))],
    :minimum! => into(minimum!),
    :partialsort! => [Case(items, v -> partialsort!(v, 5:9), permutation)],
    :partialsortperm! => [Case(() -> collect(1:40), v -> partialsortperm!(v, items(), 5:9))],
    :permute! => [
        Case(items, v -> permute!(v, sortperm(numbers())), permutation),
        Case(sparse_matrix, a -> permute!(a, 7:-1:1, [2, 3, 4, 5, 6, 7, 1]), all_or_nothing),
    ],
    :permutedims! => [Case(matrix, a -> permutedims!(a, matrix(), (2, 1)))],
    :pop! => [
        Case(table, d -> foreach(item -> pop!(d, item), items(12)), between),
        on_each((items, sets()...), c -> foreach(_ -> pop!(c), 1:9), between)...,
    ],
    :popat! => [Case(items, v -> foreach(i -> popat!(v, i), 1:9), between)],
    :popfirst! => on_each((items, () -> trues(200)), v -> foreach(_ -> popfirst!(v), 1:9), between),
    :prepend! => [
        Case(items, v -> prepend!(v, view(items(), 1:2:39)), between),
        Case(items, v -> prepend!(v, 50:60), between),
        Case(items, v -> prepend!(v, lazily(items(9))), between),
        Case(items, v -> prepend!(v, (Item(i) for i in 1:9)), between),
    ],
    :prod! => into(prod!),
    :push! => [
        Case(items, v -> push!(v, 50, 51, 52, 53), between),
        Case(() -> Any[1], v -> push!(v, numbers()...), between),
        on_each(sets(), s -> foreach(x -> push!(s, x), like(s, 20:50)), between)...,
        Case(() -> IdSet{Any}(), s -> foreach(x -> push!(s, x), 1:50), between),
    ],
    :pushfirst! => [
        Case(items, v -> pushfirst!(v, 50, 51, 52, 53), between),
        Case(() -> Any[1], v -> pushfirst!(v, numbers()...), between),
        Case(() -> trues(200), v -> pushfirst!(v, false), all_or_nothing),
    ],
    :put! => [Case(() -> Channel{Item}(Inf), channel -> foreach(i -> put!(channel, i), 1:9))],
    :rand! => [
        Case(items, v -> rand!(Xoshiro(1), v, items())),
        Case(() -> falses(200), v -> rand!(Xoshiro(1), v)),
    ],
    :seed! => [Case(() -> MersenneTwister(1), rng -> (Random.seed!(rng, 2); rand(rng, UInt64)))],
    :randcycle! => [Case(numbers, v -> randcycle!(Xoshiro(1), v))],
    :randexp! => [Case(matrix, a -> randexp!(Xoshiro(1), a))],
    :randn! => [Case(matrix, a -> randn!(Xoshiro(1), a))],
    :randperm! => [Case(numbers, v -> randperm!(Xoshiro(1), v))],
    :randsubseq! => [Case(items, v -> randsubseq!(Xoshiro(1), v, items(), 0.5))],
    :read! => [Case(() -> falses(200), v -> read!(IOBuffer(zeros(UInt8, 32)), v))],
    :readbytes! => [Case(() -> UInt8[], v -> readbytes!(IOBuffer("text"^20), v, 70))],
    :replace! => [
        Case(items, v -> replace!(slowly, v), permutation),
        Case(() -> Set(items(12)), s -> replace!(x -> Item(number(x) + 50), s), all_or_nothing),
        Case(table, d -> replace!(entry -> Item(entry.second + 50) => 0, d), all_or_nothing),
        Case(() -> BitSet(1:20:200), s -> replace!(x -> slowly(x) + 1, s), all_or_nothing),
    ],
    :resize! => on_each((items, () -> trues(200)), v -> resize!(v, 9), all_or_nothing),
    :reverse! => on_each(
        (items, matrix, () -> BitVector(isodd.(numbers(200))), sparse_arrays()...),
        reverse!,
        permutation,
    ),
    :setdiff! => on_each((items, sets()...), c -> setdiff!(c, like(c, 3:9)), between),
    :setindex! => [
        Case(table, d -> foreach(i -> d[Item(i)] = i, 20:70), between),
        Case(() -> IdDict{Any, Int}(), d -> foreach(i -> d[i] = i, 1:50), between),
        Case(items, v -> v[1:9] = 51:59),
        Case(() -> falses(200), v -> v[3:2:150] = trues(74)),
        Case(sparse_matrix, a -> foreach(i -> a[i, 8 - i] = i, 1:7)),
        Case(sparse_matrix, a -> a[2:5, 2:5] = ones(4, 4), all_or_nothing),
        Case(sparse_matrix, a -> a[:, 3] .= 1, all_or_nothing),
        Case(sparse_vector, v -> v[3:20] = 3:20),
    ],
    :shuffle! => on_each(
        (items, () -> BitVector(isodd.(numbers(90)))),
        v -> shuffle!(Xoshiro(1), v),
        permutation,
    ),
    :sizehint! => on_each((items, table, sets()...), c -> sizehint!(c, 500), all_or_nothing),
    :sort! => SORTS,
    :sortperm! => [Case(() -> collect(1:40), v -> sortperm!(v, items()), permutation)],
    :splice! => [Case(items, v -> splice!(v, 3:5, items(9)), all_or_nothing)],
    :sum! => into(sum!),
    :symdiff! => on_each((items, sets()...), c -> symdiff!(c, like(c, 9:45)), between),
    :take! => [Case(
        IOBuffer,
        io -> foreach(_ -> (print(io, "né", '∀', 12); join(io, "αβγ", '→'); take!(io)), 1:3),
    )],
    :union! => on_each((items, sets()...), c -> union!(c, like(c, 9:45)), between),
    :unique! => [
        Case(repeating, unique!, between),
        Case(() -> sort!(numbers() .% 9), unique!, between),
        Case(() -> numbers() .% 9, unique!, between),
        Case(items, v -> unique!(x -> slowly(number(x)) % 9, v), between),
    ],
    :unsafe_copyto! => [Case(() -> Any[1:40;], v -> unsafe_copyto!(v, 1, items(), 1, 40))],
    # Of SparseArrays and LinearAlgebra.
    :dropzeros! => on_each(sparse_arrays(), a -> (nonzeros(a)[1:2:end] .= 0; dropzeros!(a))),
    :droptol! => on_each(sparse_arrays(), a -> droptol!(a, 0.5), all_or_nothing),
    :mul! => [Case(sparse_matrix, a -> mul!(a, sparse_matrix(), sparse_matrix()))],
    :transpose! => [Case(sparse_matrix, a -> transpose!(a, sparse_matrix()), all_or_nothing)],
    :triu! => [Case(sparse_matrix, triu!, all_or_nothing)],
)

# One step on one field, global or address, and `!` itself.
const SINGLE_STEPS = r"^(!|(modify|replace|set|swap)(field|global|property)(once)?!|unsafe_(modify|replace|store|swap)!)$"
