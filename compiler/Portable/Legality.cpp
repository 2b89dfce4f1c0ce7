#include "Portable/Legality.h"

#include "IR/IRHelpers.h"
#include "IR/Positions.h"
#include "IR/Primitives.h"
#include "Portable/MathFunctions.h"
#include "Unit/TypeQueries.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace kernelc {
namespace {

constexpr std::uint64_t MaxSharedBytes = std::uint64_t{48} * 1024;

struct Problem {
  std::string Text; ///< A newline separates the remedy.
  bool IsUndefined = false;
};

std::string spell(const GlobalValue &Symbol) { return demangle(Symbol.getName().split('.').first); }

bool isStreamOrFile(StringRef Name) {
  static constexpr StringLiteral Parts[] = {"stream",          "std::ios_base", "std::basic_ios", "std::cout",
                                            "std::cerr",       "std::clog",     "std::cin",       "filebuf",
                                            "std::filesystem", "std::ctype"};
  static constexpr StringLiteral Names[] = {"stdin",  "stdout", "stderr",  "fopen", "fclose",
                                            "fread",  "fwrite", "fprintf", "fputs", "fputc",
                                            "fflush", "fgets",  "scanf",   "open"};
  return is_contained(Names, Name) || any_of(Parts, [&](StringRef Part) { return Name.contains(Part); });
}

Problem describeUndefined(const GlobalValue &Symbol, bool IsSystem) {
  const std::string Name = spell(Symbol);
  IsSystem |= isLibrarySymbol(Symbol.getName());
  if (IsSystem && StringRef(Name).starts_with("kernelc::"))
    return {"device code cannot launch kernels or use the rest of kernelc's runtime, but calls '" + Name +
            "' here\nuse an ordinary loop or container here, or do this on the host"};
  if (IsSystem && isStreamOrFile(Name))
    return {"streams and files are not available in device code, which uses '" + Name +
            "' here\nprint with printf, or return the data and write it on the host"};
  if (IsSystem)
    return {"'" + Name + "' has no source that kernelc can see, so device code cannot use it\n" +
            "do this on the host, and pass the result to the kernel"};
  return {"'" + Name +
              "' is used in device code, but has no source: it is undefined in the files that kernelc "
              "compiled\n" +
              "define it in a header, or compile the file that defines it with kernelc into the same program "
              "or library",
          true};
}

/// The intrinsics that the back end selects, or that a later stage replaces.
bool isKnownIntrinsic(StringRef Name) {
  static constexpr StringLiteral Unsupported[] = {"x86.",
                                                  "returnaddress",
                                                  "addressofreturnaddress",
                                                  "frameaddress",
                                                  "eh.",
                                                  "coro.",
                                                  "read_register",
                                                  "write_register",
                                                  "read_volatile_register",
                                                  "clear_cache",
                                                  "get.",
                                                  "set.",
                                                  "reset.",
                                                  "thread.pointer",
                                                  "experimental.constrained.",
                                                  "pcmarker",
                                                  "va_start",
                                                  "sponentry",
                                                  "stackprotector",
                                                  "stackguard",
                                                  "ubsantrap",
                                                  "init.trampoline",
                                                  "matrix.",
                                                  "stackaddress"};
  Name.consume_front("llvm.");
  return none_of(Unsupported, [&](StringRef Prefix) { return Name.starts_with(Prefix); });
}

constexpr StringLiteral VectorRemedy = "\nuse the library's portable code instead; for Eigen, define "
                                       "EIGEN_DONT_VECTORIZE in every file of the program";

std::optional<Problem> checkCallee(const Function &F) {
  if (F.getName() == UnsupportedMarker)
    return Problem{"unsupported"};
  if (F.isIntrinsic() && !isKnownIntrinsic(F.getName()))
    return Problem{"the host instruction '" + F.getName().drop_front(5).str() +
                   "' is not available in device code" +
                   (F.getName().starts_with("llvm.x86.") ? VectorRemedy.str() : "")};
  if (F.getName().starts_with("_ZTW") || F.getName().starts_with("_ZTH"))
    return Problem{
        "thread_local variables are not supported in device code\nuse a local variable or a parameter"};
  if (!F.isDeclaration() || F.isIntrinsic() || isPrimitive(F) || isMathFunction(F.getName()) ||
      is_contained({"printf", "puts", "putchar"}, F.getName()))
    return std::nullopt;
  return describeUndefined(F, F.hasFnAttribute(SystemAttribute) || F.getName().starts_with("__"));
}

bool isWideFloat(const Type *T) {
  return T->isX86_FP80Ty() || T->isFP128Ty() || any_of(T->subtypes(), isWideFloat);
}

std::optional<Problem> checkInlinePtx(const CallBase &Call) {
  StringRef Text;
  if (!getConstantStringInfo(Call.getArgOperand(0), Text))
    return Problem{"the text of inline PTX must be a string literal"};
  for (auto [Before, After] = Text.split('%'); !After.empty(); std::tie(Before, After) = After.split('%'))
    if (unsigned Index = 0;
        !StringRef(After).consumeInteger(10, Index) && Index >= Call.arg_size() - Call.getType()->isVoidTy())
      return Problem{"inline PTX names operand %" + std::to_string(Index) + ", which it was not given"};
  return std::nullopt;
}

std::optional<Problem> checkCall(const CallBase &Call) {
  if (Call.isInlineAsm())
    return Problem{"host assembly is not supported in device code" + VectorRemedy.str()};
  const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  if (!Callee || Callee->getFunctionType() != Call.getFunctionType())
    return Problem{"this call does not match the definition of the function that it calls"};
  if (StringRef Text;
      Callee->getName() == UnsupportedMarker && getConstantStringInfo(Call.getArgOperand(0), Text))
    return Problem{Text.str()};
  return Callee->hasFnAttribute(InlinePtxAttribute) ? checkInlinePtx(Call) : checkCallee(*Callee);
}

std::optional<Problem> checkOperation(const Instruction &I) {
  if (isWideFloat(I.getType()) ||
      any_of(I.operands(), [](const Use &U) { return isWideFloat(U->getType()); }))
    return Problem{
        "'long double' and '__float128' are not supported in device code, except in constant expressions\n"
        "use double; for Boost.Math, define BOOST_MATH_PROMOTE_DOUBLE_POLICY=false"};
  if (isa<IndirectBrInst>(I) || any_of(I.operands(), [](const Use &U) { return isa<BlockAddress>(U); }))
    return Problem{"computed goto is not supported in device code\nuse a switch"};
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return checkCall(*Call);
  if (I.isAtomic() && !isa<FenceInst>(I)) {
    Type *Accessed = isa<LoadInst>(I) ? I.getType() : I.getOperand(isa<StoreInst>(I) ? 0 : 1)->getType();
    if (I.getDataLayout().getTypeStoreSize(Accessed) > 8)
      return Problem{"atomic operations on more than 8 bytes are not supported in device code"};
  }
  return std::nullopt;
}

/// parallel_for promises nothing about which iterations share a block or a warp.
std::optional<Problem> checkLoopBody(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || !Call->getCalledFunction() || !isMeetingPoint(*Call->getCalledFunction()))
    return std::nullopt;
  return Problem{"barriers and warp operations cannot be used inside parallel_for or transform_reduce\n"
                 "write a [[kernel]] and launch it"};
}

std::optional<Problem> checkVariable(const GlobalVariable &V, const UnitFacts *Facts) {
  if (V.isThreadLocal())
    return Problem{"thread_local variable '" + spell(V) +
                   "' is used in device code\nuse a local variable or a parameter"};
  if (V.hasAttribute(SystemAttribute) && V.isDeclaration())
    return describeUndefined(V, true);
  if (!Facts || V.hasInitializer() || V.hasAttribute(SharedAttribute) ||
      V.getName().starts_with("__kernelc_"))
    return std::nullopt;
  const auto Found = Facts->Variables.find(V.getName().str());
  if (Found == Facts->Variables.end())
    return describeUndefined(V, false);
  if (std::optional<Refusal> Refused =
          findRefusal(Facts->Tables, Found->second.Reference, Found->second.Name))
    return Problem{"global " + explain(Facts->Tables, *Refused)};
  return std::nullopt;
}

/// The variables that `I` names, and those that their constant initialisers do.
SmallSetVector<GlobalVariable *, 4> variablesOf(Instruction &I) {
  SmallSetVector<GlobalVariable *, 4> Found;
  auto Add = [&](Value *Operand) {
    if (auto *C = dyn_cast_or_null<Constant>(Operand); C && !isa<ConstantData, Function>(C))
      for (GlobalValue *Symbol : findGlobals(*C))
        if (auto *V = dyn_cast<GlobalVariable>(Symbol))
          Found.insert(V);
  };
  for_each(I.operands(), Add);
  for (std::size_t Next = 0; Next < Found.size(); ++Next)
    Add(Found[Next]->hasInitializer() ? Found[Next]->getInitializer() : nullptr);
  return Found;
}

class Checker {
public:
  explicit Checker(const UnitFacts &Facts) : Facts(Facts) {}
  Illegal Result;

  void check(const KernelFacts &Kernel, Function &Body) {
    CalledFrom.clear();
    CalledFrom[&Body] = nullptr;
    SmallPtrSet<const GlobalVariable *, 8> Shared;
    std::uint64_t SharedBytes = 0;
    const StringRef Name = Kernel.Name;
    const bool IsLoop = Name.starts_with("kernelc::detail::parallel_for_") ||
                        Name.starts_with("kernelc::detail::reduce_in_threads");
    for (std::size_t Next = 0; Next < CalledFrom.size(); ++Next) {
      for (Instruction &I : instructions(*CalledFrom.begin()[Next].first)) {
        for (const GlobalVariable *V : variablesOf(I)) {
          report(Kernel, I, checkVariable(*V, &Facts));
          if (V->hasAttribute(SharedAttribute) && Shared.insert(V).second)
            SharedBytes = alignTo(SharedBytes, V->getAlign().valueOrOne()) +
                          I.getDataLayout().getTypeAllocSize(V->getValueType());
        }
        report(Kernel, I, checkOperation(I));
        if (IsLoop)
          report(Kernel, I, checkLoopBody(I));
        if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction())
          CalledFrom.try_emplace(Call->getCalledFunction(), Call);
      }
    }
    if (SharedBytes > MaxSharedBytes)
      Result.Errors.push_back(
          {{Kernel.Where, "kernel '" + Kernel.Name + "' uses " + std::to_string(SharedBytes) +
                              " bytes of [[shared]] memory; the limit is 48 KB (49152 bytes)"},
           {{Kernel.Where, "kernelc::dynamic_shared<T>() can give more"}}});
  }

private:
  void report(const KernelFacts &Kernel, const Instruction &At, const std::optional<Problem> &Found) {
    if (!Found)
      return;
    std::vector<Frame> Frames;
    for (const Instruction *I = &At; I; I = CalledFrom.lookup(const_cast<Function *>(I->getFunction())))
      append_range(Frames, framesOf(*I, Facts));
    const auto Users = find_if(Frames, [](const Frame &F) { return F.IsUsers; });
    const Location Where = Users == Frames.end() ? Kernel.Where : Users->Where;
    // One statement, such as a line of stream output, can hold dozens.
    if (!Reported.emplace(Where.File, Where.Line, Found->IsUndefined ? Found->Text : "").second)
      return;

    const auto [Text, Remedy] = StringRef(Found->Text).split('\n');
    Diagnostic Error{{Where, Text.str()}, {}};
    if (Users != Frames.begin() && Users != Frames.end())
      Error.Notes.push_back({Frames.front().Where, "in '" + Frames.front().Function + "', reached through '" +
                                                       std::prev(Users)->Function + "'"});
    for (auto Inner = Users; Inner != Frames.end() && std::next(Inner) != Frames.end(); ++Inner)
      if (const Frame &Caller = *std::next(Inner); Caller.IsUsers)
        Error.Notes.push_back(
            {Caller.Where, "'" + Inner->Function + "' is called here, from '" + Caller.Function + "'"});
    Error.Notes.push_back({Kernel.Where, "in kernel '" + Kernel.Name + "'"});
    if (!Remedy.empty())
      Error.Notes.push_back({Where, Remedy.str()});
    (Found->IsUndefined ? Result.Undefined : Result.Errors).push_back(std::move(Error));
  }

  const UnitFacts &Facts;
  MapVector<Function *, const Instruction *> CalledFrom;
  std::set<std::tuple<std::string, unsigned, std::string>> Reported;
};

} // namespace

bool isLibrarySymbol(StringRef Symbol) {
  if (!Symbol.consume_front("_Z"))
    return false;
  for (StringRef Prefix : {"TV", "TT", "TI", "TS", "TC", "N", "K"})
    Symbol.consume_front(Prefix);
  return Symbol.starts_with("S") || Symbol.starts_with("9__gnu_cxx") || Symbol.starts_with("10__cxxabiv1");
}

bool isPlainlyUnsupported(Function &F) {
  return checkCallee(F) || any_of(instructions(F), [](Instruction &I) {
           const auto *Call = dyn_cast<CallBase>(&I);
           return (Call ? Call->isInlineAsm() : checkOperation(I).has_value()) ||
                  any_of(variablesOf(I), [](const GlobalVariable *V) { return checkVariable(*V, nullptr); });
         });
}

Illegal findIllegal(Module &M, const UnitFacts &Facts) {
  Checker Check(Facts);
  for (const KernelFacts &Kernel : Facts.Kernels)
    Check.check(Kernel, *M.getFunction(Kernel.Body));
  return std::move(Check.Result);
}

} // namespace kernelc
