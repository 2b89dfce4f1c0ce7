// Runs passes and analyses of the device pipeline on a .ll file. Facts.h says how such a file marks its
// kernels.
#include "Facts.h"
#include "Pipeline/Passes.h"
#include "Printers.h"
#include "Support/Targets.h"

#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace kernelc;

static cl::OptionCategory Ours("kernelc-opt");
static cl::opt<std::string> Input(cl::Positional, cl::desc("FILE.ll"), cl::init("-"), cl::cat(Ours));
static cl::list<std::string> Names("passes", cl::desc("The passes to run, in this order"), cl::CommaSeparated,
                                   cl::cat(Ours));
static cl::opt<std::string> For("target", cl::desc("cpu, emulated or a GPU architecture"), cl::init("sm_75"),
                                cl::cat(Ours));
static cl::opt<bool> Lists("list", cl::desc("List the passes, and whether each is optional"), cl::cat(Ours));
static cl::opt<bool> HasDebugInfo("g", cl::desc("As in a build with -g and without -O"), cl::cat(Ours));
static cl::opt<Printed> What(
    "print", cl::desc("What to write in the end"), cl::cat(Ours),
    cl::values(clEnumValN(Printed::Ir, "ir", "The code (the default)"),
               clEnumValN(Printed::Ptx, "ptx", "What the pass 'ptx' made"),
               clEnumValN(Printed::Accesses, "accesses", "What the pass 'accesses' found"),
               clEnumValN(Printed::Entries, "entries", "Each kernel's traits and entries"),
               clEnumValN(Printed::Variance, "variance", "What differs between neighbouring threads"),
               clEnumValN(Printed::CountedLoops, "counted-loops", "The loops that are worth unrolling")));

static const ExitOnError Check("kernelc-opt: error: ");

static Code readCode(LLVMContext &Context, const Triple &Host) {
  SMDiagnostic Problem;
  Code K;
  K.IR = parseIRFile(Input, Problem, Context);
  if (!K.IR)
    Check(createStringError(Input + ":" + Twine(Problem.getLineNo()) + ": " + Problem.getMessage()));
  K.Target = For == "cpu"        ? format::target_kind::cpu
             : For == "emulated" ? format::target_kind::emulated_gpu
                                 : format::target_kind::gpu;
  K.Gpu = Check(parseArchitectures(K.Target == format::target_kind::gpu ? StringRef(For)
                                                                        : StringRef(DefaultArchitecture)))
              .front();
  if (K.IR->getTargetTriple().isX86())
    K.aimAtHost(Host);
  else
    K.aimAtGpu();
  return K;
}

int main(int Argc, char **Argv) {
  const InitLLVM Started(Argc, Argv);
  kernelc::initializeTargets();
  cl::HideUnrelatedOptions(Ours);
  cl::ParseCommandLineOptions(Argc, Argv);
  if (Lists) {
    for (const kernelc::Pass &P : allPasses())
      outs() << P.Name << (P.Role == P.Optional ? " optional\n" : " needed\n");
    return 0;
  }

  LLVMContext Context;
  Compilation C{{}, LinkPlan::Never, Triple("x86_64-pc-linux-gnu")};
  C.Facts.Build.HasDebugInfo = HasDebugInfo;
  Code K = readCode(Context, C.Host);
  Check(readFacts(C, K));
  for (const std::string &Name : Names) {
    Check(findPass(Name)).Run(C, K);
    if (!C.Failure.empty())
      Check(createStringError(C.Failure));
    for (const Diagnostic &Found : concat<const Diagnostic>(C.Problems.Errors, C.Problems.Undefined))
      Check(createStringError(Found.Error.Text));
    if (verifyModule(*K.IR, &errs()))
      Check(createStringError("the code is invalid after '" + Name + "'"));
  }
  print(What, C, K, outs());
}
