// A pass that breaks the guards of rust-bounds-checks, so that the generator can be seen to notice.

#include <llvm-c/Core.h>
#include <rustlowering.h>

// A guard freezes what it reads, and Julia's own comparisons do not.
static int is_of_a_guard(LLVMValueRef comparison)
{
    return LLVMIsAFreezeInst(LLVMGetOperand(comparison, 0)) && LLVMIsAFreezeInst(LLVMGetOperand(comparison, 1));
}

// Turns each `length >= last` into `length + 1 >= last`.
static int loosen_guards(LLVMValueRef function, void *data)
{
    (void)data;
    int changed = 0;
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(function)));
    for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; b = LLVMGetNextBasicBlock(b))
        for (LLVMValueRef inst = LLVMGetFirstInstruction(b); inst; inst = LLVMGetNextInstruction(inst))
            if (LLVMIsAICmpInst(inst) && LLVMGetICmpPredicate(inst) == LLVMIntSGE && is_of_a_guard(inst)) {
                LLVMValueRef length = LLVMGetOperand(inst, 0);
                LLVMPositionBuilderBefore(builder, inst);
                LLVMSetOperand(inst, 0, LLVMBuildAdd(builder, length, LLVMConstInt(LLVMTypeOf(length), 1, 0), ""));
                changed = 1;
            }
    LLVMDisposeBuilder(builder);
    return changed;
}

RustLoweringError rustlowering_extension_init(void)
{
    RustLoweringPlacement place = {"off-by-one", RUSTLOWERING_AFTER, "rust-bounds-checks", NULL};
    return rustlowering_register_function_pass(&place, loosen_guards, NULL);
}
