# Runs each pass on a function that is within its budget and on one that is not, and prints whether
# it changed the code. The remarks go to the same stream.

using RustLowering: opt

const REFERENCE = "ptr addrspace(10)"
const DECLARATIONS = """
@type = external addrspace(10) global i8
declare $REFERENCE @julia.gc_alloc_obj(ptr, i64, $REFERENCE)
declare { i32, ptr } @julia.except_enter(ptr) returns_twice
declare void @julia.write_barrier($REFERENCE, ...)
declare token @llvm.julia.gc_preserve_begin(...)
declare void @llvm.julia.gc_preserve_end(token)
"""
const ALLOCATE = "call $REFERENCE @julia.gc_alloc_obj(ptr %task, i64 8, $REFERENCE @type)"

parts(part, range) = join(part.(range), '\n')

sites(n) = """
  br label %loop
loop:
  $(parts(k -> "%o$k = $ALLOCATE", 1:n))
  br label %loop
"""

# Each preserve needs an end at each exit.
function preserves_and_exits(n)
    part(k) = """
    b$k:
      %t$k = call token (...) @llvm.julia.gc_preserve_begin($REFERENCE %a)
      call void @llvm.julia.gc_preserve_end(token %t$k)
      br i1 %c, label %b$(mod1(k + 1, n)), label %exit$k
    exit$k:
      ret void"""
    return "br label %b1\n" * parts(part, 1:n)
end

# The barrier is in every loop of a nest. In a deep one, its parent is not invariant in any.
nest(n) = """
  br label %h1
$(parts(k -> "h$k:\n br label %h$(k + 1)", 1:n))
h$(n + 1):
  %varying = load volatile $REFERENCE, ptr %task
  call void ($REFERENCE, ...) @julia.write_barrier($REFERENCE $(n > 10 ? "%varying" : "%a"), $REFERENCE %varying)
  br label %l$n
$(parts(k -> "l$k:\n br i1 %c, label %h$k, label %l$(k - 1)", 1:n))
l0:
  ret void
"""

# Each handler is open inside all the earlier ones. No catch can see the object.
handlers(n) = """
  %o = $ALLOCATE
  $(parts(k -> "%e$k = call { i32, ptr } @julia.except_enter(ptr %task)", 1:n))
  ret void
"""

const CASES = [
    ("rust-alloc-reuse", sites, 200, 300),
    ("loop-mssa(rust-licm)", preserves_and_exits, 10, 100),
    ("rust-loop-barriers", nest, 10, 400),
    ("rust-catch-stores", handlers, 10, 600),
]

for (pass, body, sizes...) in CASES, n in sizes
    ir = "$(DECLARATIONS)define weak void @f(ptr %task, $REFERENCE nonnull %a, i1 %c) {\ntop:\n$(body(n))\n}"
    changed = opt(ir, "function($pass)") != opt(ir, "function(no-op-function)")
    println(stderr, "$body $n: ", changed ? "changed" : "unchanged")
    flush(stderr)
end
