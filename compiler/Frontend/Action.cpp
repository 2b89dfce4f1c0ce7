// Wraps Clang's code-generating action. Ours runs when the file has been parsed, just before the host's code
// generator finishes; what it adds to the host's IR is applied when the optimiser starts. The code for GPUs
// is made beside that optimiser, and embedded when it ends.
#include "Frontend/Action.h"

#include "Frontend/Attributes.h"
#include "Frontend/CudaPragmas.h"
#include "Frontend/CudaVariables.h"
#include "Frontend/Diagnostics.h"
#include "Frontend/GccNames.h"
#include "Frontend/IteratorBounds.h"
#include "Frontend/ParseLog.h"
#include "Frontend/PathMap.h"
#include "Frontend/UnitBuilder.h"
#include "Host/Registration.h"
#include "IR/StoredCode.h"
#include "Pipeline/Pipeline.h"
#include "Pipeline/Report.h"
#include "Support/DiagnosticTable.h"
#include "Unit/TraitPrinter.h"
#include "Unit/TypeQueries.h"

#include "clang/AST/GlobalDecl.h"
#include "clang/CodeGen/CodeGenAction.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/FrontendTool/Utils.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"

using namespace clang;

namespace kernelc {
namespace {

using HostStep = std::function<void(llvm::Module &)>;

/// What is left to do to the host's code, before and after it is optimised.
struct HostSteps {
  HostAdditions Additions;
  HostStep First = [this](llvm::Module &M) { addToHost(Additions, M); };
  HostStep Last;
};

/// Does its step at most once: some pipelines optimise twice.
struct HostStepPass : llvm::PassInfoMixin<HostStepPass> {
  explicit HostStepPass(HostStep &Step) : Step(&Step) {}
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &) const {
    if (*Step)
      std::exchange(*Step, nullptr)(M);
    return llvm::PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
  HostStep *Step;
};

class DeviceConsumer final : public ParseLog {
public:
  DeviceConsumer(CompilerInstance &CI, const Options &Opts, CodeGenAction &Host, HostSteps &Steps)
      : CI(CI), Opts(Opts), Host(Host), Additions(Steps.Additions), LastStep(Steps.Last) {}

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    if (CI.hasSema() && !CI.getDiagnostics().hasErrorOccurred())
      for (Decl *Parsed : Group)
        passIteratorBounds(CI.getSema(), *Parsed, Opts.Check);
    if (CI.hasSema())
      UndefinedSeen = excuseExternShared(CI.getSema(), UndefinedSeen);
    return ParseLog::HandleTopLevelDecl(Group);
  }

  void HandleTranslationUnit(ASTContext &) override {
    if (CI.getDiagnostics().hasErrorOccurred())
      return;
    llvm::LLVMContext Context;
    Context.setDiscardValueNames(Opts.Emit != Output::Llvm);
    std::optional<Unit> U = buildUnit(CI, Opts, *this, *Host.getCodeGenerator(), Context, Additions);
    if (!U)
      return;
    for (const FunctionDecl *Function : Exported)
      if (Function->isExternallyVisible())
        Additions.OtherNames[Host.getCodeGenerator()->GetMangledName(Function).str()] = gccNamesOf(*Function);
    if (Opts.Emit == Output::Traits)
      return write([&](raw_ostream &Out) { printTraits(U->Facts, Out); });
    dropPlainFields(U->Facts.Tables);
    compile(std::move(*U), Context);
  }

private:
  void compile(Unit U, llvm::LLVMContext &Context) {
    const bool IsAlone = Opts.Link == LinkPlan::Never || Opts.Emit != Output::Object;
    UnitFacts Facts = U.Facts;
    const std::string Bitcode = IsAlone ? "" : storeCode(*U.IR, Facts.Id);
    const llvm::Triple Triple = U.IR->getTargetTriple();
    const Location Start = Facts.Kernels.empty() ? Location{Facts.Source, 1, 1} : Facts.Kernels.front().Where;
    if (!Facts.Kernels.empty() && Triple.getArch() != llvm::Triple::x86_64)
      return report({{Start, diag::UnsupportedHost(Triple.str())}, {}});

    llvm::Expected<DeviceProgram> Program =
        startKernels(std::move(U), IsAlone ? LinkPlan::Never : Opts.Link, Opts.Passes);
    if (!Program)
      return report({{Start, toString(Program.takeError())}, {}});
    for (const Diagnostic &Warning : Program->Warnings)
      if (wantsHostWarning(CI.getDiagnostics(), locate(Warning.Error.Where)))
        report(Warning, DiagnosticsEngine::Warning);
    llvm::erase_if(Facts.Kernels,
                   [&](const KernelFacts &Kernel) { return Program->LeftOut.contains(Kernel.Body); });
    if (IsAlone)
      llvm::append_range(Program->Errors, Program->Undefined);
    for (const Diagnostic &Error : Program->Errors)
      report(Error);
    const bool IsShown = Opts.Report || Opts.Emit != Output::Object;
    if (!Program->Errors.empty() || (IsShown && !waitForGpuCode(*Program, Start)))
      return;
    if (Facts.Kernels.empty() && (Opts.Emit == Output::Ptx || Opts.Emit == Output::Llvm))
      CI.getDiagnostics().Report(CI.getDiagnostics().getCustomDiagID(DiagnosticsEngine::Warning, "%0"))
          << diag::EmptyOutput();
    if (Opts.Report)
      printReport(*Program, Opts.Emit == Output::Object ? llvm::outs() : llvm::errs());
    if (Opts.Emit != Output::Object)
      return write([&](raw_ostream &Out) { print(*Program, Out); });

    Facts.WantsLink = Program->IsIncomplete || Program->IsOpen;
    if (!IsAlone)
      Additions.Unit = writeUnit(Facts, Bitcode);
    if (Program->IsIncomplete)
      Additions.LinkMarker = linkMarker(Facts);
    // What a `std::function` holds reaches kernels through the device link, and so needs no runtime here.
    const bool NamesTypes = llvm::any_of(Facts.Tables.Anchors, [&](const format::anchor &Anchor) {
      return !StringRef(Facts.Tables.Identities[Anchor.type]).starts_with(ErasedPrefix);
    });
    if (Program->Module.kernels.empty() && !NamesTypes)
      return;
    Additions.Registration = writeBitcode(*buildRegistration(*Program, Triple, Context));
    LastStep = [this, Start, IsShown,
                Started = std::make_shared<DeviceProgram>(std::move(*Program))](llvm::Module &M) {
      if (IsShown || waitForGpuCode(*Started, Start))
        embedModule(M, Started->Module);
    };
  }

  /// False if there is none, after saying why.
  bool waitForGpuCode(DeviceProgram &Program, const Location &Start) {
    if (llvm::Error Failure = finishGpuCode(Program))
      Program.Errors.push_back({{Start, toString(std::move(Failure))}, {}});
    for (const Diagnostic &Error : Program.Errors)
      report(Error);
    return Program.Errors.empty();
  }

  void print(const DeviceProgram &Program, raw_ostream &Out) const {
    if (Opts.Emit == Output::Llvm && Program.Gpu)
      Out << *Program.Gpu;
    if (Opts.Emit == Output::Ptx)
      for (const format::target &Target : Program.Module.targets)
        Out << Target.ptx;
  }

  void write(llvm::function_ref<void(raw_ostream &)> Print) {
    if (std::unique_ptr<llvm::raw_pwrite_stream> Out = CI.createDefaultOutputFile(/*Binary=*/false))
      Print(*Out);
  }

  SourceLocation locate(const Location &Where) const {
    const OptionalFileEntryRef File = PathMap(CI).findFile(Where.File);
    return File && Where.Line
               ? CI.getSourceManager().translateFileLineCol(*File, Where.Line, std::max(Where.Column, 1U))
               : SourceLocation();
  }

  void report(const Message &M, DiagnosticsEngine::Level Level) {
    const SourceLocation At = locate(M.Where);
    // A `#line` directive can name a file that does not exist.
    const std::string Prefix = At.isValid() ? "" : M.Where.File + ":" + std::to_string(M.Where.Line) + ": ";
    DiagnosticsEngine &Engine = CI.getDiagnostics();
    Engine.Report(At, Engine.getCustomDiagID(Level, "%0")) << Prefix + M.Text;
  }

  void report(const Diagnostic &D, DiagnosticsEngine::Level Level = DiagnosticsEngine::Error) {
    report(D.Error, Level);
    for (const Message &Note : D.Notes)
      report(Note, DiagnosticsEngine::Note);
  }

  CompilerInstance &CI;
  const Options &Opts;
  CodeGenAction &Host;
  HostAdditions &Additions;
  HostStep &LastStep;
  std::size_t UndefinedSeen = 0;
};

class DeviceAction final : public WrapperFrontendAction {
public:
  DeviceAction(std::unique_ptr<FrontendAction> Host, const Options &Opts)
      : WrapperFrontendAction(std::move(Host)), Opts(Opts) {}

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &CI, StringRef File) override {
    CI.getCodeGenOpts().PassBuilderCallbacks.emplace_back([this](llvm::PassBuilder &Builder) {
      Builder.registerPipelineStartEPCallback(
          [this](llvm::ModulePassManager &Passes, llvm::OptimizationLevel) {
            Passes.addPass(HostStepPass(Steps.First));
          });
      Builder.registerOptimizerLastEPCallback(
          [this](llvm::ModulePassManager &Passes, llvm::OptimizationLevel, llvm::ThinOrFullLTOPhase) {
            Passes.addPass(HostStepPass(Steps.Last));
          });
    });
    std::vector<std::unique_ptr<ASTConsumer>> Consumers;
    Consumers.push_back(
        std::make_unique<DeviceConsumer>(CI, Opts, static_cast<CodeGenAction &>(*WrappedAction), Steps));
    Consumers.push_back(WrapperFrontendAction::CreateASTConsumer(CI, File));
    return Consumers.back() ? std::make_unique<MultiplexConsumer>(std::move(Consumers)) : nullptr;
  }

  const Options &Opts;
  HostSteps Steps;
};

bool compilesCxx(const CompilerInstance &CI) {
  const FrontendOptions &Frontend = CI.getFrontendOpts();
  return llvm::is_contained({frontend::EmitObj, frontend::EmitAssembly, frontend::EmitBC, frontend::EmitLLVM},
                            Frontend.ProgramAction) &&
         Frontend.Inputs.size() == 1 &&
         Frontend.Inputs.front().getKind().getLanguage() != Language::LLVM_IR &&
         (CI.getLangOpts().CPlusPlus && !CI.getLangOpts().CUDA && !CI.getLangOpts().OpenMPIsTargetDevice);
}

} // namespace

bool runFrontend(CompilerInstance &CI, const Options &Opts) {
  registerAttributes();
  registerCudaPragmas();
  if (!compilesCxx(CI))
    return ExecuteCompilerInvocation(&CI);

  CI.LoadRequestedPlugins();
  SmallVector<const char *> LlvmArguments = {"kernelc"};
  for (const std::string &Argument : CI.getFrontendOpts().LLVMArgs)
    LlvmArguments.push_back(Argument.c_str());
  if (LlvmArguments.size() > 1)
    llvm::cl::ParseCommandLineOptions(static_cast<int>(LlvmArguments.size()), LlvmArguments.data());

  // -save-temps turns the optimiser off for this job, and with it the step that embeds the kernels.
  CI.getCodeGenOpts().DisableLLVMPasses = false;
  std::unique_ptr<FrontendAction> Host = CreateFrontendAction(CI);
  if (Opts.Emit != Output::Object) {
    Host = std::make_unique<EmitLLVMOnlyAction>();
    CI.getCodeGenOpts().DisableLLVMPasses = true;
  }
  DeviceAction Action(std::move(Host), Opts);
  return CI.ExecuteAction(Action);
}

} // namespace kernelc
