# Large functions of regular shapes, for the tests of depth and for the benchmarks.

const GC_POINTER = "ptr addrspace(1)"

# `write_body` ends in an open block, after which `result` and the `live` parameters are used.
function large_function(write_body; live = 1)
    parameters = join(", $GC_POINTER %p$k" for k in 1:live)
    return sprint() do io
        println(io, "declare void @poll()\ndeclare i32 @personality(...)")
        print(io, "define $GC_POINTER @f(i1 %c, i64 %i, ptr %out$parameters) ")
        println(io, "gc \"statepoint-example\" personality ptr @personality {\nentry:")
        result = write_body(io)
        foreach(k -> println(io, "store volatile $GC_POINTER %p$k, ptr %out"), 1:live)
        println(io, "ret $GC_POINTER $result\n}")
    end
end

"A chain of blocks, with a safepoint in each."
function block_chain(blocks; live = 1)
    return large_function(; live) do io
        foreach(k -> println(io, "br label %b$k\nb$k:\ncall void @poll()"), 1:blocks)
        "%p1"
    end
end

"A chain of GEPs that is live across one safepoint."
function gep_chain(length)
    return large_function() do io
        println(io, "%g0 = getelementptr i8, $GC_POINTER %p1, i64 1")
        foreach(
            k -> println(io, "%g$k = getelementptr i8, $GC_POINTER %g$(k - 1), i64 1"),
            1:length,
        )
        println(io, "call void @poll()")
        "%g$length"
    end
end

"""
A row of loops of four blocks each. A loop has a safepoint on one side of a branch, and a derived
pointer that goes on from loop to loop and may be switched to another object.
"""
function loop_row(blocks; live = 1)
    return large_function(; live) do io
        println(io, "%d0 = getelementptr i8, $GC_POINTER %p1, i64 8\nbr label %end0\nend0:")
        println(io, "br label %head1")
        for k in 1:(blocks ÷ 4)
            println(
                io,
                """
            head$k:
              %at$k = phi $GC_POINTER [ %d$(k - 1), %end$(k - 1) ], [ %d$k, %end$k ]
              %field$k = getelementptr i64, $GC_POINTER %p$(mod1(k, live)), i64 %i
              br i1 %c, label %slow$k, label %fast$k
            slow$k:
              call void @poll()
              store i64 0, $GC_POINTER %field$k
              br label %end$k
            fast$k:
              %step$k = getelementptr i8, $GC_POINTER %at$k, i64 8
              br label %end$k
            end$k:
              %d$k = phi $GC_POINTER [ %field$k, %slow$k ], [ %step$k, %fast$k ]
              br i1 %c, label %head$k, label %head$(k + 1)""",
            )
        end
        println(io, "head$(blocks ÷ 4 + 1):\ncall void @poll()")
        "%d$(blocks ÷ 4)"
    end
end

"Loops inside one another, with a safepoint in the innermost."
function loop_nest(depth; live = 1)
    return large_function(; live) do io
        foreach(k -> println(io, "br label %head$k\nhead$k:"), 1:depth)
        println(io, "call void @poll()")
        foreach(k -> println(io, "br i1 %c, label %head$k, label %end$k\nend$k:"), depth:-1:1)
        "%p1"
    end
end

"A chain of invokes that share one landing pad."
function invoke_chain(blocks; live = 1)
    return large_function(; live) do io
        println(io, "br label %b0\npad:\nlandingpad token cleanup\nret $GC_POINTER %p1\nb0:")
        foreach(
            k -> println(io, "invoke void @poll() to label %b$k unwind label %pad\nb$k:"),
            1:blocks,
        )
        "%p1"
    end
end
