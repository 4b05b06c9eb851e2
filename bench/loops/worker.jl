# Serves bench/loops.jl. It prints the names of its jobs. Then, for each name that it reads, it runs
# that job and prints the seconds, the bytes and a checksum.

ARGS == ["ours"] && @eval using RustLowering

include("../../test/licm/loops.jl")
include("programs.jl")

# The inputs stay in the cache, and are swept often enough for collections to take their share.
function repeated(f, arguments)
    return function ()
        foreach(_ -> Base.donotdelete(@noinline f(arguments...)), 1:1000)
        return 0
    end
end

const JOBS = Dict{String, Any}()
for (f, arguments) in LOOPS
    JOBS[string(f)] = repeated(f, arguments(2000))
end
for program in PROGRAMS
    JOBS[string(program)] = program
end
# Long-lived data is old.
foreach(_ -> GC.gc(), 1:2)

# Unlike the time on the clock, it leaves out what other processes take.
processor_time() = @ccall(clock()::Clong) / 1.0e6

println(join(first.(LOOPS), ' '))
println(join(PROGRAMS, ' '))
for name in eachline(stdin)
    started = processor_time()
    (; value, bytes) = @timed JOBS[name]()
    println(processor_time() - started, ' ', bytes, ' ', hash(value))
end
