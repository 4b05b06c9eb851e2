//! The runtime side of cancellation. It knows nothing of LLVM.
