# Seeded random programs for the collector of examples/copying_collector.
#
# A function keeps its variables in allocas, which mem2reg turns into phis. Objects have two pointer
# fields, never null, and four data words. A cursor points at a data word or at a global. Control
# flow is arbitrary, irreducible loops included, and a jump backwards uses up fuel. The result is a
# hash of all that was read, which does not depend on where any object is.

using Random: Xoshiro

const P = "ptr addrspace(1)"
const V = "<2 x $P>"

# The type of each kind of variable, and how many there are of it.
const VARIABLES = (object = (P, 4), cursor = (P, 4), objects = (V, 1), cursors = (V, 2))

const PRELUDE = """
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"
@fixed = addrspace(1) global i64 7
declare $P @gc_alloc(i32, i32)
declare void @gc_poll()
declare void @poll_and_throw_if(i1 zeroext)
declare void @print(i64) "gc-leaf-function"
declare i32 @__gxx_personality_v0(...)

define $P @fresh(i64 %seed, i1 %throws) gc "statepoint-example" {
  %object = call $P @gc_alloc(i32 2, i32 4)
  $(join("%at$k = getelementptr i64, $P %object, i64 $k\n" for k in 1:6))
  $(join("store $P %object, $P %at$k\n" for k in 1:2))
  $(join("%word$k = mul i64 %seed, $k\nstore i64 %word$k, $P %at$k\n" for k in 3:6))
  call void @poll_and_throw_if(i1 zeroext %throws)
  ret $P %object
}
"""

const THROWER = """
extern "C" void gc_poll();
extern "C" void poll_and_throw_if(bool condition) { gc_poll(); if (condition) throw 0; }
"""

mutable struct Writer
    const rng::Xoshiro
    const io::IOBuffer
    values::Int
end

emit(w::Writer, text::String) = println(w.io, text)
define(w::Writer, text::String) = (name = "%t$(w.values += 1)"; emit(w, "$name = $text"); name)
variable(w::Writer, kind::Symbol) = "%$kind$(rand(w.rng, 1:VARIABLES[kind][2]))"

# A variable's value, with its type in front.
function fetch_any(w::Writer, kind::Symbol)
    type = VARIABLES[kind][1]
    return "$type " * define(w, "load $type, ptr $(variable(w, kind))")
end

function assign(w::Writer, kind::Symbol, text::String)
    return emit(w, "store $(VARIABLES[kind][1]) $(define(w, text)), ptr $(variable(w, kind))")
end

current_hash(w::Writer) = define(w, "load i64, ptr %hash")
bits(w::Writer, n::Int) = define(
    w,
    "and i64 $(define(w, "lshr i64 $(current_hash(w)), $(rand(w.rng, 8:50))")), $(2^n - 1)",
)
coin(w::Writer) = "i1 " * define(w, "icmp eq i64 $(bits(w, 1)), 0")
offset(w::Writer, pointer::String, words) = "$P " *
    define(w, "getelementptr i64, $pointer, i64 $words")

function mix(w::Writer, word::String)
    sum = define(w, "add i64 $(current_hash(w)), $word")
    return emit(w, "store i64 $(define(w, "mul i64 $sum, 6364136223846793005")), ptr %hash")
end

read_cursor(w::Writer, cursor::String) = mix(w, define(w, "load i64, $cursor"))

# Takes a cursor far outside its object and back, perhaps past a safepoint.
function detour(w::Writer)
    cursor, distances = fetch_any(w, :cursor), [bits(w, 12) for _ in 1:rand(w.rng, 1:3)]
    cursor = foldl((at, by) -> offset(w, at, by), distances; init = cursor)
    rand(w.rng, Bool) && emit(w, "call void @gc_poll()")
    cursor = foldl((at, by) -> offset(w, at, define(w, "sub i64 0, $by")), distances; init = cursor)
    return emit(w, "store $cursor, ptr $(variable(w, :cursor))")
end

function statement(w::Writer)
    rng = w.rng
    any(kind) = fetch_any(w, kind)
    field() = offset(w, any(:object), rand(rng, 1:2))
    lanes(range) = "<2 x i32> <i32 $(rand(rng, range)), i32 $(rand(rng, range))>"
    loaded() = "$P " * define(w, "load $P, $(field())")
    set(kind, operation, operands...) = assign(w, kind, "$operation $(join(operands, ", "))")
    gep(kind, from, index) = set(kind, "getelementptr i64,", from, index)
    kind = rand(rng, keys(VARIABLES))
    one, many = rand(rng, [(:object, :objects), (:cursor, :cursors)])
    weighted = Pair{Int, Function}[
        1 => () -> assign(w, :object, "call $P @fresh(i64 $(current_hash(w)), i1 false)"),
        1 => () -> assign(w, :object, "load $P, $(field())"),
        1 => () -> emit(w, "store $(any(:object)), $(field())"),
        2 => () -> emit(w, "store $(any(kind)), ptr $(variable(w, kind))"),
        2 => () -> set(kind, "select", coin(w), any(kind), any(kind)),
        1 => () -> set(kind, "freeze", any(kind)),
        1 => () -> gep(kind, any(kind), "i64 0"),
        1 => () -> gep(:cursor, any(:object), "i64 $(rand(rng, 3:6))"),
        1 => () -> gep(:cursor, offset(w, any(:object), 3), "i64 $(bits(w, 2))"),
        1 => () -> gep(:cursors, any(rand(rng, (:object, :objects))), lanes(3:6)),
        1 => () -> emit(w, "store $P @fixed, ptr $(variable(w, :cursor))"),
        1 => () -> detour(w),
        1 => () -> set(one, "extractelement", any(many), "i64 $(bits(w, 1))"),
        1 => () -> set(many, "insertelement", any(many), any(one), "i64 $(rand(rng, 0:1))"),
        1 => () -> set(many, "shufflevector", any(many), any(many), lanes(0:3)),
        1 => () -> emit(w, "store i64 $(current_hash(w)), $(any(:cursor))"),
        3 => () -> read_cursor(w, any(:cursor)),
        3 => () -> emit(w, "call void @gc_poll()"),
        # LLVM takes any pointer in deopt state for a base, so this is plainly one.
        1 => () -> emit(w, "call void @gc_poll() [ \"deopt\"(i32 1, $(loaded())) ]"),
    ]
    return rand(rng, [write for (weight, write) in weighted for _ in 1:weight])()
end

# Ends block `index` of `count`. Block `count + 1` is the exit.
function terminator(w::Writer, index::Int, count::Int)
    ahead() = rand(w.rng, (index + 1):min(index + 3, count + 1))
    next, unwind = "label %b$(index + 1)", "unwind label %pad$(ahead())"
    choice = rand(w.rng, 1:6)
    if choice == 1
        emit(w, "br $next")
    elseif choice == 2
        cases = join("i64 $k, label %b$(ahead()) " for k in 0:1)
        emit(w, "switch i64 $(bits(w, 2)), $next [ $cases]")
    elseif choice == 3
        throws = replace(coin(w), "i1" => "i1 zeroext")
        emit(w, "invoke void @poll_and_throw_if($throws) to $next $unwind")
    elseif choice == 4
        call = "@fresh(i64 $(current_hash(w)), $(coin(w)))"
        object = define(w, "invoke $P $call to label %made$index $unwind")
        emit(w, "made$index:\nstore $P $object, ptr $(variable(w, :object))\nbr $next")
    else
        fuel = define(w, "sub i64 $(define(w, "load i64, ptr %fuel")), 1")
        emit(w, "store i64 $fuel, ptr %fuel")
        jumps = define(w, "and $(coin(w)), $(define(w, "icmp sgt i64 $fuel, 0"))")
        emit(w, "br i1 $jumps, label %b$(rand(w.rng, 1:count)), $next")
    end
    return nothing
end

function write_function(w::Writer, name::String)
    emit(
        w,
        "define i64 @$name($P %given) gc \"statepoint-example\" personality ptr @__gxx_personality_v0 {",
    )
    emit(
        w,
        "%hash = alloca i64\n%fuel = alloca i64\nstore i64 $(rand(w.rng, Int)), ptr %hash\nstore i64 30, ptr %fuel",
    )
    pair = "$V " * define(w, "getelementptr i64, $P %given, <2 x i64> zeroinitializer")
    cursors = "$V " * define(w, "getelementptr i64, $pair, <2 x i64> <i64 3, i64 5>")
    initial = (object = "$P %given", cursor = offset(w, "$P %given", 4), objects = pair, cursors)
    for (kind, (type, count)) in pairs(VARIABLES), k in 1:count
        emit(w, "%$kind$k = alloca $type\nstore $(initial[kind]), ptr %$kind$k")
    end
    emit(w, "br label %b1")
    count = rand(w.rng, 2:12)
    for index in 1:count
        emit(w, "b$index:")
        foreach(_ -> statement(w), 1:rand(w.rng, 0:8))
        terminator(w, index, count)
        emit(w, "pad$(index + 1):\nlandingpad token catch ptr null\nbr label %b$(index + 1)")
    end
    emit(w, "b$(count + 1):")
    foreach(_ -> read_cursor(w, fetch_any(w, :cursor)), 1:rand(w.rng, 0:3))
    rand(w.rng, Bool) && read_cursor(w, offset(w, fetch_any(w, :object), 3))
    return emit(w, "ret i64 $(current_hash(w))\n}")
end

"A module whose `@program` prints the results of `count` random functions."
function random_program(seed::Int, count::Int, passes::String = "mem2reg")
    w = Writer(Xoshiro(seed), IOBuffer(), 0)
    emit(w, PRELUDE)
    foreach(k -> write_function(w, "f$k"), 1:count)
    emit(w, "define void @program() gc \"statepoint-example\" {")
    for k in 1:count
        object = define(w, "call $P @fresh(i64 $k, i1 false)")
        emit(w, "call void @print(i64 $(define(w, "call i64 @f$k($P $object)")))")
    end
    emit(w, "ret void\n}")
    return RustLowering.opt(String(take!(w.io)), "function($passes)")
end
