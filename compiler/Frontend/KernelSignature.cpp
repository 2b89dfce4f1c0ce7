#include "Frontend/KernelSignature.h"

#include "Frontend/Algorithms.h"
#include "Frontend/Attributes.h"
#include "Frontend/CudaVariables.h"
#include "Frontend/Diagnostics.h"
#include "Frontend/TypeDescriber.h"
#include "Support/Assert.h"
#include "Support/DiagnosticTable.h"
#include "Unit/TypeQueries.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "clang/CodeGen/CGFunctionInfo.h"
#include "clang/CodeGen/CodeGenABITypes.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"

using namespace clang;

namespace kernelc {

/// Where the user wrote what makes this kernel: for one in a library, such as parallel_for's, the callable.
static SourceLocation findUsersLocation(const FunctionDecl &Kernel, SourceLocation Own) {
  const SourceManager &Sources = Kernel.getASTContext().getSourceManager();
  if (!Sources.isInSystemHeader(Own))
    return Own;
  for (const ParmVarDecl *Parameter : llvm::reverse(Kernel.parameters()))
    if (const auto *Class = Parameter->getType().getNonReferenceType()->getAsCXXRecordDecl())
      if (!Sources.isInSystemHeader(Class->getLocation()))
        return Class->getLocation();
  return Own;
}

static bool ownsMemory(const format::type &T) {
  using enum format::type_kind;
  return llvm::is_contained({vector, bit_vector, string, valarray, deque, list, forward_list, tree, hashtable,
                             unique, shared, weak, buffer, resident, erased},
                            T.kind);
}

/// Under nvcc, a kernel gets the bytes of an argument, and only the host runs its destructor.
static bool isDestroyedOnHostAlone(const ParmVarDecl &Declared) {
  ASTContext &Ctx = Declared.getASTContext();
  return usesCudaSpellings(Ctx) && !Ctx.getSourceManager().isInSystemHeader(Declared.getLocation()) &&
         !Declared.isDestroyedInCallee();
}

static std::string findParameterProblem(const ParmVarDecl &Declared, const format::parameter &Parameter,
                                        TypeDescriber &Describer, const TypeTables &Tables) {
  const QualType Type = Declared.getType();
  if (const auto Found = findRefusals(Tables, Parameter.type, Parameter.name); !Found.empty())
    return explain(Tables, Found);
  if (Type->isReferenceType())
    return "";
  // Without a destructor, a class that has a trait is a view.
  const bool Owns = holds(Tables, Parameter.type, [&](const format::type &Part) {
    return ownsMemory(Part) || (Part.trait && Type.isDestructedType());
  });
  if (!Owns && (!Type.isDestructedType() || isDestroyedOnHostAlone(Declared)))
    return "";
  const std::string Name = Describer.spell(Type.getUnqualifiedType());
  return (Owns ? diag::ParameterOwnsMemory : diag::ParameterHasDestructor)(Parameter.name, Name);
}

static std::string findSignatureProblem(const FunctionDecl &Kernel, TypeDescriber &Describer) {
  if (!Kernel.getReturnType()->isVoidType())
    return diag::KernelReturnsValue(Describer.spell(Kernel.getReturnType()));
  if (Kernel.isVariadic())
    return diag::VariadicKernel();
  if (const auto *Method = dyn_cast<CXXMethodDecl>(&Kernel); Method && !Method->isStatic())
    return diag::KernelDefinedAsMember();
  if (Kernel.isConsteval() || Kernel.isMultiVersion())
    return diag::KernelWithoutOneBody();
  return "";
}

static std::string readLaunchBounds(const FunctionDecl &Kernel, KernelFacts &Facts) {
  const AnnotateAttr *Bounds = findMark(Kernel, Mark::LaunchBounds);
  if (!Bounds)
    return "";
  unsigned *Target = &Facts.MaxThreads;
  for (const Expr *Argument : Bounds->args()) {
    const std::optional<llvm::APSInt> Value = Argument->getIntegerConstantExpr(Kernel.getASTContext());
    const bool IsInRange = Value && *Value >= 1 && *Value <= 1024;
    // nvcc ignores such a bound, and templates pass 0 for none.
    if (!Value || !(IsInRange || isDeclaredGlobal(Kernel)))
      return diag::LaunchBoundOutOfRange();
    *std::exchange(Target, &Facts.MinBlocks) = IsInRange ? Value->getZExtValue() : 0;
  }
  return "";
}

std::optional<KernelFacts> describeKernel(const FunctionDecl &Kernel, TypeDescriber &Describer,
                                          const TypeTables &Tables, const AlgorithmCalls *Calls,
                                          std::string &Refusal) {
  ASTContext &Ctx = Kernel.getASTContext();
  bool IsFit = true;
  auto Check = [&](SourceLocation Where, const std::string &Problem) {
    if (Problem.empty())
      return;
    if (!Calls)
      reportError(Ctx.getDiagnostics(), findUsersLocation(Kernel, Where), Problem);
    else if (!Calls->MayRunOnHost)
      reportError(Ctx.getDiagnostics(), Calls->Places.front(), Problem);
    else
      Refusal = Problem;
    IsFit = false;
  };

  KernelFacts Facts;
  PrintingPolicy Policy = Ctx.getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  llvm::raw_string_ostream Name(Facts.Name);
  Kernel.getNameForDiagnostic(Name, Policy, /*Qualified=*/true);
  auto Locate = [&](SourceLocation Place) {
    const PresumedLoc Where = Ctx.getSourceManager().getPresumedLoc(Place);
    return Location{Where.getFilename(), Where.getLine(), Where.getColumn()};
  };
  Facts.Where = Locate(Calls ? Calls->Places.front() : findUsersLocation(Kernel, Kernel.getLocation()));
  if (Calls) {
    Facts.Name = llvm::join(Calls->Names, " or ");
    llvm::append_range(Facts.Calls, llvm::map_range(Calls->Places, Locate));
    Facts.MayRunOnHost = Calls->MayRunOnHost;
  }
  Check(Kernel.getLocation(), findSignatureProblem(Kernel, Describer));
  Check(Kernel.getLocation(), readLaunchBounds(Kernel, Facts));

  std::uint64_t Size = 0;
  for (const ParmVarDecl *Declared : Kernel.parameters()) {
    format::parameter &Parameter = Facts.Arguments.Parameters.emplace_back();
    Parameter.name = Declared->getName().empty()
                         ? "argument " + std::to_string(Facts.Arguments.Parameters.size())
                         : Declared->getName().str();
    Parameter.type = Describer.describe(Declared->getType());
    const format::type &Type = Tables.Types[Parameter.type];
    Parameter.offset = llvm::alignTo(Size, Type.align);
    Size = Parameter.offset + Type.size;
    Facts.Arguments.Align = std::max<std::uint64_t>(Facts.Arguments.Align, Type.align);
    Check(Declared->getLocation(), Size >> 30
                                       ? diag::ParametersTooLarge()
                                       : findParameterProblem(*Declared, Parameter, Describer, Tables));
  }
  Facts.Arguments.Size = llvm::alignTo(Size, 8);
  return IsFit ? std::optional(Facts) : std::nullopt;
}

void emitKernelBody(const FunctionDecl &Kernel, const KernelFacts &Facts, CodeGenerator &Generator) {
  const ASTContext &Ctx = Kernel.getASTContext();
  llvm::Module &M = *Generator.GetModule();
  auto *Callee = cast<llvm::Function>(Generator.GetAddrOfGlobal(&Kernel, /*isForDefinition=*/false));
  llvm::IRBuilder<> B(M.getContext());
  auto *Body = llvm::Function::Create(llvm::FunctionType::get(B.getVoidTy(), B.getPtrTy(), false),
                                      llvm::GlobalValue::ExternalLinkage, Facts.Body, M);
  B.SetInsertPoint(llvm::BasicBlock::Create(M.getContext(), "", Body));

  const CodeGen::CGFunctionInfo &Info = CodeGen::arrangeFreeFunctionType(
      Generator.CGM(), Ctx.getCanonicalType(Kernel.getType()).castAs<FunctionProtoType>());
  SmallVector<llvm::Value *> Arguments;
  for (auto [Passed, Parameter] : llvm::zip(Info.arguments(), Facts.Arguments.Parameters)) {
    const CodeGen::ABIArgInfo &How = Passed.info;
    if (How.isIgnore())
      continue;
    const TypeInfoChars Layout = Ctx.getTypeInfoInChars(Passed.type);
    const std::uint64_t Size = Layout.Width.getQuantity();
    llvm::Align Align = Layout.Align.getAsAlign();
    llvm::Value *Source = B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Body->getArg(0), Parameter.offset);
    auto Copy = [&](std::uint64_t Room) {
      llvm::AllocaInst *Temporary = B.CreateAlloca(llvm::ArrayType::get(B.getInt8Ty(), Room));
      Temporary->setAlignment(std::max(Align, llvm::Align(8)));
      B.CreateMemCpy(Temporary, Temporary->getAlign(), Source, Align, Size);
      return Temporary;
    };
    if (How.isIndirect()) {
      Arguments.push_back(Copy(Size));
      continue;
    }
    // Registers can be wider than the value that they carry.
    llvm::Type *Carrier = How.getCoerceToType();
    const std::uint64_t End = How.getDirectOffset() + M.getDataLayout().getTypeStoreSize(Carrier);
    if (End > Size)
      Source = Copy(End);
    auto Load = [&](llvm::Type *Type, std::uint64_t Offset) {
      Offset += How.getDirectOffset();
      llvm::Value *Value = B.CreateAlignedLoad(Type->isIntegerTy(1) ? B.getInt8Ty() : Type,
                                               B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Source, Offset),
                                               llvm::commonAlignment(Align, Offset));
      Arguments.push_back(B.CreateTruncOrBitCast(Value, Type));
    };
    if (auto *Parts = dyn_cast<llvm::StructType>(Carrier); Parts && How.isDirect() && How.getCanBeFlattened())
      for (auto [Index, Part] : llvm::enumerate(Parts->elements()))
        Load(Part, M.getDataLayout().getStructLayout(Parts)->getElementOffset(Index));
    else
      Load(Carrier, 0);
  }
  KERNELC_ASSERT(Arguments.size() == Callee->arg_size());
  B.CreateCall(Callee, Arguments)->setAttributes(Callee->getAttributes().removeFnAttributes(M.getContext()));
  B.CreateRetVoid();
}

} // namespace kernelc
