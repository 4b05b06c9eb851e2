// A small stand-in for a Julia that is built from source. It builds a pipeline of the same shape
// from passes with the same class names, which only report that they ran, and hands it to
// RustLowering through the C interface.
//
// Usage: host MODE FILE. It prints the passes that ran, as comments, and then the module.

#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/IPO/AlwaysInliner.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <rustlowering.h>

#include <csetjmp>

using namespace llvm;

#define STAND_IN(Name, ...)                                                                        \
    struct Name : PassInfoMixin<Name> {                                                            \
        PreservedAnalyses run(__VA_ARGS__)                                                         \
        {                                                                                          \
            outs() << "; ran " #Name "\n";                                                         \
            return PreservedAnalyses::all();                                                       \
        }                                                                                          \
    }

STAND_IN(BeforeOptimizationMarkerPass, Module &, ModuleAnalysisManager &);
STAND_IN(RemoveNIPass, Module &, ModuleAnalysisManager &);
STAND_IN(BeforeLoopOptimizationMarkerPass, Function &, FunctionAnalysisManager &);
STAND_IN(BeforeVectorizationMarkerPass, Function &, FunctionAnalysisManager &);
STAND_IN(CancellationLoweringPass, Function &, FunctionAnalysisManager &);
STAND_IN(LateLowerGCPass, Function &, FunctionAnalysisManager &);
STAND_IN(FinalLowerGCPass, Function &, FunctionAnalysisManager &);
STAND_IN(JuliaLICMPass, Loop &, LoopAnalysisManager &, LoopStandardAnalysisResults &, LPMUpdater &);

// Offsets that Julia 1.12 does not have: 1000, 1008, 1016, 1024 and 48.
struct Task {
    char other[1000];
    void *gcstack, *ptls, *eh, *reset_ctx;
};
struct ThreadState {
    char other[48];
    void *safepoint;
};

static void check(RustLoweringError error)
{
    if (error) {
        errs() << "host: " << error << "\n";
        exit(1);
    }
}

static ModulePassManager buildPipeline(StringRef mode)
{
    ModulePassManager modules;
    modules.addPass(BeforeOptimizationMarkerPass());
    modules.addPass(AlwaysInlinerPass());

    LoopPassManager loops;
    loops.addPass(LICMPass(LICMOptions()));
    if (mode == "by-hand")
        check(rustlowering_add_passes(&loops, RUSTLOWERING_LOOP_PASS_MANAGER, "rust-licm", RUSTLOWERING_FOR_JIT));
    else
        loops.addPass(JuliaLICMPass());
    FunctionPassManager optimiser;
    optimiser.addPass(BeforeLoopOptimizationMarkerPass());
    optimiser.addPass(createFunctionToLoopPassAdaptor(std::move(loops), /*UseMemorySSA=*/true));
    optimiser.addPass(BeforeVectorizationMarkerPass());
    modules.addPass(createModuleToFunctionPassAdaptor(std::move(optimiser)));

    modules.addPass(RemoveNIPass());
    FunctionPassManager lowering;
    if (mode == "upstream")
        lowering.addPass(CancellationLoweringPass());
    lowering.addPass(LateLowerGCPass());
    lowering.addPass(FinalLowerGCPass());
    modules.addPass(createModuleToFunctionPassAdaptor(std::move(lowering)));
    return modules;
}

static int reportRun(LLVMValueRef, void *text)
{
    outs() << static_cast<const char *>(text);
    return 0;
}

int main(int, char **arguments)
{
    StringRef mode = arguments[1];
    if (rustlowering_abi_version() != RUSTLOWERING_ABI_VERSION)
        check("another ABI version");
    rustlowering_declare_host();
    rustlowering_set_verify(true);
    if (mode == "upstream") {
        RustLoweringTaskLayout layout = {offsetof(Task, reset_ctx), offsetof(Task, gcstack), offsetof(Task, ptls),
                                         offsetof(Task, eh), offsetof(ThreadState, safepoint), sizeof(sigjmp_buf)};
        check(rustlowering_use_task_field(&layout));
    } else if (mode == "edit") {
        RustLoweringPlacement place = {"mine", RUSTLOWERING_AFTER, "LICMPass", nullptr};
        check(rustlowering_register_function_pass(&place, reportRun, const_cast<char *>("; ran mine\n")));
    }

    LLVMContext context;
    SMDiagnostic problem;
    std::unique_ptr<Module> module = parseIRFile(arguments[2], problem, context);
    if (!module)
        check(problem.getMessage().data());

    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager sccs;
    ModuleAnalysisManager modules;
    PassBuilder builder;
    builder.registerLoopAnalyses(loops);
    builder.registerFunctionAnalyses(functions);
    builder.registerCGSCCAnalyses(sccs);
    builder.registerModuleAnalyses(modules);
    builder.crossRegisterProxies(loops, functions, sccs, modules);

    ModulePassManager pipeline = buildPipeline(mode);
    if (mode == "edit" || mode == "upstream") {
        check(rustlowering_edit_pipeline(&pipeline, RUSTLOWERING_FOR_JIT));
    } else if (mode == "parse") {
        check(rustlowering_register_passbuilder_callbacks(&builder));
        cantFail(builder.parsePassPipeline(pipeline, "function(loop(rust-licm))"));
    } else if (mode == "mistake") {
        check(rustlowering_add_passes(&pipeline, RUSTLOWERING_MODULE_PASS_MANAGER, "function(loop(rust-licm<fast>))", RUSTLOWERING_FOR_JIT));
    }
    pipeline.run(*module, modules);
    outs() << *module;
    return verifyModule(*module, &errs());
}
