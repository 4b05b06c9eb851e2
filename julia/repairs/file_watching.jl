# Watching files, folders and descriptors.

# An event is given to one waiter, so a late limit must not lose it.
@inline function taking_event(wait::F, monitor) where {F}
    event = watching(wait, monitor.notify, throw_in)
    Tokens.note_hand_over(monitor, nothing)
    return event
end

wait_for_event(original, monitor) = taking_event(() -> original(monitor), monitor)
divert(INSTEAD, wait_for_event, which(wait, (Internals.FileMonitor,)))
divert(INSTEAD, wait_for_event, which(wait, (Internals.FolderMonitor,)))

watch_folder(original, path::String, seconds::Real) = taking_event(
    () -> original(path, seconds),
    Internals.folder_monitor(path),
)
divert(INSTEAD, watch_folder, which(FileWatching.watch_folder, (String, Real)))

wait_for_descriptor(original, watcher, mask) = watching(
    () -> original(watcher, mask),
    watcher.notify,
    throw_in,
)
divert(INSTEAD, wait_for_descriptor, STREAM_METHODS.wait_for_descriptor)

function wait_for_change(original, poller::Internals.PollingFileWatcher)
    return watching(poller.notify, Tokens.report_no_change) do
        change = original(poller)
        was_stopped = change[2] isa EOFError && !poller.closed
        was_stopped ? throw(cancellation_request(CANCEL_TOKEN[]::CancellationToken)) : change
    end
end
divert(INSTEAD, wait_for_change, which(wait, (Internals.PollingFileWatcher,)))
