// Passes written against LLVM's C API and rustlowering.h, as a user's would be.

#include <llvm-c/Core.h>
#include <rustlowering.h>
#include <stdatomic.h>

#define MAGIC 123456789

// Replaces each operand MAGIC in a block with the number at `data`.
static int rewrite_block(LLVMBasicBlockRef block, const long *data)
{
    int changed = 0;
    for (LLVMValueRef inst = LLVMGetFirstInstruction(block); inst; inst = LLVMGetNextInstruction(inst))
        for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
            LLVMValueRef operand = LLVMGetOperand(inst, i);
            if (LLVMIsAConstantInt(operand) && LLVMGetIntTypeWidth(LLVMTypeOf(operand)) == 64
                && LLVMConstIntGetSExtValue(operand) == MAGIC) {
                LLVMSetOperand(inst, i, LLVMConstInt(LLVMTypeOf(operand), *data, 1));
                changed = 1;
            }
        }
    return changed;
}

int rewrite_function(LLVMValueRef function, void *data)
{
    int changed = 0;
    for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; b = LLVMGetNextBasicBlock(b))
        changed |= rewrite_block(b, data);
    return changed;
}

int rewrite_module(LLVMModuleRef module, void *data)
{
    int changed = 0;
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
        changed |= rewrite_function(f, data);
    return changed;
}

int rewrite_loop(const RustLoweringLoop *loop, void *data)
{
    int changed = 0;
    for (size_t i = 0; i < loop->block_count; i++)
        changed |= rewrite_block(loop->blocks[i], data);
    return changed;
}

// Appends each loop's depth to the digits of the number at `data`.
int record_depths(const RustLoweringLoop *loop, void *data)
{
    int well_formed = loop->blocks[0] == loop->header && loop->preheader;
    *(long *)data = *(long *)data * 10 + (well_formed ? loop->depth : 9);
    return 0;
}

int count_runs(void *unit, void *data)
{
    (void)unit;
    atomic_fetch_add((_Atomic long *)data, 1);
    return 0;
}

// Makes each instruction that has the operand MAGIC its own operand instead.
int break_function(LLVMValueRef function, void *data)
{
    (void)data;
    LLVMValueRef magic = LLVMConstInt(LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(function))), MAGIC, 0);
    int changed = 0;
    for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; b = LLVMGetNextBasicBlock(b))
        for (LLVMValueRef inst = LLVMGetFirstInstruction(b); inst; inst = LLVMGetNextInstruction(inst))
            if (LLVMGetNumOperands(inst) == 2 && LLVMGetOperand(inst, 1) == magic) {
                LLVMSetOperand(inst, 1, inst);
                changed = 1;
            }
    return changed;
}

int refuse(LLVMValueRef function, void *data)
{
    (void)function, (void)data;
    rustlowering_fail_run("not today", true);
    return 0;
}

// Rewrites MAGIC to 1000 for the JIT, 1001 for an image and 1002 for `opt`.
static int reveal_destination(LLVMValueRef function, void *data)
{
    (void)data;
    long number = 1000 + rustlowering_current_run()->destination;
    return rewrite_function(function, &number);
}

RustLoweringError rustlowering_extension_init(void)
{
    if (rustlowering_abi_version() != RUSTLOWERING_ABI_VERSION)
        return "another ABI version";
    RustLoweringPlacement place = {"reveal-destination", RUSTLOWERING_AFTER, "BeforeOptimization", "a test"};
    return rustlowering_register_function_pass(&place, reveal_destination, NULL);
}

// Checks the rest of the C interface. Returns the line of the first check that fails, or zero.
int check_interface(void)
{
#define CHECK(condition) if (!(condition)) return __LINE__
    RustLoweringPlacement place = {"from-c", RUSTLOWERING_BEFORE, "gvn", NULL};
    RustLoweringStats stats = {1, 1, 1};
    CHECK(rustlowering_current_run() == NULL);
    CHECK(rustlowering_register_function_pass(NULL, refuse, NULL));
    CHECK(rustlowering_register_function_pass(&place, NULL, NULL));
    CHECK(rustlowering_register_pipeline(&place, NULL));
    CHECK(rustlowering_pass_stats("from-c", &stats));
    CHECK(!rustlowering_register_pipeline(&place, "dce"));
    CHECK(rustlowering_register_pipeline(&place, "dce"));
    CHECK(!rustlowering_pass_stats("from-c", &stats) && stats.runs == 0 && stats.changed == 0);
    CHECK(rustlowering_pass_stats("from-c", NULL));
    CHECK(!rustlowering_set_enabled("from-c", false));
    CHECK(rustlowering_set_enabled("nothing", true) && rustlowering_set_enabled(NULL, true));
    CHECK(!rustlowering_unregister_pass("from-c"));
    place.position = 3;
    CHECK(rustlowering_register_pipeline(&place, "dce"));
    return 0;
}
