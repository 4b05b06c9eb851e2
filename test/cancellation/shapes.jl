# Large marked functions of regular shapes, for the tests of the budget and for the benchmarks.

const LOOP_MARKER = "call void @rustlowering.loop(i32 2)"
const POINT = "call i32 @julia.cancellation_point()"
const STORE = "store i64 %n, ptr %p"

const CANCELLATION_STAGES = "function(rust-place-markers,rust-strip-mine),rust-reset-safety," *
    "function(rust-cancellation)"

marked_function(body::String)::String = """
    declare i32 @julia.cancellation_point()
    declare void @rustlowering.loop(i32)
    define void @f(ptr "gcstack" %task, ptr %p, i64 %n, i1 %c) "rustlowering.cancellation" {
    $body
    ret void
    }"""

enter_loop(k::Int)::String = "br label %head$k\nhead$k:\n"
leave_loop(k::Int)::String = "$LOOP_MARKER\nbr i1 %c, label %head$k, label %end$k\nend$k:\n"

"Loops that each do `work`, one after another."
loops_in_row(count::Int, work::String)::String = join(
    enter_loop(k) * "$work\n" * leave_loop(k)
    for k in 1:count
)

"Loops inside one another, of which the innermost does `work`."
loops_in_nest(depth::Int, work::String)::String = join(enter_loop.(1:depth)) *
    "$work\n" *
    join(leave_loop.(depth:-1:1))

"A loop that may go round after each of its inner loops."
loop_with_latches(count::Int)::String = enter_loop(0) *
    join(
        enter_loop(k) *
            "$STORE\n" *
            leave_loop(k) *
            "$LOOP_MARKER\nbr i1 %c, label %head0, label %on$k\non$k:\n"
        for k in 1:count
    )
