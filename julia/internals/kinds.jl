# What is known of the roles of Base's modules, types and functions. julia/transform/policy.jl uses it.

# Julia's tools. A request waits until they return or call a program's code.
const TOOL_MODULES = Module[
    Base.Compiler,
    Base.JuliaSyntax,
    Base.Partr,
    Base.CoreLogging,
    Base.Docs,
    Base.Ryu,
    Base.Math,
    Base.HashArrayMappedTries,
    Base.ScopedValues,
    Base.Precompilation,
    Base.StackTraces,
]

# Printing of types, names and numbers, which nearly every error path reaches, and the loader.
const TOOL_SIGNATURES = Any[
    Tuple{
        typeof(show),
        IO,
        Union{Type, TypeVar, Module, Symbol, Method, Signed, Unsigned, AbstractChar},
    },
    Tuple{
        Union{typeof(Base._show_type), typeof(Base.show_type_name), typeof(Base.show_sym)},
        Vararg,
    },
    Tuple{
        Union{typeof(Base.show_backtrace), typeof(Base.display_error), typeof(Base.depwarn)},
        Vararg,
    },
    Tuple{Union{typeof(string), typeof(ndigits)}, Integer},
    Tuple{typeof(showerror), IO, MethodError},
    Tuple{typeof(get), IOContext, Any, Any},
    Tuple{
        Union{
            typeof(Base.require),
            typeof(Base._include_dependency),
            typeof(Base._include_dependency!),
        },
        Vararg,
    },
]

const TEST = Base.UUID("8dfed614-e22c-5e08-85e1-65c5234f0b40")

const TOOL_PACKAGES = Base.UUID[
    Base.UUID("44cfe95a-1eb2-52ea-b672-e2afdf69b78f"), # Pkg
    Base.UUID("3fa0cd96-eef1-5676-8a61-b3b8758bbffb"), # REPL
    TEST,
    Base.UUID("b77e0a4c-d291-57a0-90e8-8db25a27a240"), # InteractiveUtils
    Base.UUID("9abbd945-dff8-562f-b5e8-e1ebf5ef1b79"), # Profile
    Base.UUID("8bd0d6bc-2f58-407b-9c36-b9ba598d0f19"), # RustLowering
]

const DISTRIBUTED = Base.UUID("8ba89e20-285c-5b6f-9357-94700520ee1b")
const SPARSE_ARRAYS = Base.UUID("2f01184e-e22b-5df5-ae63-d93ebab69eaf")

# Programs call these, although SparseArrays does not declare them public.
const PRIVATE_SPARSE_UPDATES = (:dropstored!, :swapcols!, :swaprows!)

package_of(home::Module)::Union{Nothing, Base.UUID} = Base.PkgId(moduleroot(home)).uuid

# Base's methods on these are the scheduler, the locks and the event loop. Their loops must finish.
const RUNTIME_TYPES = Any[
    Task,
    Vector{Task},
    GenericCondition,
    Base.AbstractLock,
    Channel,
    Base.Event,
    Base.Semaphore,
    Timer,
    AsyncCondition,
    Base.LibuvStream,
    Base.LibuvServer,
    Base.BufferStream,
    Process,
    Base.ProcessChain,
    Base.IntrusiveLinkedList,
    Base.IntrusiveLinkedListSynchronized,
    OncePerProcess,
    OncePerThread,
    OncePerTask,
]

const RUNTIME_FUNCTIONS = Any[Base._atexit, Base._postoutput, wait, yield, Base.poptask]

# Functions with a loop that ends after a few steps, in the middle of an update or on a hot path.
const BRIEF_FUNCTIONS = Any[
    Base.ht_keyindex,
    Base.ht_keyindex2_shorthash!,
    Base._delete!,
    Base.skip_deleted,
    Base.skip_deleted_floor!,
    Base._growbeg!,
    Base._growend!,
    Base._growat!,
    Base._deletebeg!,
    Base._deleteend!,
    Base._deleteat!,
    Base._unsetindex!,
]

# Methods that hold an item of a stateful source which nobody else has, or leave half a character.
const WHOLE_SIGNATURES = Any[
    Tuple{typeof(iterate), Base.EachLine, Any},
    Tuple{typeof(read), IO, Type{Char}},
    Tuple{typeof(write), IO, Char},
    Tuple{typeof(empty!), Dict},
    Tuple{typeof(Base._deleteat!), Vector, Vararg},
    Tuple{typeof(deleteat!), Vector, Vararg},
    Tuple{typeof(Base._keepat!), Vararg},
    Tuple{typeof(splice!), Vector, Vararg},
    Tuple{typeof(Base._prepend!), Vector, Vararg},
]

# Methods with no loop that recurse through dynamic dispatch, on nested values of abstract types.
const NESTING_SIGNATURES = Any[Tuple{
    Union{typeof(hash), typeof(isequal), typeof(==), typeof(isless), typeof(cmp)},
    Union{Pair, Tuple, NamedTuple, Some},
    Any,
}]

# An iterator that gathers several items from a source which may be stateful.
const GATHERING_SIGNATURES = Any[Tuple{typeof(iterate), Iterators.PartitionIterator, Vararg}]

# Structures whose invariants span several stores.
const FRAGILE_TYPES = Any[BitArray, BitSet, IdDict, IdSet, WeakKeyDict, BigInt]
# Their updates that take an iterator, and are valid between its items.
const ITERATING_UPDATES = Any[
    append!,
    prepend!,
    copyto!,
    union!,
    intersect!,
    setdiff!,
    symdiff!,
    merge!,
    Base.fill_bitarray_from_itr!,
]
const BUFFER_TYPE = Base.GenericIOBuffer

# The methods that julia/repairs diverts, as functions and the types of their arguments.
keyword_body(f::Base.Callable, types::Tuple)::Method = only(methods(bodyfunction(which(f, types))))

const PRIVATE_METHODS = (
    wait_multiple = which(Base._wait_multiple, (Vector{Task}, Bool, Bool, Bool)),
    grouped_unique = which(Base._groupedunique!, (Vector{Int},)),
    replace_in_dict = which(Base._replace!, (Function, Dict{Int, Int}, Dict{Int, Int}, Int)),
    replace_in_collection = which(Base._replace!, (Function, BitSet, BitSet, Int)),
    loaders = (
        which(Base.require, (Module, Symbol)),
        which(Base.require, (PkgId,)),
        which(Base.retry_load_extensions, ()),
    ),
    refill_integers = which(Random.mt_setfull!, (Random.MersenneTwister, Type{UInt64})),
)

function on_package_load(callback::Function)::Nothing
    is_known = any(other -> other === callback, Base.package_callbacks)
    is_known || push!(Base.package_callbacks, callback)
    return nothing
end

loaded_packages()::Vector{Module} = Base.loaded_modules_array()
