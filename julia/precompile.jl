# What a first limit and a first cancellation run. The library is not loaded while the package is
# precompiled, so no workload can stand in. Only what is named to `precompile` gets machine code.

let Source = CancellationTokenSource, Token = CancellationToken, OwnLimit = Limits.OwnLimit
    for parents in ((), (Nothing,), (Source,), (Token,))
        precompile(Source, parents)
    end
    for f in (cancel!, iscancelled, source_handle, cancellation_request, throw_if_cancelled, Token)
        precompile(f, (Source,))
    end
    for f in (iscancelled, source_handle, cancellation_request, scope_under, wait)
        precompile(f, (Token,))
    end
    for Parent in (Nothing, Token)
        precompile(Tokens.child_source, (Tuple{Parent}, Float64, OwnLimit))
    end
    for Seconds in (Int, Float64)
        precompile(Limits.timed_limit, (Seconds,))
        precompile(sleep, (Seconds, Token))
    end
    for (f, types) in (
            scope_under => (Nothing,),
            lock => (ReentrantLock, Token),
            wait => (Task, Token),
            take! => (Channel{Any}, Token),
            Tokens.dispatch => (),
            Tokens.forget_waker => (Base.AsyncCondition,),
            Tokens.wait_in_base => (Threads.Condition,),
            Tokens.wait_in_base => (Condition,),
            Tokens.wait_for_task => (Task,),
            Tokens.wait_for_timer => (Timer,),
            Tokens.lock_under_limit => (ReentrantLock,),
            Tokens.on_written => (Ptr{Cvoid}, Cint),
            Tokens.note_child => (Internals.Process,),
            Checks.source_of_key => (Any,),
            Checks.throw_request => (Any, Site, Situation),
            Checks.give_up_thread => (Situation,),
            getglobal(Checks, Symbol("@cancellable")) => (LineNumberNode, Module, Any),
            Transform.on_inference => (Any,),
            Transform.withdraw => (Internals.CodeInstance, Bool),
            Transform.survey_behind => (Internals.CodeInstance, UInt),
            Transform.change_level => (Transform.Level,),
            Transform.scan_now => (),
            Transform.add_diverts => (IdDict{Method, Transform.Divert},),
            Transform.add_diverts => (IdDict{Method, Transform.Divert}, Module),
            Transform.after_package_load => (Internals.PkgId,),
            Transform.with_checks => (Any,),
            Transform.lowered_with_checks => (LineNumberNode, Module, QuoteNode),
            Tokens.note_switch => (Vector{OwnLimit},),
            Limits.autocancel! => (Bool,),
            Limits.open! => (OwnLimit, UInt),
            Limits.start_clock! => (OwnLimit,),
            Limits.finish! => (OwnLimit, Any),
            Limits.is_passed_on => (Any, Source),
            Limits.take_interrupts => (UInt64,),
            Limits.report_waiting => (),
            Limits.thread_for_work => (),
            Limits.start_work => (Limits.Work, Int),
            Limits.start_work => (Limits.Work, Nothing),
            Limits.free_exit_hooks => (),
            Limits.halt_work => (Cint,),
            Limits.await_work => (Task, OwnLimit, Float64),
            Limits.enrol_thread => (),
            Limits.scout => (Ptr{Cvoid},),
        )
        precompile(f, types)
    end
    for Stream in (Internals.PipeEndpoint, Internals.TTY, Internals.Sockets.TCPSocket)
        for Wanted in (Int, Tokens.Delimiter, Tokens.WholeChar)
            precompile(Tokens.lock_input, (Stream, Wanted))
        end
        precompile(Tokens.write_under_limit, (Stream, Ptr{UInt8}, UInt))
        precompile(Tokens.flush_under_limit, (Stream, Vector{UInt8}))
        precompile(Tokens.await_close, (Stream,))
    end
    for Interrupt in (
            typeof(Tokens.throw_in),
            typeof(Tokens.report_no_change),
            Tokens.StopReceiving,
        )
        precompile(Tuple{Interrupt, Tokens.Watcher})
    end
    precompile(Tuple{Tokens.Lookup{typeof(Internals.Sockets.getalladdrinfo), String}})
    precompile(Tuple{Tokens.Interruption})
    precompile(Tuple{Limits.Killer})
    precompile(Tuple{Tokens.Reaper})
    precompile(Tuple{Tokens.LateWake})
    precompile(Tuple{Limits.Work})
    precompile(Tuple{Limits.InterruptibleInput, Any})
end
