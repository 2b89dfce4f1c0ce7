#include "Portable/Legality.h"

#include "IR/IRHelpers.h"
#include "IR/InlinePtx.h"
#include "IR/Positions.h"
#include "IR/Primitives.h"
#include "Portable/MathFunctions.h"
#include "Support/DiagnosticTable.h"
#include "Unit/Mangling.h"
#include "Unit/TypeQueries.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Intrinsics.h"

using namespace llvm;

namespace kernelc {
namespace {

struct Problem {
  std::string Text; ///< A newline separates the remedy.
  bool IsUndefined = false;
};

Problem describeUndefined(const GlobalValue &Symbol, bool IsSystem) {
  const std::string Name = spellSymbol(Symbol.getName());
  IsSystem |= isLibrarySymbol(Symbol.getName());
  if (IsSystem && isRuntimeSymbol(Symbol.getName()))
    return {diag::RuntimeCall(Name)};
  if (IsSystem && involvesStreamOrFile(Symbol.getName()))
    return {diag::StreamOrFile(Name)};
  if (isOldStringMember(Symbol.getName()))
    return {diag::OldString()};
  if (IsSystem)
    return {diag::LibraryWithoutSource(Name)};
  return {diag::Undefined(Name), true};
}

/// Whether an intrinsic that belongs to no target is one that neither the back end nor a later pass handles.
bool needsHost(Intrinsic::ID Which) {
  using namespace Intrinsic;
  static constexpr ID Unsupported[] = {
      // The stack and the registers.
      returnaddress, addressofreturnaddress, frameaddress, stackaddress, sponentry, stackprotector,
      stackguard, read_register, read_volatile_register, write_register, thread_pointer,
      get_dynamic_area_offset,
      // Unwinding and coroutines.
      eh_dwarf_cfa, eh_return_i32, eh_return_i64, eh_sjlj_longjmp, eh_sjlj_setjmp, eh_typeid_for,
      eh_unwind_init, coro_id, coro_begin, coro_destroy, coro_done, coro_noop, coro_promise, coro_resume,
      // The floating-point environment.
      get_rounding, set_rounding, get_fpenv, set_fpenv, reset_fpenv, get_fpmode, set_fpmode, reset_fpmode,
      // Matrix types, and changes to code.
      matrix_column_major_load, matrix_column_major_store, matrix_multiply, matrix_transpose, clear_cache,
      init_trampoline, pcmarker, ubsantrap};
  return is_contained(Unsupported, Which) || isConstrainedFPIntrinsic(Which);
}

std::optional<Problem> checkCallee(const Function &F) {
  if (F.getName() == UnsupportedMarker)
    return Problem{"unsupported"};
  if (F.isTargetIntrinsic() || needsHost(F.getIntrinsicID()))
    return Problem{(F.isTargetIntrinsic() ? diag::X86Instruction : diag::HostInstruction)(
        F.getName().drop_front(StringRef("llvm.").size()))};
  if (!F.isDeclaration() || F.isIntrinsic() || isPrimitive(F) || isMathFunction(F.getName()) ||
      kindOfSymbol(F.getName()) == SymbolKind::ThreadLocalAccessor ||
      is_contained({"printf", "puts", "putchar"}, F.getName()))
    return std::nullopt;
  return describeUndefined(F, F.hasFnAttribute(SystemAttribute) || F.hasFnAttribute(ImplicitAttribute));
}

bool isWideFloat(const Type *T) {
  return T->isX86_FP80Ty() || T->isFP128Ty() || any_of(T->subtypes(), isWideFloat);
}

std::optional<Problem> checkInlinePtx(const CallBase &Call) {
  StringRef Text;
  if (!getConstantStringInfo(Call.getArgOperand(0), Text))
    return Problem{diag::VariablePtx()};
  const PtxForm Form = ptxFormOf(*Call.getCalledFunction());
  std::optional<Problem> Found;
  parsePtxText(
      Text, [](char) {},
      [&](unsigned Number) {
        if (Number >= Form.Operands.size())
          Found = Problem{diag::MissingPtxOperand(Number)};
      });
  unsigned Position = 1;
  for (auto [Number, Operand] : enumerate(Form.Operands)) {
    if (Operand.Role == PtxRole::immediate && !isa<ConstantInt>(Call.getArgOperand(Position)))
      return Problem{diag::VariablePtxImmediate(Number)};
    Position += Operand.isRead() ? Operand.registers() : 0;
  }
  return Found;
}

std::optional<Problem> checkShuffle(const CallBase &Call) {
  const auto *Width = dyn_cast<ConstantInt>(Call.getArgOperand(4));
  if (!Width || (Width->getValue().isPowerOf2() && Width->getZExtValue() <= 32))
    return std::nullopt;
  return Problem{diag::ShuffleWidth(Width->getSExtValue())};
}

std::optional<Problem> checkCall(const CallBase &Call) {
  if (Call.isInlineAsm())
    return Problem{diag::HostAssembly()};
  const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  if (!Callee || Callee->getFunctionType() != Call.getFunctionType())
    return Problem{diag::MismatchedCall()};
  if (StringRef Text;
      Callee->getName() == UnsupportedMarker && getConstantStringInfo(Call.getArgOperand(0), Text))
    return Problem{Text.str()};
  if (primitiveOf(*Callee) == Primitive::shuffle_within)
    return checkShuffle(Call);
  return Callee->hasFnAttribute(InlinePtxAttribute) ? checkInlinePtx(Call) : checkCallee(*Callee);
}

std::optional<Problem> checkOperation(const Instruction &I) {
  if (isWideFloat(I.getType()) ||
      any_of(I.operands(), [](const Use &U) { return isWideFloat(U->getType()); }))
    return Problem{diag::WideFloat()};
  if (isa<IndirectBrInst>(I) || any_of(I.operands(), [](const Use &U) { return isa<BlockAddress>(U); }))
    return Problem{diag::ComputedGoto()};
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return checkCall(*Call);
  if (I.isAtomic() && !isa<FenceInst>(I)) {
    Type *Accessed = isa<LoadInst>(I) ? I.getType() : I.getOperand(isa<StoreInst>(I) ? 0 : 1)->getType();
    if (I.getDataLayout().getTypeStoreSize(Accessed) > 8)
      return Problem{diag::WideAtomic()};
  }
  return std::nullopt;
}

/// parallel_for promises nothing about which iterations share a block or a warp.
std::optional<Problem> checkLoopBody(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || !Call->getCalledFunction() || !isMeetingPoint(*Call->getCalledFunction()))
    return std::nullopt;
  return Problem{diag::MeetingInLoop()};
}

std::optional<Problem> checkVariable(const GlobalVariable &V, const UnitFacts *Facts) {
  if (V.hasAttribute(SystemAttribute) && V.isDeclaration())
    return describeUndefined(V, true);
  if (!Facts || V.hasInitializer() || V.hasAttribute(SharedAttribute) ||
      is_contained({FailureVariable, ErrorOutputVariable, LaunchVariable, WatchedFailureVariable,
                    HeapVariable, KernelNameVariable},
                   V.getName()))
    return std::nullopt;
  const auto Found = Facts->Variables.find(V.getName().str());
  if (Found == Facts->Variables.end())
    return describeUndefined(V, false);
  if (const auto Refused = findRefusals(Facts->Tables, Found->second.Reference, Found->second.Name);
      !Refused.empty())
    return Problem{diag::GlobalCannotTravel(explain(Facts->Tables, Refused))};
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
    const bool IsLoop = Body.hasFnAttribute(LoopAttribute);
    for (std::size_t Next = 0; Next < CalledFrom.size(); ++Next) {
      for (Instruction &I : instructions(*CalledFrom.begin()[Next].first)) {
        for (const GlobalVariable *V : variablesOf(I))
          report(Kernel, I, checkVariable(*V, &Facts));
        report(Kernel, I, checkOperation(I));
        if (IsLoop)
          report(Kernel, I, checkLoopBody(I));
        if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction())
          CalledFrom.try_emplace(Call->getCalledFunction(), Call);
      }
    }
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
      Error.Notes.push_back(
          {Frames.front().Where, diag::InLibrary(Frames.front().Function, std::prev(Users)->Function)});
    for (auto Inner = Users; Inner != Frames.end() && std::next(Inner) != Frames.end(); ++Inner)
      if (const Frame &Caller = *std::next(Inner); Caller.IsUsers)
        Error.Notes.push_back({Caller.Where, diag::CalledFrom(Inner->Function, Caller.Function)});
    Error.Notes.push_back({Kernel.Where, diag::InKernel(Kernel.Name)});
    if (!Remedy.empty())
      Error.Notes.push_back({Where, Remedy.str()});
    (Found->IsUndefined ? Result.Undefined : Result.Errors).push_back(std::move(Error));
  }

  const UnitFacts &Facts;
  MapVector<Function *, const Instruction *> CalledFrom;
  std::set<std::tuple<std::string, unsigned, std::string>> Reported;
};

} // namespace

bool involvesStreamOrFile(StringRef Symbol) {
  static constexpr StringLiteral Names[] = {
      // Of C++.
      "basic_ios", "ios_base", "ctype", "filesystem", "cin", "cout", "cerr", "clog", "istream", "ostream",
      "iostream", "basic_istream", "basic_ostream", "basic_iostream", "basic_ifstream", "basic_ofstream",
      "basic_fstream", "basic_istringstream", "basic_ostringstream", "basic_stringstream", "basic_streambuf",
      "basic_stringbuf", "basic_filebuf",
      // Of C.
      "stdin", "open", "fopen", "fclose", "fread", "fgets", "scanf", "fscanf"};
  return any_of(identifiersOf(Symbol), [](StringRef Identifier) { return is_contained(Names, Identifier); });
}

bool isLibraryWithoutSource(const GlobalValue &Symbol) {
  const auto *F = dyn_cast<Function>(&Symbol);
  return F && F->isDeclaration() && F->hasFnAttribute(SystemAttribute) &&
         !F->hasFnAttribute(InlinePtxAttribute) && checkCallee(*F);
}

bool isPlainlyUnsupported(Function &F, const UnitFacts &Facts) {
  auto IsOutOfReach = [&](const GlobalVariable *V) {
    if (checkVariable(*V, nullptr))
      return true;
    if (V->isConstant() || V->isThreadLocal() || V->hasAttribute(SharedAttribute))
      return false;
    const auto Found = Facts.Variables.find(V->getName().str());
    return Found != Facts.Variables.end() &&
           !findRefusals(Facts.Tables, Found->second.Reference, Found->second.Name).empty();
  };
  return checkCallee(F) || any_of(instructions(F), [&](Instruction &I) {
           const auto *Call = dyn_cast<CallBase>(&I);
           return (Call ? Call->isInlineAsm() : checkOperation(I).has_value()) ||
                  any_of(variablesOf(I), IsOutOfReach);
         });
}

Illegal findIllegal(Module &M, const UnitFacts &Facts, ArrayRef<KernelFacts> Kernels) {
  Checker Check(Facts);
  for (const KernelFacts &Kernel : Kernels)
    Check.check(Kernel, *M.getFunction(Kernel.Body));
  return std::move(Check.Result);
}

} // namespace kernelc
