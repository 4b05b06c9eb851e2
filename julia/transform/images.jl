# What the transform leaves in a package image or a system image.

# No image may hold code that only this process can run.
function prepare_image()::Nothing
    Internals.restore_inference_entry()
    with_state() do
        withdraw_stand_ins!()
        Base.generating_output(true) && drop_diverted_code!()
    end
    return nothing
end

# A package image does not hold Base's source, so it must hold no code that only our rewrites give.
function drop_diverted_code!()::Nothing
    foreach(entry -> Internals.store_source!(entry...), UNDIVERTED_SOURCES)
    pending = CodeInstance[]
    foreach(method -> Internals.append_code!(pending, method, STATE.world), keys(DIVERTS))
    # No valid code may be left that calls expired code.
    while !isempty(pending)
        code = pop!(pending)
        (is_in_image(code) || Internals.is_expired(code)) && continue
        Internals.expire!(code)
        Internals.append_callers!(pending, instance_of(code))
    end
    return nothing
end

# For a system image: replaces all stale code now, so that none is compiled again under a limit.
function replace_all_stale_code()::Nothing
    world = get_world_counter()
    suspects = with_state() do
        filter!(code -> !is_spared(code), code_that_may_loop(world))
    end
    for code in suspects
        call = InferenceCall(instance_of(code), world, Internals.ONLY_INFER, Internals.NO_TRIM)
        replacement = infer(call, true)
        replacement isa CodeInstance &&
            Internals.is_native(code) &&
            Internals.keep_native!(replacement)
    end
    return nothing
end
