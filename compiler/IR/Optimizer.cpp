#include "IR/Optimizer.h"

#include "IR/Inlining.h"
#include "Support/DiagnosticTable.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace kernelc {

static std::unique_ptr<TargetMachine> createMachine(const Triple &For, StringRef Processor,
                                                    StringRef Features) {
  std::string Problem;
  const Target *Found = TargetRegistry::lookupTarget(For, Problem);
  if (!Found)
    reportFatalUsageError(Twine(diag::MissingBackEnd(For.str(), Problem)));
  TargetOptions Settings;
  Settings.AllowFPOpFusion = FPOpFusion::Strict;
  Settings.MCOptions.AsmVerbose = false;
  Settings.MCOptions.MCUseDwarfDirectory = MCTargetOptions::DisableDwarfDirectory;
  return std::unique_ptr<TargetMachine>(Found->createTargetMachine(
      For, Processor, Features, Settings, Reloc::PIC_, std::nullopt, CodeGenOptLevel::Aggressive));
}

std::unique_ptr<TargetMachine> createGpuMachine(const Architecture &Target) {
  return createMachine(Triple("nvptx64-nvidia-cuda"), Target.Name,
                       "+ptx" + std::to_string(Target.PtxVersion));
}

DataLayout dataLayoutFor(const TargetMachine &Machine) {
  SmallVector<StringRef> Rules;
  const DataLayout Native = Machine.createDataLayout();
  SplitString(Native.getStringRepresentation(), Rules, "-");
  erase(Rules, "i256:256");
  return DataLayout(join(Rules, "-"));
}

std::unique_ptr<TargetMachine> createCpuMachine(const Triple &Host) {
  return createMachine(Host, "x86-64", "");
}

/// LLVM takes these for single cheap instructions, and would hoist them above their guards. A square root
/// would then take its slow path for the negative inputs that the guard kept from it.
static void keepMathBehindGuards(Module &M) {
  static constexpr Intrinsic::ID Costly[] = {
      Intrinsic::sqrt, Intrinsic::sin, Intrinsic::cos,  Intrinsic::tan,   Intrinsic::tanh, Intrinsic::exp,
      Intrinsic::exp2, Intrinsic::log, Intrinsic::log2, Intrinsic::log10, Intrinsic::pow};
  for (Function &F : M)
    if (is_contained(Costly, F.getIntrinsicID()))
      F.removeFnAttr(Attribute::Speculatable);
}

namespace {

/// LLVM warns of each `#pragma unroll` that it could not obey, without a line and whatever -w says.
struct QuietAboutPragmas : DiagnosticHandler {
  std::unique_ptr<DiagnosticHandler> Usual;

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    return Info.getKind() == DK_OptimizationFailure || Usual->handleDiagnostics(Info);
  }
};

struct WeighCopiesPass : PassInfoMixin<WeighCopiesPass> {
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    weighCopies(F);
    return PreservedAnalyses::all();
  }
};

struct OneFunctionPass : PassInfoMixin<OneFunctionPass> {
  Function *Chosen;
  FunctionPassManager Passes;

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    Passes.run(*Chosen, Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager());
    return PreservedAnalyses::none();
  }
};

} // namespace

static void run(Module &M, TargetMachine &Machine, function_ref<ModulePassManager(PassBuilder &)> Build) {
  keepMathBehindGuards(M);
  PipelineTuningOptions Tuning;
  Tuning.LoopVectorization = Tuning.SLPVectorization = !Machine.getTargetTriple().isNVPTX();
  Tuning.CallGraphProfile = false;
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Cycles;
  ModuleAnalysisManager Modules;
  PassBuilder Builder(&Machine, Tuning);
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Cycles);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Cycles, Modules);
  auto Quiet = std::make_unique<QuietAboutPragmas>();
  std::unique_ptr<DiagnosticHandler> &Usual = Quiet->Usual = M.getContext().getDiagnosticHandler();
  M.getContext().setDiagnosticHandler(std::move(Quiet));
  Build(Builder).run(M, Modules);
  M.getContext().setDiagnosticHandler(std::exchange(Usual, nullptr));
}

void runPasses(Module &M, TargetMachine &Machine, StringRef Pipeline) {
  run(M, Machine, [&](PassBuilder &Builder) {
    ModulePassManager Passes;
    if (Error E = Builder.parsePassPipeline(Passes, Pipeline))
      reportFatalInternalError(std::move(E));
    return Passes;
  });
}

void runPasses(Function &F, TargetMachine &Machine, StringRef Pipeline) {
  run(*F.getParent(), Machine, [&](PassBuilder &Builder) {
    OneFunctionPass Only{{}, &F, FunctionPassManager()};
    if (Error E = Builder.parsePassPipeline(Only.Passes, Pipeline))
      reportFatalInternalError(std::move(E));
    ModulePassManager Passes;
    Passes.addPass(std::move(Only));
    return Passes;
  });
}

void runSimplification(Module &M, TargetMachine &Machine) {
  run(M, Machine, [](PassBuilder &Builder) {
    Builder.registerScalarOptimizerLateEPCallback(
        [](FunctionPassManager &Passes, OptimizationLevel) { Passes.addPass(WeighCopiesPass()); });
    return Builder.buildModuleSimplificationPipeline(OptimizationLevel::O3, ThinOrFullLTOPhase::None);
  });
}

void runOptimization(Module &M, TargetMachine &Machine) {
  run(M, Machine, [](PassBuilder &Builder) {
    ModulePassManager Passes;
    cantFail(Builder.parsePassPipeline(
        Passes, "function(simplifycfg,early-cse<memssa>,instcombine<no-verify-fixpoint>)"));
    Passes.addPass(Builder.buildModuleOptimizationPipeline(OptimizationLevel::O3, ThinOrFullLTOPhase::None));
    return Passes;
  });
}

} // namespace kernelc
