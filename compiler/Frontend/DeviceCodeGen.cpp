#include "Frontend/DeviceCodeGen.h"

#include "Frontend/CudaArithmetic.h"
#include "Frontend/CudaVariables.h"
#include "Frontend/ParseLog.h"
#include "Frontend/PathMap.h"
#include "IR/IRHelpers.h"

#include "clang/Frontend/CompilerInstance.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"

using namespace clang;

namespace kernelc {

static CodeGenOptions makeDeviceOptions(const CompilerInstance &CI) {
  const CodeGenOptions &Host = CI.getCodeGenOpts();
  CodeGenOptions Device;
  Device.OptimizationLevel = 3;
  Device.setInlining(CodeGenOptions::NormalInlining);
  Device.StructPathTBAA = true;
  Device.UnrollLoops = true;
  Device.EnableNoundefAttrs = false; // Shuffles and copies move padding bytes.
  // Under nvcc a cast saturates, and a function that lacks its `return` returns all the same.
  Device.StrictFloatCastOverflow = Device.StrictReturn = !usesCudaSpellings(CI.getASTContext());
  Device.MainFileName = Host.MainFileName;
  Device.DebugCompilationDir = Host.DebugCompilationDir;
  Device.RelocationModel = llvm::Reloc::PIC_;
  // These make each virtual call name its class, which is how unused virtual functions are told apart.
  Device.WholeProgramVTables = true;
  Device.LTOUnit = true;
  // Diagnostics need positions even when the user wants no debug information.
  const bool WantsDebugInfo = Host.getDebugInfo() > llvm::codegenoptions::LocTrackingOnly;
  Device.setDebugInfo(WantsDebugInfo ? Host.getDebugInfo() : llvm::codegenoptions::LocTrackingOnly);
  Device.DebugColumnInfo = true;
  Device.DebugPrefixMap = PathMap(CI).prefixes();
  if (WantsDebugInfo) {
    Device.DwarfVersion = Host.DwarfVersion;
    Device.setDebuggerTuning(Host.getDebuggerTuning());
  }
  return Device;
}

DeviceCodeGen::DeviceCodeGen(CompilerInstance &CI, const Options &Opts, ParseLog &Log,
                             llvm::LLVMContext &Context)
    : CI(CI), Log(Log), HostLanguage(CI.getLangOpts()), CodeGen(makeDeviceOptions(CI)),
      IgnoredWarnings(CI.getDiagnostics().getIgnoreAllWarnings()) {
  LangOptions &Language = CI.getLangOpts();
  Language.Sanitize.clear();
  Language.setStackProtector(LangOptions::SSPOff);
  Language.setTrivialAutoVarInit(LangOptions::TrivialAutoVarInitKind::Uninitialized);
  Language.setFloat16ExcessPrecision(LangOptions::FPP_None);
  Language.ConvergentFunctions = true;
  Language.MathErrno = false;
  // OpenMP's directives become calls of its runtime, as for the host, and `serializeOpenMp` replaces those.
  Language.OpenMPIRBuilder = false;
  Language.OpenMPOffloadMandatory = false;
  Language.OMPTargetTriples.clear();
  if (!Opts.ContractionIsExplicit)
    Language.setDefaultFPContractMode(LangOptions::FPM_Fast);
  CI.getDiagnostics().setIgnoreAllWarnings(true); // The host's generator gives them.

  Generator = CreateLLVMCodeGen(CI.getDiagnostics(), CodeGen.MainFileName, CI.getVirtualFileSystemPtr(),
                                CI.getHeaderSearchOpts(), CI.getPreprocessorOpts(), CodeGen, Context);
  Generator->Initialize(CI.getASTContext());
  Log.replayInto(Generator.get());
}

DeviceCodeGen::~DeviceCodeGen() {
  Log.replayInto(nullptr);
  CI.getLangOpts() = HostLanguage;
  CI.getDiagnostics().setIgnoreAllWarnings(IgnoredWarnings);
}

/// In CUDA's device code, `clock()` counts cycles.
static void makeClockCountCycles(llvm::Module &M) {
  llvm::Function *Clock = M.getFunction("clock");
  if (!Clock || !Clock->isDeclaration())
    return;
  llvm::Function *Counter = llvm::Intrinsic::getOrInsertDeclaration(&M, llvm::Intrinsic::readcyclecounter);
  if (Clock->getFunctionType() == Counter->getFunctionType())
    Clock->replaceUsesWithIf(Counter, [](const llvm::Use &Named) {
      const auto *Call = dyn_cast<llvm::CallInst>(Named.getUser());
      return Call && Call->isCallee(&Named);
    });
}

llvm::Module *DeviceCodeGen::finish() {
  Generator->HandleTranslationUnit(CI.getASTContext());
  llvm::Module *M = Generator->GetModule();
  const bool IsCuda = usesCudaSpellings(CI.getASTContext());
  if (M && IsCuda) {
    makeClockCountCycles(*M);
    defineArithmeticAsCuda(*M);
  }
  // Type-based alias information was generated regardless, since it is what marks loads of vtable pointers.
  // Code for nvcc freely reads memory as another type, such as floats as a `float4`.
  if (M && (CI.getCodeGenOpts().RelaxedAliasing || IsCuda))
    for (llvm::Function &F : *M)
      for (llvm::Instruction &I : instructions(F))
        if (!loadsVTablePointer(I)) {
          I.setMetadata(llvm::LLVMContext::MD_tbaa, nullptr);
          I.setMetadata(llvm::LLVMContext::MD_tbaa_struct, nullptr);
        }
  return M;
}

} // namespace kernelc
