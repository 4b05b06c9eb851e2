# Everything that the package takes from Julia beyond its public interface. Other modules get private
# names from here, and read only the fields that required.jl lists.
module Internals

using Base: AlwaysLockedST, AsyncCondition, GenericCondition, LOCKED_BIT, PARKED_BIT, Process
using Base: ThreadSynchronizer, _increment_n_avail, _wait2, bodyfunction, check_channel_state
using Base:
    tls_world_age,
    get_world_counter,
    inferencebarrier,
    invoke_in_world,
    isbuffered,
    moduleroot
using Base: preserve_handle, unpreserve_handle, signature_type, to_tuple_type, typesof
using Base:
    show_tuple_as_call,
    show_backtrace,
    unwrap_unionall,
    rewrap_unionall,
    maybeview,
    root_module
using Base: BitInteger, IEEEFloat, CodegenParams, ExceptionStack, IOError, JLOptions, PkgId
using Base: code_typed_by_type, error_color, info_color, libllvm_version, warn_color
using Base: BufferStream, LibuvServer, LibuvStream, PipeEndpoint, ProcessChain, TTY
using Base: MAX_OS_WRITE, StatusActive, StatusClosing, StatusEOF, StatusOpen, _UVError
using Base: EachLine, check_open, iolock_begin, iolock_end, list_deletefirst!, pipe_reader
using Base: start_reading, stop_reading, MAX_SPIN_ITERS, SIGKILL
using Base.Ryu: writefixed
using Base.ScopedValues: Scope
using Base.Sort: Algorithm, MergeSortAlg, QuickSortAlg
using Core: Builtin, CodeInfo, CodeInstance, MethodInstance, SimpleVector, TypeofVararg
using Core: apply_type, kwcall, svec
using FileWatching: FileWatching, FileMonitor, FolderMonitor, PollingFileWatcher, _FDWatcher
using Random: Random
using Sockets: Sockets, UDPSocket

include("precompiling.jl")
include("required.jl")
include("loader.jl")
include("tasks.jl")
include("threads.jl")
include("lowered.jl")
include("caches.jl")
include("inference.jl")
include("kinds.jl")
include("libraries.jl")
include("tools.jl")
include("without_library.jl")
include("copies.jl")
include("streams.jl")

end
