# The private fields that the package reads or writes, and the check that this Julia has them. Private
# names are checked when Internals is compiled, which is for this very build of Julia.

const REQUIRED_FIELDS = (
    Task => (:next, :queue, :scope, :sticky, :result, :donenotify, :storage),
    GenericCondition => (:waitq, :lock),
    Base.IntrusiveLinkedList => (:tail,),
    AlwaysLockedST => (:ownertid,),
    Channel => (:cond_take, :cond_wait, :cond_put, :data, :sz_max),
    ReentrantLock => (:havelock, :cond_wait, :locked_by),
    Base.Semaphore => (:sem_size, :curr_cnt, :cond_wait),
    Base.Event => (:notify,),
    Timer => (:cond, :set, :handle),
    AsyncCondition => (:cond, :set, :handle),
    IOStream => (:lock,),
    Process => (:exitnotify,),
    IOBuffer => (:data, :ptr, :maxsize),
    (
        Stream => (:handle, :status, :buffer, :cond, :readerror, :sendbuf, :lock)
        for Stream in (PipeEndpoint, TTY, Sockets.TCPSocket)
    )...,
    BufferStream => (:status, :buffer, :cond, :readerror, :lock),
    Base.EachLine => (:stream,),
    Sockets.TCPServer => (:cond,),
    Sockets.PipeServer => (:cond,),
    UDPSocket => (:handle, :status, :cond, :recvnotify),
    FileMonitor => (:notify,),
    FolderMonitor => (:notify,),
    PollingFileWatcher => (:notify, :closed),
    _FDWatcher => (:notify,),
    BigInt => (:size,),
    Base.RegexAndMatchData => (:match_data,),
    Scope => (:values,),
    Method => (:source, :debuginfo, :generator, :purity, :nargs, :nkw, :is_for_opaque_closure),
    MethodInstance => (:def, :specTypes, :backedges, :cache),
    CodeInstance => (
        :def,
        :owner,
        :next,
        :max_world,
        :inferred,
        :edges,
        :ipo_purity_bits,
        :invoke,
        :precompile,
        :min_world,
        :rettype,
        :specptr,
        :specsigflags,
    ),
    CodeInfo => (:code, :debuginfo, :slotnames, :ssavaluetypes, :ssaflags, :has_fcall, :purity),
    Core.DebugInfo => (:def, :linetable, :edges, :codelocs),
    Base.Compiler.NativeInterpreter => (:codegen,),
)

function first_missing_field(required::Tuple)::Union{Nothing, String}
    for (type, fields) in required, field in fields
        hasfield(unwrap_unionall(type), field) ||
            return "this Julia's $type has no field $field. Use a release of RustLowering made for it"
    end
    return nothing
end

# Why the package cannot work with this Julia, or `nothing`.
const MISMATCH = first_missing_field(REQUIRED_FIELDS)
