# Comparisons with LLVM's own passes. They abort on some inputs, so `opt` runs them in a child.

"The output of LLVM's `opt`, or `nothing` if it fails."
function llvm_opt(ir, passes)
    output = IOBuffer()
    command = `$(llvm_tool("opt")) -S -passes=$passes`
    command = addenv(command, "LLVM_DISABLE_SYMBOLIZATION" => "1")
    ok = success(pipeline(command; stdin = IOBuffer(ir), stdout = output))
    return ok ? String(take!(output)) : nothing
end

"A module's lines, without its name and with each attribute group written out where it is used."
function canonical_lines(ir)
    groups = Dict(m[1] => m[2] for m in eachmatch(r"^attributes (#\d+) = (.*)$"m, ir))
    is_kept(line) = !isempty(line) && !startswith(line, r";|source_filename|attributes #")
    spelled_out(line) = replace(line, r"#\d+" => group -> get(groups, group, group))
    return spelled_out.(filter(is_kept, split(ir, '\n')))
end

"The first line in which two modules differ, or `nothing`."
function first_difference(ours, theirs)
    ours, theirs = ([canonical_lines(ir); "the end"] for ir in (ours, theirs))
    index = findfirst(splat(!=), collect(zip(ours, theirs)))
    return index === nothing ? nothing : "`$(ours[index])` for LLVM's `$(theirs[index])`"
end

"How `rust-coro-cleanup` differs from LLVM's pass on a module, or `nothing`."
function cleanup_difference(ir)
    return first_difference(RustLowering.opt(ir, "rust-coro-cleanup"), llvm_opt(ir, "coro-cleanup"))
end

"All of a statepoint but its relocations and the names of its local values."
function essence(s)
    unnamed(text) = replace(text, r"%(\".*\"|[-\w.$]+)$" => "%")
    lists = (s.call_arguments, s.transition_arguments, s.deopt_arguments)
    header = (s.caller, s.id, s.patch_bytes, s.gc_transition, s.deopt_live_in, unnamed(s.callee))
    call = (s.return_type, s.is_invoke, s.does_not_throw, s.parameter_attributes)
    return (header, call, map(list -> unnamed.(list), lists))
end

"The headers of the functions, apart from those that a rewrite declares."
function prototypes(ir)
    is_own(line) = startswith(line, r"declare|define") && !occursin(r"@(llvm\.exp|__tmp_use)", line)
    return sort(filter(is_own, canonical_lines(ir)))
end

"""
What a debugger can learn of a module: each opcode at each line and column, and each variable that
has a value somewhere. A call may have become a statepoint, and other pure code may have been folded.
"""
function debug_info(ir)
    nodes = Dict(m[1] => m[2] for m in eachmatch(r"^(!\d+) = (.*)$"m, ir))
    plain(node) = replace(nodes[node], r"!\d+" => "")
    located = r"^  (?:\S+ = )?(?:\w*tail )?(?!call void @llvm.dbg)(\w+).*!dbg (!\d+)"m
    valued = r"@llvm.dbg.\w+\(metadata (.*?), metadata (!\d+),"
    is_folded(opcode) = opcode in ("phi", "extractvalue", "insertvalue", "select", "freeze")
    return Set([
        ["$(m[1]) at $(plain(m[2]))" for m in eachmatch(located, ir) if !is_folded(m[1])]
        [plain(m[2]) for m in eachmatch(valued, ir) if !endswith(m[1], r"undef|poison|!\{\}")]
    ])
end

"""
The debug info that `rust-rewrite-statepoints` loses and the `rival` keeps, after each instruction
has been given a line and each value a variable.
"""
function lost_debug_info(ir, rival = text -> llvm_opt(text, "rewrite-statepoints-for-gc"))
    described = RustLowering.opt(ir, "debugify")
    kept = debug_info(described) ∩ debug_info(rival(described))
    ours = debug_info(RustLowering.opt(described, "rust-rewrite-statepoints"))
    return sort!(collect(setdiff(kept, ours)))
end

"""
Compare `rust-rewrite-statepoints` with LLVM's pass on a module. The result has the `faults` of
ours, the number of `statepoints`, `ours` and `theirs` for the numbers of relocations, and whether
LLVM's output `is_safe` by `verify<safepoint-ir>`.
"""
function compare_rewrite(ir)
    our_ir = RustLowering.opt(ir, "rust-rewrite-statepoints")
    their_ir = llvm_opt(ir, "rewrite-statepoints-for-gc")
    their_ir === nothing && error("LLVM's pass fails on this module")
    ours, theirs = RustLowering.statepoints(our_ir), RustLowering.statepoints(their_ir)
    is_safe(text) = llvm_opt(text, "verify<safepoint-ir>") !== nothing

    faults = String[]
    theirs_is_safe = is_safe(their_ir)
    theirs_is_safe && !is_safe(our_ir) && push!(faults, "verify<safepoint-ir> fails")
    # LLVM strips a module only if it has rewritten something in it.
    isempty(theirs) ||
        prototypes(our_ir) == prototypes(their_ir) ||
        push!(faults, "the prototypes differ")
    length(ours) == length(theirs) || push!(faults, "the numbers of statepoints differ")
    for (a, b) in zip(ours, theirs)
        essence(a) == essence(b) || push!(faults, "$(essence(a)) for LLVM's $(essence(b))")
        length(a.relocates) <= length(b.relocates) ||
            push!(faults, "more relocations at the call of $(a.callee) in $(a.caller)")
    end
    append!(faults, "the debug info lacks " .* lost_debug_info(ir))
    relocations(table) = sum(s -> length(s.relocates), table; init = 0)
    return (;
        faults,
        statepoints = length(ours),
        ours = relocations(ours),
        theirs = relocations(theirs),
        is_safe = theirs_is_safe,
    )
end
