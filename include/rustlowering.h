/* RustLowering's C interface. docs/extending.md and docs/custom-builds.md show it in use.
 *
 * A library of passes defines `RustLoweringError rustlowering_extension_init(void)`, which
 * `RustLowering.load_passes(path)` calls. */

#ifndef RUSTLOWERING_H
#define RUSTLOWERING_H

/* Generated from src/ffi/api by `make header`. Do not edit. */

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The version of the interface that this header describes. It changes when a declaration does.
#define RUSTLOWERING_ABI_VERSION 1

// What will become of a module.
typedef uint32_t RustLoweringDestination;

// One run of a registered pass.
typedef struct RustLoweringRun {
  // Code for an image must hold no address from this process.
  RustLoweringDestination destination;
  // For the Rust crate of the same release.
  void *private_unit;
  // For the Rust crate of the same release.
  void *private_analyses;
} RustLoweringRun;

// NULL after a success, or else a message that names the cause. The message stays valid until
// the next failure on the same thread.
typedef const char *RustLoweringError;

// Where a Julia with cancellation of its own keeps what the lowering needs, in bytes.
typedef struct RustLoweringTaskLayout {
  // `offsetof(jl_task_t, reset_ctx)`
  size_t reset_ctx;
  // `offsetof(jl_task_t, gcstack)`
  size_t gcstack;
  // `offsetof(jl_task_t, ptls)`
  size_t ptls;
  // `offsetof(jl_task_t, eh)`
  size_t eh;
  // `offsetof(jl_tls_states_t, safepoint)`
  size_t safepoint;
  // `sizeof(jl_jmp_buf)`
  size_t jmp_buf_size;
} RustLoweringTaskLayout;

// The class of a pass manager.
typedef uint32_t RustLoweringManager;

// Where a pass goes, relative to its anchor.
typedef uint32_t RustLoweringPosition;

// A pass's name and its place in Julia's pipeline. The strings are copied.
typedef struct RustLoweringPlacement {
  // Letters, digits, '-', '_' and '.'.
  const char *name;
  RustLoweringPosition position;
  // A pass, such as "gvn" or "LateLowerGCFrame", or a stage marker, such as "AfterVectorization".
  const char *anchor;
  // One line. May be NULL.
  const char *description;
} RustLoweringPlacement;

// A pass over a module. It returns non-zero if it changed the IR. Passes run on several threads at
// once, each on IR of its own, and must not unwind or jump out.
typedef int (*RustLoweringModulePass)(LLVMModuleRef module, void *data);

// A pass over each function that has a body. It may add declarations and globals to the module,
// and changes no other function.
typedef int (*RustLoweringFunctionPass)(LLVMValueRef function, void *data);

// A natural loop.
typedef struct RustLoweringLoop {
  LLVMBasicBlockRef header;
  // The one block that enters the loop. NULL only if an indirect branch enters it.
  LLVMBasicBlockRef preheader;
  // The header first. Those of inner loops are included.
  const LLVMBasicBlockRef *blocks;
  size_t block_count;
  // 1 for an outermost loop.
  uint32_t depth;
} RustLoweringLoop;

// A pass over each loop, inner loops first. It may add, move and delete instructions, but must
// leave blocks and the edges between them as they are.
typedef int (*RustLoweringLoopPass)(const struct RustLoweringLoop *the_loop, void *data);

// Totals over all runs of a pass.
typedef struct RustLoweringStats {
  uint64_t runs;
  uint64_t changed;
  uint64_t nanoseconds;
} RustLoweringStats;

// The JIT links it into this process.
#define RUSTLOWERING_FOR_JIT 0

// It goes into a package or system image, which other processes load.
#define RUSTLOWERING_FOR_IMAGE 1

// It is only looked at, as with `opt`.
#define RUSTLOWERING_STANDALONE 2

#define RUSTLOWERING_MODULE_PASS_MANAGER 0

#define RUSTLOWERING_FUNCTION_PASS_MANAGER 1

#define RUSTLOWERING_LOOP_PASS_MANAGER 2

#define RUSTLOWERING_BEFORE 0

#define RUSTLOWERING_AFTER 1

#define RUSTLOWERING_REPLACE 2

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The loaded library's `RUSTLOWERING_ABI_VERSION`. Call nothing else if it differs from yours.
uint32_t rustlowering_abi_version(void);

// The library's release, such as "0.1.0".
const char *rustlowering_version(void);

// Cancels a source, from any thread. Returns whether this call was the one that cancelled it.
// Only the library that is built for Julia has this function and the next.
bool rustlowering_cancel(uint64_t source);

// Whether a source is cancelled. Any thread and any signal handler may ask.
bool rustlowering_is_cancelled(uint64_t source);

// Inside a registered pass, its run. Anywhere else, NULL.
const struct RustLoweringRun *rustlowering_current_run(void);

// Inside a registered pass, makes it fail when it returns. `opt` reports the error. The JIT prints
// it, and goes on if `ir_is_valid` or else ends the process.
void rustlowering_fail_run(const char *reason, bool ir_is_valid);

// Says that this Julia calls `rustlowering_edit_pipeline` itself, so that loading the Julia
// package redirects nothing. Call it before the first compilation.
void rustlowering_declare_host(void);

// Has `rustlowering_edit_pipeline` lower cancellation points as upstream Julia does: the region is
// kept in the task, and the host's runtime delivers requests. Call it before the first compilation.
RustLoweringError rustlowering_use_task_field(const struct RustLoweringTaskLayout *layout);

// Puts the enabled passes into a finished `llvm::ModulePassManager`, at the passes that they are
// anchored to. After an error the pipeline must not be run.
RustLoweringError rustlowering_edit_pipeline(void *module_pass_manager,
                                             RustLoweringDestination destination);

// Appends the passes of a pipeline string to a pass manager, whether they are enabled or not.
// After an error the manager is as it was.
RustLoweringError rustlowering_add_passes(void *pass_manager,
                                          RustLoweringManager kind,
                                          const char *pipeline,
                                          RustLoweringDestination destination);

// Lets the pipeline strings that an `llvm::PassBuilder` parses name the registered passes.
RustLoweringError rustlowering_register_passbuilder_callbacks(void *pass_builder);

// Registers a module pass and enables it. Any thread may call this, while others compile.
// `pass` and `data` must stay valid for the rest of the process.
RustLoweringError rustlowering_register_module_pass(const struct RustLoweringPlacement *placement,
                                                    RustLoweringModulePass pass,
                                                    void *data);

// The same for a function pass.
RustLoweringError rustlowering_register_function_pass(const struct RustLoweringPlacement *placement,
                                                      RustLoweringFunctionPass pass,
                                                      void *data);

// The same for a loop pass.
RustLoweringError rustlowering_register_loop_pass(const struct RustLoweringPlacement *placement,
                                                  RustLoweringLoopPass pass,
                                                  void *data);

// The same for a pipeline string, as `opt -passes=` takes it.
RustLoweringError rustlowering_register_pipeline(const struct RustLoweringPlacement *placement,
                                                 const char *pipeline);

// Frees a registered pass's name. A compilation that has begun may still run the pass.
RustLoweringError rustlowering_unregister_pass(const char *name);

// Switches a pass on or off for the modules that are compiled from now on.
RustLoweringError rustlowering_set_enabled(const char *name, bool enabled);

// Whether LLVM's verifier runs after each registered pass. Returns the previous setting.
bool rustlowering_set_verify(bool on);

// Reads the totals of a registered pass.
RustLoweringError rustlowering_pass_stats(const char *name, struct RustLoweringStats *stats);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* RUSTLOWERING_H */
