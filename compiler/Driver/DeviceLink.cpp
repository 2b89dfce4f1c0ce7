// A kernel that calls a function of another file gets no code when its own file is compiled. The device link
// reads the units out of all objects and archives, merges them into one, and runs the pipeline on those
// kernels. The result is one more object, which registers their module as any other object does.
#include "Driver/DeviceLink.h"

#include "Driver/ClangFiles.h"
#include "Driver/LinkInputs.h"
#include "Driver/Messages.h"
#include "Extract/SupportLibrary.h"
#include "Host/Registration.h"
#include "IR/IRHelpers.h"
#include "IR/StoredCode.h"
#include "Pipeline/Report.h"
#include "Support/DiagnosticTable.h"
#include "Support/Installation.h"
#include "Unit/Mangling.h"
#include "Unit/TypeQueries.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace kernelc {

static void mergeBuild(BuildFacts &Into, const BuildFacts &From) {
  Into.Architectures += (Into.Architectures.empty() ? "" : ",") + spellArchitectures(architecturesOf(From));
  Into.IncludesDefaultTarget |= From.Architectures.empty();
  Into.HasDebugInfo |= From.HasDebugInfo;
  Into.IsOptimized |= From.IsOptimized;
  Into.SanitizesAddresses |= From.SanitizesAddresses;
  Into.SanitizesThreads |= From.SanitizesThreads;
  Into.EmbedsCubin |= From.EmbedsCubin;
  Into.EmulatesGpu |= From.EmulatesGpu;
}

/// Objects come before archives' members, so the first strong definition is the host's too, if that is
/// settled.
static void yieldDuplicates(Module &Next, const Module &Merged) {
  for (GlobalValue &Symbol : Next.global_values())
    if (const GlobalValue *Earlier = Merged.getNamedValue(Symbol.getName());
        Earlier && Earlier->isStrongDefinitionForLinker() && Symbol.isStrongDefinitionForLinker() &&
        !Symbol.hasLocalLinkage())
      Symbol.setLinkage(GlobalValue::WeakAnyLinkage);
}

/// Which of several definitions the host takes from archives, or among weak ones, is up to its linker. A
/// variable can travel from whichever that is; a function cannot.
static void distrustContested(Module &Next, const LinkInputs &Inputs) {
  for (GlobalObject &Symbol : Next.global_objects()) {
    const auto Found = Inputs.Symbols.find(Symbol.getName());
    if (Symbol.isDeclaration() || !(Symbol.hasExternalLinkage() || Symbol.hasWeakAnyLinkage()) ||
        Found == Inputs.Symbols.end() || Found->second.IsSettled || Found->second.Objects.size() < 2)
      continue;
    if (auto *V = dyn_cast<GlobalVariable>(&Symbol); V && !isClassTable(V->getName())) {
      V->setInitializer(nullptr);
      V->setLinkage(GlobalValue::ExternalLinkage);
    } else if (auto *F = dyn_cast<Function>(&Symbol)) {
      IRBuilder<> B(&F->getEntryBlock(), F->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      if (DISubprogram *Scope = F->getSubprogram())
        B.SetCurrentDebugLocation(DILocation::get(F->getContext(), Scope->getLine(), 0, Scope));
      emitUnsupported(B, diag::RivalDefinitions(demangle(F->getName())));
    }
  }
}

static bool wantsLink(const LinkInputs::Entry &E, const LinkInputs &Inputs) {
  return E.Stored.Facts.WantsLink && !Inputs.Markers.contains(linkMarker(E.Stored.Facts));
}

static bool wantsLink(const LinkInputs &Inputs) {
  return any_of(Inputs.Units, [&](const LinkInputs::Entry &E) { return wantsLink(E, Inputs); });
}

/// Merges all units, with the kernels of those that want it; `Markers` gets the marker of each of those.
static Expected<Unit> mergeUnits(LinkInputs &Inputs, LLVMContext &Context,
                                 std::vector<std::string> &Markers) {
  Unit Merged{{}, std::make_unique<Module>("kernelc", Context)};
  Merged.IR->setTargetTriple(Triple(HostTriple));
  if (!wantsLink(Inputs))
    return Merged;

  auto InArchive = [](const LinkInputs::Entry &E) { return E.IsInArchive; };
  auto Objects = make_filter_range(Inputs.Units, std::not_fn(InArchive));
  auto Members = make_filter_range(Inputs.Units, InArchive);
  std::set<std::string> Seen;
  for (LinkInputs::Entry &Entry : concat<LinkInputs::Entry>(Objects, Members)) {
    UnitFacts &Facts = Entry.Stored.Facts;
    if (!Seen.insert(Facts.Id).second)
      continue;
    Expected<std::unique_ptr<Module>> Next = loadCode(Entry.Stored, Context);
    if (!Next)
      return createFileError(Facts.Source, Next.takeError());
    dropModuleFlags(**Next);
    distrustContested(**Next, Inputs);
    yieldDuplicates(**Next, *Merged.IR);
    // The linker would drop inline functions and vtables that nothing has named yet.
    for (GlobalValue &Symbol : (*Next)->global_values())
      if (Symbol.hasLinkOnceLinkage() || Symbol.hasInternalLinkage())
        Symbol.setLinkage(GlobalValue::WeakODRLinkage);
    if (Linker::linkModules(*Merged.IR, std::move(*Next)))
      return createStringError(diag::CannotLinkUnit(Facts.Source));
    const bool WithKernels = wantsLink(Entry, Inputs);
    if (WithKernels) {
      Markers.push_back(linkMarker(Facts));
      mergeBuild(Merged.Facts.Build, Facts.Build);
      Merged.Facts.Source += (Merged.Facts.Source.empty() ? "" : ", ") + Facts.Source;
    }
    mergeFacts(Merged.Facts, std::move(Facts), WithKernels);
  }
  return Merged;
}

static void print(const Message &M, StringRef Level) {
  errs() << M.Where.File << ":" << M.Where.Line << ":" << std::max(M.Where.Column, 1U) << ": " << Level
         << ": " << M.Text << "\n";
}

static void print(ArrayRef<Diagnostic> Problems, StringRef Level) {
  for (const Diagnostic &D : Problems) {
    print(D.Error, Level);
    for (const Message &Note : D.Notes)
      print(Note, "note");
  }
}

static Error writeObject(const Module &M, const BuildFacts &Build, StringRef OutputPath) {
  SmallString<128> Bitcode;
  if (std::error_code Problem = sys::fs::createTemporaryFile("kernelc", "bc", Bitcode))
    return createStringError(Problem, diag::NoTemporaryFile(Problem.message()));
  const FileRemover Remover(Bitcode);
  if (std::error_code Problem = sys::writeFileWithEncoding(Bitcode, writeBitcode(M)))
    return createFileError(Bitcode, Problem);
  const std::string Compiler = executablePath();
  SmallVector<StringRef> Command = {Compiler, "-c", "-fPIC",   "-w", Build.IsOptimized ? "-O2" : "-O0",
                                    Bitcode,  "-o", OutputPath};
  if (Build.SanitizesAddresses || Build.SanitizesThreads)
    Command.push_back(Build.SanitizesAddresses ? "-fsanitize=address" : "-fsanitize=thread");
  if (sys::ExecuteAndWait(Command.front(), Command) != 0)
    return createStringError(diag::CannotWriteLinkObject(OutputPath));
  return Error::success();
}

static Expected<LinkResult> link(ArrayRef<std::string> Paths, StringRef OutputPath, const Options &Opts,
                                 bool AlwaysWrites) {
  Expected<LinkInputs> Inputs = readLinkInputs(Paths, /*WantsSymbols=*/false);
  if (Inputs && wantsLink(*Inputs))
    Inputs = readLinkInputs(Paths, /*WantsSymbols=*/true);
  if (!Inputs)
    return Inputs.takeError();
  LLVMContext Context;
  std::vector<std::string> Markers;
  Expected<Unit> Merged = mergeUnits(*Inputs, Context, Markers);
  if (!Merged)
    return Merged.takeError();
  if (Markers.empty() && !AlwaysWrites)
    return LinkResult::NothingToDo;

  BuildFacts &Wanted = Merged->Facts.Build;
  // The link's own options add to those of the objects. Naming no architecture does not ask for the default.
  if (!Opts.Architectures.empty())
    mergeBuild(Wanted, {.Architectures = spellArchitectures(Opts.Architectures)});
  Wanted.EmbedsCubin |= Opts.Cubin;
  Wanted.EmulatesGpu |= Opts.EmulateGpu;
  const BuildFacts Build = Wanted;
  std::unique_ptr<Module> Object = std::move(Merged->IR);
  if (!Markers.empty()) {
    const Triple Host = Object->getTargetTriple();
    Expected<DeviceProgram> Program =
        startKernels({std::move(Merged->Facts), std::move(Object)}, LinkPlan::Never, Opts.Passes);
    if (!Program)
      return Program.takeError();
    if (Error E = finishGpuCode(*Program))
      return E;
    append_range(Program->Errors, Program->Undefined);
    print(Program->Warnings, "warning");
    print(Program->Errors, "error");
    if (!Program->Errors.empty())
      return LinkResult::Failed;
    if (Opts.Report)
      printReport(*Program, outs());
    Program->Module.is_linked = true;
    Object = buildRegistration(*Program, Host, Context);
    embedModule(*Object, Program->Module);
    addHostSymbols(*Object, {});
  }
  for (const std::string &Marker : Markers) {
    Constant *Zero = ConstantInt::get(Type::getInt8Ty(Context), 0);
    (new GlobalVariable(*Object, Zero->getType(), true, GlobalValue::WeakAnyLinkage, Zero, Marker))
        ->setVisibility(GlobalValue::HiddenVisibility);
  }
  if (Error E = writeObject(*Object, Build, OutputPath))
    return E;
  return LinkResult::Written;
}

LinkResult runDeviceLink(ArrayRef<std::string> Inputs, StringRef OutputPath, const Options &Opts,
                         bool AlwaysWrites) {
  Expected<LinkResult> Result = link(Inputs, OutputPath, Opts, AlwaysWrites);
  if (Result)
    return *Result;
  fail(Result.takeError());
  return LinkResult::Failed;
}

} // namespace kernelc
