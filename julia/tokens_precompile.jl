# What a first cancellation runs. The library is not loaded here, so no workload can stand in.

let Source = CancellationTokenSource, Token = CancellationToken
    for parents in ((), (Nothing,), (Source,), (Token,))
        precompile(Source, parents)
        precompile(child_source, (Tuple{parents...}, Float64, Bool))
    end
    for f in (cancel!, iscancelled, source_handle, cancellation_request, open_extent, Token)
        precompile(f, (Source,))
    end
    for f in (iscancelled, source_handle, cancellation_request, scope_under, wait)
        precompile(f, (Token,))
    end
    for Seconds in (Int, Float64)
        precompile(timed_source, (Seconds,))
        precompile(sleep, (Seconds, Token))
    end
    for f in (dispatch, obstacle_here, prepare_for_autocancel, locks_held)
        precompile(f, ())
    end
    precompile(source_of_key, (Any,))
    precompile(throw_request, (Any, Site))
    precompile(give_up_thread, ())
    precompile(infer_keeping_source, (Any,))
    precompile(close_extent, (Extent,))
    precompile(throw_if_cancelled, (Source,))
    precompile(is_passed_on, (Any, Source))
    precompile(returned_late, (Any, Any, Source, Cint))
    precompile(take_interrupts, (UInt64,))
    precompile(forget_waker, (Base.AsyncCondition,))
    precompile(Tuple{EndWaits})
    precompile(Tuple{InterruptibleInput, Any})
    precompile(lock, (ReentrantLock, Token))
    precompile(wait, (Task, Token))
    precompile(take!, (Channel{Any}, Token))
end
