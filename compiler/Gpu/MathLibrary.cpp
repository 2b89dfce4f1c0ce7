// Implements math on the GPU. Each operation, whether a C call, an intrinsic or `frem`, is split into scalars
// of float or double. A scalar then becomes an instruction where PTX has one, and otherwise a call into
// libdevice or kernelc's own library, from which only the functions called are read.

#include "Gpu/MathLibrary.h"
#include "Gpu/SineCosinePairs.h"
#include "Gpu/WideConversions.h"
#include "Portable/MathFunctions.h"
#include "Support/DiagnosticTable.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"

#include <numbers>

using namespace llvm;

namespace kernelc {
namespace {

/// Keeps the library's names apart from those that a program defines.
constexpr StringLiteral ImportPrefix = "__kernelc_math";

bool isNative(Intrinsic::ID ID) {
  return is_contained({Intrinsic::ceil, Intrinsic::copysign, Intrinsic::fabs, Intrinsic::floor,
                       Intrinsic::fma, Intrinsic::maxnum, Intrinsic::minnum, Intrinsic::nearbyint,
                       Intrinsic::rint, Intrinsic::round, Intrinsic::roundeven, Intrinsic::trunc},
                      ID);
}

bool flushesDenormals(const Function &F) {
  return F.getDenormalMode(APFloat::IEEEsingle()).Output == DenormalMode::PreserveSign;
}

/// The name of the operation that \p I needs, or nothing if the back end can select it.
StringRef operationOf(const Instruction &I) {
  if (I.getOpcode() == Instruction::FRem)
    return "fmod";
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call)
    return {};
  switch (Intrinsic::ID ID = Call->getIntrinsicID()) {
  case Intrinsic::powi:
    return "powi";
  case Intrinsic::frexp:
    return "frexp";
  case Intrinsic::modf:
    return "modf";
  case Intrinsic::sincos:
    return "sincos";
  default:
    const MathFunction *Entry = isNative(ID) ? nullptr : findMathFunction(*Call);
    return Entry ? StringRef(Entry->Name) : StringRef();
  }
}

class MathLinker {
public:
  MathLinker(Module &M, const std::optional<MathLibrary> &Source, unsigned Arch)
      : M(M), Source(Source), Arch(Arch), B(M.getContext()) {}

  Error run() {
    SmallVector<std::pair<Instruction *, StringRef>> Work;
    for (Function &F : M)
      for (Instruction &I : instructions(F))
        if (StringRef Name = operationOf(I); !Name.empty())
          Work.emplace_back(&I, Name);
    for (auto [I, Name] : Work) {
      lower(*I, Name);
      if (!Failure.empty())
        return createStringError(Failure);
    }
    return Library ? link() : Error::success();
  }

private:
  void lower(Instruction &I, StringRef Name) {
    B.SetInsertPoint(&I);
    Approximate = isa<FPMathOperator>(I) && I.hasApproxFunc();
    auto *Call = dyn_cast<CallInst>(&I);
    SmallVector<Value *, 3> Arguments(Call ? Call->args() : I.operands());
    if (Call && isNativeCall(*Call))
      I.replaceAllUsesWith(B.CreateIntrinsic(I.getType(), findMathFunction(*Call)->Intrinsic, Arguments));
    else if (auto *Pair = dyn_cast<StructType>(I.getType()))
      I.replaceAllUsesWith(emitPair(Name, Pair, Arguments[0]));
    else if (Value *Result = emit(Name, I.getType(), Arguments); !I.getType()->isVoidTy())
      I.replaceAllUsesWith(Result);
    I.eraseFromParent();
  }

  static bool isNativeCall(const CallInst &Call) {
    const MathFunction *Entry = findMathFunction(Call);
    return Entry && isNative(Entry->Intrinsic);
  }

  /// The intrinsics that return both of the values which their C functions return or store.
  Value *emitPair(StringRef Name, StructType *Pair, Value *X) {
    Value *Parts[2] = {PoisonValue::get(Pair->getElementType(0)), PoisonValue::get(Pair->getElementType(1))};
    if (auto *Vector = dyn_cast<FixedVectorType>(X->getType())) {
      auto *Scalars = StructType::get(Vector->getScalarType(), Parts[1]->getType()->getScalarType());
      for (unsigned Lane = 0; Lane < Vector->getNumElements(); ++Lane) {
        Value *One = emitPair(Name, Scalars, B.CreateExtractElement(X, Lane));
        for (unsigned Part : {0, 1})
          Parts[Part] = B.CreateInsertElement(Parts[Part], B.CreateExtractValue(One, Part), Lane);
      }
    } else if (Name == "sincos") {
      Value *Wide = promote(X);
      Value *Slots[] = {createSlot(Wide->getType()), createSlot(Wide->getType())};
      emitScalar(Name, B.getVoidTy(), {Wide, Slots[0], Slots[1]});
      for (unsigned Part : {0, 1})
        Parts[Part] = B.CreateFPTrunc(B.CreateLoad(Wide->getType(), Slots[Part]), X->getType());
    } else {
      Value *Wide = promote(X);
      Type *Stored = Name == "frexp" ? B.getInt32Ty() : Wide->getType();
      Value *Slot = createSlot(Stored);
      Parts[0] = B.CreateFPTrunc(emitScalar(Name, Wide->getType(), {Wide, Slot}), X->getType());
      Value *Second = B.CreateLoad(Stored, Slot);
      Parts[1] = Name == "frexp" ? B.CreateSExtOrTrunc(Second, Parts[1]->getType())
                                 : B.CreateFPTrunc(Second, X->getType());
    }
    return B.CreateInsertValue(B.CreateInsertValue(PoisonValue::get(Pair), Parts[0], 0), Parts[1], 1);
  }

  Value *createSlot(Type *Stored) {
    BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
    return IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Stored);
  }

  Value *promote(Value *V) { return V->getType()->is16bitFPTy() ? B.CreateFPExt(V, B.getFloatTy()) : V; }

  Value *emit(StringRef Name, Type *Result, ArrayRef<Value *> Arguments) {
    if (auto *Vector = dyn_cast<FixedVectorType>(Result)) {
      Value *All = PoisonValue::get(Vector);
      for (unsigned Lane = 0; Lane < Vector->getNumElements(); ++Lane) {
        SmallVector<Value *, 3> Scalars;
        for (Value *Argument : Arguments)
          Scalars.push_back(Argument->getType()->isVectorTy() ? B.CreateExtractElement(Argument, Lane)
                                                              : Argument);
        All = B.CreateInsertElement(All, emit(Name, Vector->getScalarType(), Scalars), Lane);
      }
      return All;
    }
    SmallVector<Value *, 3> Promoted;
    for (Value *Argument : Arguments)
      Promoted.push_back(promote(Argument));
    if (Result->is16bitFPTy())
      return B.CreateFPTrunc(emitScalar(Name, B.getFloatTy(), Promoted), Result);
    return emitScalar(Name, Result, Promoted);
  }

  Value *emitScalar(StringRef Name, Type *Result, ArrayRef<Value *> Arguments) {
    Value *X = Arguments[0];
    if (Approximate && Result->isFloatTy())
      if (Value *Fast = emitApproximation(Name, X))
        return Fast;
    // `llvm.sqrt` counts as cheap, so it gets hoisted above its guard and into the slow path for negatives.
    if (Name == "sqrt")
      return B.CreateIntrinsic(
          Result, Result->isFloatTy() ? Intrinsic::nvvm_sqrt_rn_f : Intrinsic::nvvm_sqrt_rn_d, X);
    if (Name == "nan")
      return ConstantFP::getQNaN(Result);
    if (is_contained({"lrint", "llrint", "lround", "llround"}, Name)) {
      const bool TiesToEven = Name == "lrint" || Name == "llrint";
      Value *Whole = B.CreateUnaryIntrinsic(TiesToEven ? Intrinsic::rint : Intrinsic::round, X);
      return B.CreateFreeze(B.CreateFPToSI(Whole, Result));
    }
    if (Name == "scalbn" || Name == "scalbln" || Name == "ldexp")
      return B.CreateLdexp(X, clampExponent(Arguments[1]));
    if (Name == "sincos" && !callsSincos(X)) {
      B.CreateStore(emitScalar("sin", X->getType(), X), Arguments[1]);
      return B.CreateStore(emitScalar("cos", X->getType(), X), Arguments[2]);
    }
    return callLibrary(Name, Result, Arguments);
  }

  /// In both libraries, `sincos` gives the same bits as `sin` and `cos`, for little more than the cost of
  /// one.
  bool callsSincos(const Value *X) const { return !Approximate || X->getType()->isDoubleTy(); }

  /// Any exponent past this bound already gives zero or infinity.
  Value *clampExponent(Value *Exponent) {
    constexpr int64_t Bound = 1 << 16;
    Type *T = Exponent->getType();
    if (T->getIntegerBitWidth() > 32) {
      Exponent = B.CreateBinaryIntrinsic(Intrinsic::smin, Exponent, ConstantInt::getSigned(T, Bound));
      Exponent = B.CreateBinaryIntrinsic(Intrinsic::smax, Exponent, ConstantInt::getSigned(T, -Bound));
    }
    return B.CreateSExtOrTrunc(Exponent, B.getInt32Ty());
  }

  /// As nvcc's --use_fast_math, except for `pow`, whose approximation is a NaN for every negative base.
  Value *emitApproximation(StringRef Name, Value *X) {
    bool Flush = flushesDenormals(*B.GetInsertBlock()->getParent());
    auto Unit = [&](Intrinsic::ID Keeping, Intrinsic::ID Flushing, Value *Operand) -> Value * {
      return B.CreateIntrinsic(X->getType(), Flush ? Flushing : Keeping, Operand);
    };
    auto Scale = [&](Value *V, double Factor) {
      return B.CreateFMul(V, ConstantFP::get(X->getType(), Factor));
    };
    auto Exp2 = [&](Value *V) { return Unit(Intrinsic::nvvm_ex2_approx, Intrinsic::nvvm_ex2_approx_ftz, V); };
    auto Log2 = [&] { return Unit(Intrinsic::nvvm_lg2_approx_f, Intrinsic::nvvm_lg2_approx_ftz_f, X); };
    using std::numbers::ln10, std::numbers::ln2;
    if (Name == "sqrt")
      return Unit(Intrinsic::nvvm_sqrt_approx_f, Intrinsic::nvvm_sqrt_approx_ftz_f, X);
    if (Name == "sin")
      return Unit(Intrinsic::nvvm_sin_approx_f, Intrinsic::nvvm_sin_approx_ftz_f, X);
    if (Name == "cos")
      return Unit(Intrinsic::nvvm_cos_approx_f, Intrinsic::nvvm_cos_approx_ftz_f, X);
    if (Name == "tan") {
      Value *Operands[] = {emitApproximation("sin", X), emitApproximation("cos", X)};
      return B.CreateIntrinsic(X->getType(), Intrinsic::nvvm_div_approx_f, Operands);
    }
    if (Name == "exp2")
      return Exp2(X);
    if (Name == "exp" || Name == "exp10")
      return Exp2(Scale(X, (Name == "exp" ? 1 : ln10) / ln2));
    if (Name == "log2")
      return Log2();
    if (Name == "log" || Name == "log10")
      return Scale(Log2(), ln2 / (Name == "log" ? 1 : ln10));
    return nullptr;
  }

  Value *callLibrary(StringRef Name, Type *Result, ArrayRef<Value *> Arguments) {
    Function *Callee = import(Name, Arguments);
    if (Callee)
      return B.CreateCall(Callee, Arguments);
    return Result->isVoidTy() ? nullptr : PoisonValue::get(Result);
  }

  /// Declares the library's function for \p Name, or sets `Failure`.
  Function *import(StringRef Name, ArrayRef<Value *> Arguments) {
    if (!Library && !load(Name))
      return nullptr;
    bool IsFloat = any_of(Arguments, [](Value *V) { return V->getType()->isFloatTy(); });
    const std::string Symbol =
        ((Source->IsLibdevice ? "__nv_" : "__kernelc_") + Name + (IsFloat ? "f" : "")).str();
    const std::string Imported = (ImportPrefix + Symbol).str();
    if (Function *Known = M.getFunction(Imported))
      return Known;
    Function *Definition = Library->getFunction(Symbol);
    auto Accepts = [](Type *Parameter, Value *Argument) { return Parameter == Argument->getType(); };
    if (Definition && equal(Definition->getFunctionType()->params(), Arguments, Accepts)) {
      Definition->setName(Imported);
      return Function::Create(Definition->getFunctionType(), Function::ExternalLinkage, Imported, M);
    }
    Failure = diag::MissingMathFunction(Source->Path, Name);
    return nullptr;
  }

  bool load(StringRef Wanted) {
    if (!Source) {
      Failure = diag::NoMathLibrary(Wanted);
      return false;
    }
    SMDiagnostic Diagnostic;
    Library = getLazyIRFileModule(Source->Path, Diagnostic, M.getContext());
    if (!Library)
      Failure = diag::UnreadableMathLibrary(Source->Path, Diagnostic.getMessage());
    return Library != nullptr;
  }

  Error link() {
    if (Error Problem = Library->materializeMetadata())
      return Problem;
    for (NamedMDNode &Node : make_early_inc_range(Library->named_metadata()))
      Node.eraseFromParent();
    Library->setTargetTriple(M.getTargetTriple());
    Library->setDataLayout(M.getDataLayout());
    bool Flush = any_of(M, [](const Function &F) { return !F.isDeclaration() && flushesDenormals(F); });
    SmallPtrSet<const GlobalValue *, 32> Own;
    for (const GlobalValue &Global : M.global_values())
      if (!Global.isDeclaration())
        Own.insert(&Global);
    if (Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded))
      return createStringError(diag::CannotLinkMathLibrary(Source->Path));
    for (GlobalValue &Global : M.global_values())
      if (!Global.isDeclaration() && !Own.contains(&Global))
        adopt(Global);
    answerReflection(Flush);
    return Error::success();
  }

  void adopt(GlobalValue &Global) {
    Global.setLinkage(GlobalValue::InternalLinkage);
    if (auto *Object = dyn_cast<GlobalObject>(&Global))
      Object->setComdat(nullptr);
    auto *F = dyn_cast<Function>(&Global);
    if (!F)
      return;
    for (const char *Name : {"target-cpu", "target-features", "frame-pointer"})
      F->removeFnAttr(Name);
  }

  /// libdevice asks how it is being compiled. Clang's answers would give `sqrt.approx`; these are nvcc's.
  void answerReflection(bool Flush) {
    Function *Reflect = M.getFunction("__nvvm_reflect");
    if (!Reflect)
      return;
    for (User *U : make_early_inc_range(Reflect->users())) {
      auto *Call = cast<CallInst>(U);
      StringRef Question;
      getConstantStringInfo(Call->getArgOperand(0)->stripPointerCasts(), Question);
      unsigned Answer = Question == "__CUDA_ARCH" ? Arch * 10
                        : Question == "__CUDA_FTZ"
                            ? Flush
                            : is_contained({"__CUDA_PREC_DIV", "__CUDA_PREC_SQRT"}, Question);
      Call->replaceAllUsesWith(B.getInt32(Answer));
      Call->eraseFromParent();
    }
    Reflect->eraseFromParent();
  }

  Module &M;
  const std::optional<MathLibrary> &Source;
  unsigned Arch;
  IRBuilder<> B;
  std::unique_ptr<Module> Library;
  bool Approximate = false;
  std::string Failure;
};

} // namespace

Error linkMath(Module &M, const std::optional<MathLibrary> &Library, unsigned Arch) {
  expandWideConversions(M);
  for (Function &F : M)
    pairSinesWithCosines(F);
  return MathLinker(M, Library, Arch).run();
}

} // namespace kernelc
