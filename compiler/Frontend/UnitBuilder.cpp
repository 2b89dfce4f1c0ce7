// Three steps: generate the traits, which may instantiate templates; generate device IR; then tie each symbol
// of that IR to its declaration, and through that to the host's symbol.
#include "Frontend/UnitBuilder.h"

#include "Analysis/NamedMembers.h"
#include "Frontend/Algorithms.h"
#include "Frontend/Attributes.h"
#include "Frontend/BoundsChecks.h"
#include "Frontend/CudaVariables.h"
#include "Frontend/DeviceCodeGen.h"
#include "Frontend/Diagnostics.h"
#include "Frontend/FunctionMarks.h"
#include "Frontend/Instantiator.h"
#include "Frontend/KernelSignature.h"
#include "Frontend/ParseLog.h"
#include "Frontend/PathMap.h"
#include "Frontend/ThreadLocalInitializers.h"
#include "Frontend/TypeDescriber.h"
#include "IR/IRHelpers.h"
#include "IR/InlinePtx.h"
#include "Portable/Legality.h"
#include "Portable/OpenMp.h"
#include "Support/Assert.h"
#include "Support/DiagnosticTable.h"
#include "Unit/Mangling.h"

#include "format/marks.hpp"
#include "kernelc/detail/abi.hpp"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/xxhash.h"

using namespace clang;

namespace kernelc {
namespace {

/// The templates in `kernelc::detail` whose instances get `LoopAttribute`.
constexpr llvm::StringLiteral LoopKernels[] = {"parallel_for_index", "parallel_for_point",
                                               "reduce_in_threads"};

/// Clang declares nothing for the resolvers that it writes itself.
void markVersionResolvers(CodeGenerator &Generator) {
  for (llvm::GlobalIFunc &Chosen : Generator.GetModule()->ifuncs())
    if (llvm::Function *Resolver = Chosen.getResolverFunction()) {
      const auto *Source =
          dyn_cast_or_null<FunctionDecl>(Generator.GetDeclForMangledName(Resolver->getName()));
      if (!Source || Source->isMultiVersion())
        Resolver->addFnAttr(VersionResolverAttribute);
    }
}

/// Annotations and OpenMP's calls come with the path of their file, which no prefix map reaches.
void dropUnmappedPaths(llvm::Module &M) {
  for (bool HasErased = true; std::exchange(HasErased, false);)
    for (llvm::GlobalVariable &V : llvm::make_early_inc_range(M.globals())) {
      if (V.getSection() == "llvm.metadata")
        V.replaceAllUsesWith(llvm::Constant::getNullValue(V.getType()));
      V.removeDeadConstantUsers();
      if (V.hasPrivateLinkage() && V.use_empty()) {
        V.eraseFromParent();
        HasErased = true;
      }
    }
}

/// Each generator numbers lambdas in its own order, and offers no way to name a vtable. But the class is
/// mangled there as it is in the first parameter of a function.
std::string vtableOf(const CXXRecordDecl &Class, CodeGenerator &Generator) {
  ASTContext &Ctx = Class.getASTContext();
  const QualType Pointer = Ctx.getPointerType(Ctx.getCanonicalTagType(&Class));
  const QualType Type = Ctx.getFunctionType(Ctx.VoidTy, Pointer, {});
  FunctionDecl *Probe = FunctionDecl::Create(Ctx, Ctx.getTranslationUnitDecl(), {}, {},
                                             &Ctx.Idents.get("probe"), Type, nullptr, SC_None);
  Probe->setParams(ParmVarDecl::Create(Ctx, Probe, {}, {}, nullptr, Pointer, nullptr, SC_None, nullptr));
  return ("_ZTV" + Generator.GetMangledName(Probe).split("5probeP").second).str();
}

/// For a function without a declaration. One that is mangled is a thunk, which another file defines.
bool isImplicit(const llvm::Function &F) {
  return F.isDeclaration() && !F.isIntrinsic() && kindOfSymbol(F.getName()) == SymbolKind::Plain;
}

bool leadsToShared(llvm::GlobalVariable &V) {
  return llvm::any_of(findPointees(V), [](const llvm::GlobalVariable *Pointee) {
    return Pointee->hasAttribute(SharedAttribute);
  });
}

/// One file may be compiled twice into a program, with other headers, macros or instruction sets. The device
/// link takes two units of one identity for copies, so this covers all that the preprocessor was given.
std::string identifyUnit(const CompilerInstance &CI, StringRef Source) {
  std::string Inputs = Source.str();
  const SourceManager &Files = CI.getSourceManager();
  for (unsigned Index = 0; Index < Files.local_sloc_entry_size(); ++Index)
    if (const SrcMgr::SLocEntry &Entry = Files.getLocalSLocEntry(Index);
        Entry.isFile() && Entry.getFile().getContentCache().OrigEntry)
      Inputs += '\0' + llvm::utohexstr(llvm::xxh3_64bits(
                           Entry.getFile().getContentCache().getBufferDataIfLoaded().value_or("")));
  // With a precompiled header, the predefined text lacks the macros that the header has too.
  for (const auto &[Macro, IsUndefine] : CI.getPreprocessorOpts().Macros)
    Inputs += '\0' + Macro;
  // Its other lines hold paths, which must not change the object.
  for (const StringRef Line : llvm::split(CI.getPreprocessor().getPredefines(), '\n'))
    if (Line.starts_with("#define") || Line.starts_with("#undef"))
      Inputs += '\0' + Line.str();
  return llvm::utohexstr(llvm::xxh3_64bits(Inputs), /*LowerCase=*/true, 16);
}

class UnitBuilder {
public:
  UnitBuilder(CompilerInstance &CI, const Options &Opts, ParseLog &Log, CodeGenerator &Host,
              HostAdditions &Additions)
      : CI(CI), Ctx(CI.getASTContext()), Opts(Opts), Log(Log), Host(Host), Additions(Additions), Paths(CI),
        Sema(CI.getSema()), Describer(
                                Ctx, Sema, [this](const FunctionDecl &F) { return exportFunction(F); },
                                Facts.Tables, !Opts.IsUntrackedProgram) {}

  std::optional<Unit> build(llvm::LLVMContext &Context) {
    // The name of a lambda or of an unnamed class holds its file's path.
    const PrintingPolicy HostPolicy = Ctx.getPrintingPolicy();
    PrintingPolicy Mapped = HostPolicy;
    Mapped.Callbacks = &Paths;
    Ctx.setPrintingPolicy(Mapped);
    const llvm::scope_exit RestorePolicy([&] { Ctx.setPrintingPolicy(HostPolicy); });

    describeBuild();
    generateTraits();
    if (CI.getDiagnostics().hasErrorOccurred())
      return std::nullopt;

    std::unique_ptr<llvm::Module> IR;
    {
      DeviceCodeGen Device(CI, Opts, Log, Context);
      if (!generateCode(Device))
        return std::nullopt;
      for (llvm::GlobalObject &Symbol : Device.generator().GetModule()->global_objects())
        if (const Decl *Source = Device.generator().GetDeclForMangledName(Symbol.getName()))
          Sources.emplace_back(&Symbol, Source);
        else if (auto *F = dyn_cast<llvm::Function>(&Symbol); F && isImplicit(*F))
          F->addFnAttr(ImplicitAttribute);
      tieVTables(Device.generator());
      markVersionResolvers(Device.generator());
      IR = Device.generator().ReleaseModule();
    }
    for (auto [Symbol, Source] : Sources) {
      if (const auto *Function = dyn_cast<FunctionDecl>(Source); Function && isa<llvm::Function>(Symbol))
        tie(*cast<llvm::Function>(Symbol), *Function);
      else if (const auto *Variable = dyn_cast<VarDecl>(Source);
               Variable && isa<llvm::GlobalVariable>(Symbol))
        tie(*cast<llvm::GlobalVariable>(Symbol), *Variable);
    }
    refuseStaticPointersToShared();
    separateThreadLocalInitializers(*IR);
    makeNamesUnique(*IR);
    if (CI.getLangOpts().OpenMP)
      serializeOpenMp(*IR);
    dropUnmappedPaths(*IR);

    Sema.flush();
    if (CI.getDiagnostics().hasErrorOccurred())
      return std::nullopt;
    KERNELC_ASSERT(Facts.Tables.Types.size() == Facts.Tables.Identities.size());
    return Unit{std::move(Facts), std::move(IR)};
  }

private:
  bool isSystem(const Decl &D) const { return Ctx.getSourceManager().isInSystemHeader(D.getLocation()); }

  std::string uniqueName(StringRef Symbol, bool IsInternal) const {
    return IsInternal ? (Symbol + "." + Facts.Id).str() : Symbol.str();
  }
  std::string uniqueName(const llvm::GlobalValue &Symbol) const {
    return uniqueName(Symbol.getName(), Symbol.hasInternalLinkage());
  }

  format::symbol_key exportSymbol(StringRef UniqueName, StringRef HostSymbol) {
    const format::symbol_key Key = symbolKey(UniqueName);
    Additions.Symbols[Key] = HostSymbol;
    return Key;
  }

  /// The two generators may give one name to different lambdas' functions. So a function that device code
  /// also names needs a `Prefix` to keep the two keys apart.
  format::symbol_key exportFunction(const FunctionDecl &Function, StringRef Prefix = "") {
    Host.GetAddrOfGlobal(&Function, /*isForDefinition=*/false);
    const StringRef Symbol = Host.GetMangledName(&Function);
    return exportSymbol(Prefix.str() + uniqueName(Symbol, !Function.isExternallyVisible()), Symbol);
  }

  void describeBuild() {
    Facts.Source = Paths.remapPath(CI.getFrontendOpts().Inputs.front().getFile());
    Facts.Id = identifyUnit(CI, Facts.Source);
    Facts.Build = {.Architectures = spellArchitectures(Opts.Architectures),
                   .HasDebugInfo = CI.getCodeGenOpts().getDebugInfo() > llvm::codegenoptions::LocTrackingOnly,
                   .IsOptimized = CI.getCodeGenOpts().OptimizationLevel > 0,
                   .SanitizesAddresses = CI.getLangOpts().Sanitize.has(SanitizerKind::Address),
                   .SanitizesThreads = CI.getLangOpts().Sanitize.has(SanitizerKind::Thread),
                   .EmbedsCubin = Opts.Cubin,
                   .EmulatesGpu = Opts.EmulateGpu};
  }

  void leaveToHost(SourceLocation Call, StringRef Problem) {
    if (HostCalls.insert(Call).second)
      reportHostCall(CI.getDiagnostics(), Call, Problem);
  }

  void addAlgorithms() {
    if (std::exchange(AlgorithmCount, Log.Algorithms.size()) == Log.Algorithms.size())
      return;
    Algorithms = findAlgorithmUses(Log.Algorithms);
    for (const SourceLocation Call : Algorithms.Stepping)
      leaveToHost(Call, diag::NotRandomAccess());
  }

  void addKernel(const FunctionDecl &Kernel) {
    const auto Found = Algorithms.ByKernel.find(Kernel.getCanonicalDecl());
    const AlgorithmCalls *Calls = Found != Algorithms.ByKernel.end() ? &Found->second : nullptr;
    std::string Refusal;
    std::optional<KernelFacts> Described = describeKernel(Kernel, Describer, Facts.Tables, Calls, Refusal);
    if (!Refusal.empty()) {
      for (const SourceLocation Call : Calls->Places)
        leaveToHost(Call, Refusal);
      Additions.Kernels.push_back({Host.GetMangledName(&Kernel).str(), *Calls->Names.begin()});
    }
    if (!Described)
      return;
    Described->Where.File = Paths.remapPath(Described->Where.File);
    for (Location &Call : Described->Calls)
      Call.File = Paths.remapPath(Call.File);
    Described->Key = exportFunction(Kernel);
    if (isDeclaredGlobal(Kernel))
      Additions.Symbols[format::cuda_kernel_mark(Described->Key)] = Host.GetMangledName(&Kernel);
    Described->Signature = Describer.identity(Kernel.getType());
    Described->Body = "kernelc.body." + std::to_string(Kernels.size()) + "." + Facts.Id;
    Additions.Kernels.push_back({Host.GetMangledName(&Kernel).str(), Described->Name});
    Facts.Kernels.push_back(std::move(*Described));
    Kernels.push_back(&Kernel);
    // A file that g++ compiles can make a resident of such a type, but cannot generate its traits.
    for (const ParmVarDecl *Parameter : Kernel.parameters())
      if (QualType Type = Parameter->getType();
          Type->isReferenceType() && Type->getPointeeCXXRecordDecl() && !isSystem(Kernel))
        Sema.instantiateHook("type_anchor", Type->getPointeeType().getCanonicalType().getUnqualifiedType());
  }

  void addAnchors() {
    const FunctionTemplateDecl *Hook = Sema.findHook("type_anchor");
    if (!Hook)
      return;
    for (const FunctionDecl *Anchor : llvm::to_vector(Hook->specializations()))
      if (Anchor->isUsed() && Handled.insert(Anchor).second)
        Facts.Tables.Anchors.push_back(
            {exportFunction(*Anchor),
             Describer.describe(Anchor->getTemplateSpecializationArgs()->get(0).getAsType())});
  }

  void addClass(const CXXRecordDecl &Class) {
    if (Handled.contains(&Class) || (Class.isInStdNamespace() && !isControlBlock(Class)))
      return;
    // Objects of a derived class may be made in another compiler's file, and never in this one.
    if (!Kernels.empty() && !isSystem(Class) && Describer.derivesFromDescribed(Class))
      Sema.useVTable(Class);
    if (!Sema.usesVTable(Class))
      return;
    Handled.insert(&Class);
    Classes.emplace_back(&Class, Describer.describeClass(Class));
  }

  template <class T, class Action> void forEachNew(const std::vector<const T *> &Items, Action Handle) {
    for (std::size_t I = 0; I < Items.size(); ++I) // NOLINT(modernize-loop-convert): it grows meanwhile.
      if (Handled.insert(Items[I]).second)
        Handle(*Items[I]);
  }

  /// Each instantiation can bring more types, kernels and classes, so this runs until none does.
  void generateTraits() {
    for (std::size_t Before = -1; std::exchange(Before, Handled.size() + Facts.Tables.Types.size()) !=
                                  Handled.size() + Facts.Tables.Types.size();) {
      forEachNew(Log.Kernels, [&](const FunctionDecl &Kernel) {
        addAlgorithms();
        addKernel(Kernel);
      });
      addAlgorithms();
      forEachNew(Log.Variables, [&](const VarDecl &Variable) {
        if (Variable.isUsed() && !Variable.isConstexpr())
          Describer.describe(Variable.getType());
      });
      addAnchors();
      // A kernel of another file may be given what this one puts into a `std::function` or a `std::any`.
      forEachNew(Log.Managers, [&](const CXXMethodDecl &Manager) {
        if (const std::optional<format::type_id> Contents = Describer.describeManaged(Manager))
          Facts.Tables.Anchors.push_back({exportFunction(Manager, "contents of "), *Contents});
        else
          Handled.erase(&Manager); // A later round may bring a kernel that needs it.
      });
      for (const CXXRecordDecl *Class : llvm::to_vector(Log.DynamicClasses))
        addClass(*Class);
      if (Opts.Check)
        forEachNew(Log.Subscripts, [&](const CXXMethodDecl &Subscript) {
          if (CXXMethodDecl *Bound = findBound(Subscript)) {
            Sema.use(*Bound);
            Bounds.emplace_back(&Subscript, Bound);
          }
        });
      Sema.flush();
    }
  }

  bool isLoop(const FunctionDecl &Kernel) const {
    const FunctionTemplateDecl *Template = Kernel.getPrimaryTemplate();
    return Template &&
           llvm::any_of(LoopKernels, [&](StringRef Name) { return Template == Sema.findHook(Name); });
  }

  bool generateCode(DeviceCodeGen &Device) {
    KERNELC_ASSERT(Kernels.size() == Facts.Kernels.size());
    CodeGenerator &Generator = Device.generator();
    for (auto [Kernel, Described] : llvm::zip(Kernels, Facts.Kernels)) {
      emitKernelBody(*Kernel, Described, Generator);
      noteNamedMembers(*Generator.GetModule()->getFunction(Described.Body), {});
      if (isLoop(*Kernel))
        Generator.GetModule()->getFunction(Described.Body)->addFnAttr(LoopAttribute);
      if (Opts.Check)
        Generator.GetModule()->getFunction(Described.Body)->addFnAttr(CheckedAttribute);
    }
    for (auto [Subscript, Bound] : Bounds)
      Generator.GetAddrOfGlobal(Bound, /*isForDefinition=*/false);
    llvm::Module *M = Device.finish();
    if (!M)
      return false;
    for (auto [Subscript, Bound] : Bounds)
      if (llvm::Function *F = M->getFunction(Generator.GetMangledName(Subscript)); F && !F->isDeclaration())
        insertBoundsCheck(*Subscript, *F, *M->getFunction(Generator.GetMangledName(Bound)));
    return true;
  }

  void tie(llvm::Function &F, const FunctionDecl &Source) {
    const bool IsSystem = isSystem(Source) || Source.getBuiltinID();
    if (IsSystem) {
      F.addFnAttr(SystemAttribute);
      // Inlined all at once, an algorithm's many layers are optimised once rather than once for each layer.
      if (!F.isDeclaration() && !F.hasFnAttribute(llvm::Attribute::NoInline) && implementsAlgorithm(Source))
        F.addFnAttr(llvm::Attribute::AlwaysInline);
      if (const llvm::DISubprogram *Scope = F.getSubprogram(); Scope && isSystem(Source))
        Facts.SystemFiles.insert(pathOf(*Scope));
      if (Source.getPrimaryTemplate() && Source.getPrimaryTemplate() == Sema.findHook("ptx_statement"))
        replacePtxStatements(F);
    } else if (!F.isDeclaration() && Source.getDefinition()) {
      markSourceProblems(*Source.getDefinition(), F);
    }

    if (!F.isDeclaration() && Source.getDefinition())
      markNamedMembers(*Source.getDefinition(), F);

    const auto *Method = dyn_cast<CXXMethodDecl>(&Source);
    if (isa<CXXConstructorDecl, CXXDestructorDecl>(Source) || (Method && Method->isVirtual()) ||
        findMark(Source, Mark::Kernel) || Source.isMain() || Source.isMultiVersion())
      return;
    // Another compiler's file can take the address of any function that this one exports.
    const bool IsTaken = F.hasAddressTaken(nullptr, false, true, /*IgnoreLLVMUsed=*/true);
    if (!IsTaken && (Kernels.empty() || IsSystem || F.hasLocalLinkage() || F.isDeclaration()))
      return;
    const std::string Signature = Describer.identity(Source.getType());
    if (!IsTaken && !llvm::is_contained(Facts.Tables.Identities, Signature))
      return;
    Facts.Signatures[uniqueName(F)] = Signature;
    // The host's generator keeps the first name that it gives, and only a later declaration may have an `asm`
    // label, as glibc's `strtol` does.
    exportSymbol(uniqueName(F), Host.GetMangledName(Source.getMostRecentDecl()));
  }

  /// No constructor runs for a shared variable, so its guard says that it is done.
  void makeShared(llvm::GlobalVariable &V, const VarDecl &Source) {
    const auto *Construction = dyn_cast_or_null<CXXConstructExpr>(Source.getInit());
    if (Source.hasInit() && (!Construction || Construction->getParenOrBraceRange().isValid() ||
                             !llvm::all_of(Construction->arguments(), llvm::IsaPred<CXXDefaultArgExpr>)))
      reportError(CI.getDiagnostics(), Source.getLocation(), diag::SharedInitializer());
    if (const std::uint64_t Needed = V.getAlign().valueOrOne().value(); Needed > detail::max_shared_alignment)
      reportError(CI.getDiagnostics(), Source.getLocation(),
                  diag::SharedOverAligned(detail::max_shared_alignment, Needed));
    V.addAttribute(SharedAttribute);
    V.setConstant(false);
    if (llvm::GlobalVariable *Guard = V.getParent()->getNamedGlobal(guardOf(V.getName())))
      for (llvm::User *Use : llvm::make_early_inc_range(Guard->users()))
        if (auto *Load = dyn_cast<llvm::LoadInst>(Use)) {
          Load->replaceAllUsesWith(llvm::ConstantInt::get(Load->getType(), 1));
          Load->eraseFromParent();
        }
  }

  /// Such a variable would travel from the host, where the address means nothing.
  void refuseStaticPointersToShared() {
    for (auto [Symbol, Source] : Sources)
      if (auto *V = dyn_cast<llvm::GlobalVariable>(Symbol); V && !V->isConstant() && leadsToShared(*V))
        reportError(CI.getDiagnostics(), Source->getLocation(), diag::StaticPointsToShared());
  }

  void exportConstant(const VarDecl &Constant) {
    QualType Element = Ctx.getBaseElementType(Constant.getType());
    while (const auto *Array =
               dyn_cast_or_null<ClassTemplateSpecializationDecl>(Element->getAsCXXRecordDecl())) {
      if (!Array->isInStdNamespace() || Array->getName() != "array")
        break;
      Element = Ctx.getBaseElementType(Array->getTemplateArgs()[0].getAsType());
    }
    if (Constant.getType()->isIncompleteType() || Element->isIncompleteType())
      return;
    Additions.Constants[Host.GetMangledName(&Constant).str()] = {
        std::uint64_t(Ctx.getTypeSizeInChars(Constant.getType()).getQuantity()),
        std::uint64_t(Ctx.getTypeSizeInChars(Element).getQuantity())};
  }

  void tie(llvm::GlobalVariable &V, const VarDecl &Declared) {
    const VarDecl &Source = *Declared.getMostRecentDecl();
    if (markCudaVariable(Source, V, Facts.Id))
      Additions.DeviceVariables.emplace(Host.GetMangledName(&Source).str(),
                                        findMark(Source, Mark::Shared) != nullptr);
    if (findMark(Source, Mark::Shared))
      return makeShared(V, Source);
    if (V.isDeclaration() && isSystem(Source))
      return V.addAttribute(SystemAttribute);
    if (!V.isDeclaration() && Source.getType().isConstant(Ctx) && Source.getType()->isObjectType())
      exportConstant(Source);
    VariableFacts Variable;
    if (V.hasInitializer())
      for (const llvm::GlobalValue *Target : findGlobals(*V.getInitializer()))
        if (isa<llvm::GlobalVariable>(Target) && !Target->hasPrivateLinkage() &&
            !isVTableSymbol(Target->getName()))
          Variable.Pointees.push_back(uniqueName(*Target));
    if (V.isThreadLocal() || Source.getType()->isIncompleteType() ||
        (V.isConstant() && V.hasInitializer() && Variable.Pointees.empty() && isSystem(Source)))
      return;

    const std::string HostSymbol = Host.GetMangledName(Source.getMostRecentDecl()).str();
    Variable.Name = Source.getQualifiedNameAsString();
    const QualType Stored = Source.getType();
    Variable.Reference = Describer.describe(Ctx.getLValueReferenceType(Stored.getNonReferenceType()));
    if (Stored->isReferenceType())
      Variable.Reference = referenceTo(Variable.Reference);
    exportSymbol(uniqueName(V), HostSymbol);
    const llvm::GlobalVariable *Guard = V.getParent()->getNamedGlobal(guardOf(V.getName()));
    if (Guard && Source.isStaticLocal()) {
      Variable.Guard = uniqueName(*Guard);
      const QualType Word = Guard->getValueType()->isIntegerTy(8) ? Ctx.UnsignedCharTy : Ctx.UnsignedLongTy;
      Facts.Variables[Variable.Guard] = {
          "the guard of " + Variable.Name, Describer.describe(Ctx.getLValueReferenceType(Word)), "", {}};
      exportSymbol(Variable.Guard, guardOf(HostSymbol));
    }
    Facts.Variables[uniqueName(V)] = std::move(Variable);
  }

  /// C++ has no reference to a reference, but a global that is one is a pointer in memory.
  format::type_id referenceTo(format::type_id Reference) {
    format::type Outer = Facts.Tables.Types[Reference];
    Outer.kind = format::type_kind::reference;
    Outer.element = Reference;
    Outer.element_is_const = true;
    Facts.Tables.Types.push_back(std::move(Outer));
    Facts.Tables.Identities.emplace_back();
    return Facts.Tables.Types.size() - 1;
  }

  void makeNamesUnique(llvm::Module &M) const {
    for (StringRef List : {"llvm.global_ctors", "llvm.global_dtors", "llvm.used", "llvm.compiler.used",
                           "llvm.global.annotations"})
      if (llvm::GlobalVariable *V = M.getNamedGlobal(List))
        V->eraseFromParent();
    M.setModuleInlineAsm("");
    for (llvm::GlobalObject &Symbol : M.global_objects()) {
      Symbol.setComdat(nullptr);
      if (Symbol.hasInternalLinkage())
        Symbol.setName(uniqueName(Symbol));
    }
  }

  void tieVTables(CodeGenerator &Device) {
    const llvm::Module &M = *Device.GetModule();
    for (auto &[Source, Class] : Classes) {
      const llvm::GlobalVariable *VTable = M.getNamedGlobal(vtableOf(*Source, Device));
      if (!VTable || !VTable->hasInitializer())
        continue;
      Class.Record.vtable = exportSymbol(uniqueName(*VTable), vtableOf(*Source, Host));
      Class.Record.vtable_size = M.getDataLayout().getTypeAllocSize(VTable->getValueType());
      Facts.Tables.Classes[uniqueName(*VTable)] = std::move(Class);
    }
  }

  CompilerInstance &CI;
  ASTContext &Ctx;
  const Options &Opts;
  ParseLog &Log;
  CodeGenerator &Host;
  HostAdditions &Additions;
  PathMap Paths;
  UnitFacts Facts;
  Instantiator Sema;
  TypeDescriber Describer;
  llvm::DenseSet<const Decl *> Handled;
  AlgorithmUses Algorithms; ///< Of the first `AlgorithmCount` in the log.
  std::size_t AlgorithmCount = 0;
  llvm::DenseSet<SourceLocation> HostCalls;
  std::vector<const FunctionDecl *> Kernels; ///< In the order of `Facts.Kernels`.
  std::vector<std::pair<const CXXMethodDecl *, const CXXMethodDecl *>> Bounds;
  std::vector<std::pair<const CXXRecordDecl *, ClassFacts>> Classes;
  std::vector<std::pair<llvm::GlobalObject *, const Decl *>> Sources;
};

} // namespace

std::optional<Unit> buildUnit(CompilerInstance &CI, const Options &Opts, ParseLog &Log, CodeGenerator &Host,
                              llvm::LLVMContext &Context, HostAdditions &Additions) {
  return UnitBuilder(CI, Opts, Log, Host, Additions).build(Context);
}

} // namespace kernelc
