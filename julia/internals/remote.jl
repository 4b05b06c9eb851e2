# What julia/remote takes from Distributed beyond its public interface. That loads this file.

using Distributed: CallMsg, CallWaitMsg, ClusterSerializer, RemoteDoMsg, Worker
using Distributed: W_TERMINATED, exec_from_cache, worker_from_id

const Call = Union{CallMsg, CallWaitMsg, RemoteDoMsg}

const SEND_CALL = which(Distributed.send_msg, (Worker, Any, Any))

const REQUIRED_FIELDS = (
    Worker => (:id, :r_stream, :state, :config),
    (Message => (:f, :args, :kwargs) for Message in (CallMsg, CallWaitMsg, RemoteDoMsg))...
)

# The module with this identity, or `nothing` if it is not loaded.
const loaded_module = Base.maybe_root_module
