#include "Portable/X86Assembly.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace kernelc {
namespace {

/// What `$N` names.
struct Operand {
  Value *In = nullptr;      ///< Its value on entry, if it has one.
  Value *Address = nullptr; ///< Set for an operand in memory.
  unsigned Argument = 0;    ///< Which of the call's arguments is one of those two.
  bool IsOutput = false;
};

SmallVector<Operand> readOperands(CallInst &Call, const InlineAsm &Assembly) {
  SmallVector<Operand> Operands;
  unsigned NextArgument = 0;
  for (const InlineAsm::ConstraintInfo &Constraint : Assembly.ParseConstraints()) {
    if (Constraint.Type == InlineAsm::isClobber)
      continue;
    Operand &Current = Operands.emplace_back();
    Current.IsOutput = Constraint.Type == InlineAsm::isOutput;
    Current.Argument = NextArgument;
    if (Constraint.hasArg())
      (Constraint.isIndirect ? Current.Address : Current.In) = Call.getArgOperand(NextArgument++);
    const auto &Codes =
        Constraint.isMultipleAlternative ? Constraint.multipleAlternatives.front().Codes : Constraint.Codes;
    if (unsigned Tied = 0;
        !Codes.empty() && !StringRef(Codes.front()).getAsInteger(10, Tied) && Tied < Operands.size())
      Operands[Tied].In = Current.In;
  }
  return Operands;
}

/// Empty assembly hides values from the optimiser: each output is the input tied to it.
bool lowerEmpty(CallInst &Call, const InlineAsm &Assembly, ArrayRef<Operand> Operands) {
  SmallVector<Value *> Results;
  SmallVector<Type *> Types;
  for (const Operand &Each : Operands) {
    if (!Each.IsOutput || Each.Address)
      continue;
    if (!Each.In)
      return false;
    Results.push_back(Each.In);
    Types.push_back(Each.In->getType());
  }
  auto *Several = dyn_cast<StructType>(Call.getType());
  if (Several ? !equal(Several->elements(), Types) : !Results.empty() && Types[0] != Call.getType())
    return false;

  IRBuilder<> B(&Call);
  for (const Operand &Each : Operands)
    if (Each.IsOutput && Each.Address && Each.In)
      B.CreateAlignedStore(Each.In, Each.Address, Each.Address->getPointerAlignment(Call.getDataLayout()));
  if (Assembly.getConstraintString().contains("~{memory}"))
    B.CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
  if (Several) {
    Value *All = PoisonValue::get(Several);
    for (auto [Index, Result] : enumerate(Results))
      All = B.CreateInsertValue(All, Result, Index);
    Call.replaceAllUsesWith(All);
  } else if (!Results.empty()) {
    Call.replaceAllUsesWith(Results[0]);
  }
  return true;
}

/// AT&T order: the sources reversed, then the destination, which must be `$0`.
bool lowerInstruction(CallInst &Call, StringRef Text, ArrayRef<Operand> Operands) {
  auto [Mnemonic, List] = Text.split(' ');
  SmallVector<Value *, 3> Values;
  unsigned Index = 0;
  for (StringRef Name : split(List, ',')) {
    Name = Name.trim();
    if (!Name.consume_front("$") || Name.getAsInteger(10, Index) || Index >= Operands.size())
      return false;
    Values.push_back(Operands[Index].In);
  }
  auto Sources = [&](size_t Given, size_t Read) {
    return Values.size() == Given && all_of(ArrayRef(Values).take_front(Read),
                                            [&](Value *V) { return V && V->getType() == Call.getType(); });
  };
  bool IsPacked = (Call.getType()->getScalarType()->isFloatTy() && Mnemonic.consume_back("ps")) ||
                  (Call.getType()->getScalarType()->isDoubleTy() && Mnemonic.consume_back("pd"));
  if (Index != 0 || !IsPacked)
    return false;

  IRBuilder<> B(&Call);
  bool HasThree = Mnemonic.consume_front("v");
  if ((Mnemonic == "min" || Mnemonic == "max") && Sources(HasThree ? 3 : 2, 2)) {
    Value *Wins =
        B.CreateFCmp(Mnemonic == "min" ? CmpInst::FCMP_OLT : CmpInst::FCMP_OGT, Values[1], Values[0]);
    Call.replaceAllUsesWith(B.CreateSelect(Wins, Values[1], Values[0]));
    return true;
  }
  if (Mnemonic == "fmadd231" && Sources(3, 3)) {
    Call.replaceAllUsesWith(B.CreateFMA(Values[0], Values[1], Values[2]));
    return true;
  }
  return false;
}

/// `cpuid` or `xgetbv`, perhaps between the moves that save a register. Compilers' headers write those.
bool asksAboutProcessor(StringRef Text) {
  SmallVector<StringRef> Statements;
  SplitString(Text, Statements, ";\n");
  const auto Asks = [](StringRef Statement) { return is_contained({"cpuid", "xgetbv"}, Statement.trim()); };
  return any_of(Statements, Asks) && all_of(Statements, [&](StringRef Statement) {
           Statement = Statement.trim();
           return Statement.empty() || Asks(Statement) || Statement.starts_with("xchg") ||
                  Statement.starts_with("mov") || Statement.starts_with("push") ||
                  Statement.starts_with("pop");
         });
}

/// All zeros: a processor with no name, no extensions and no known caches, for which libraries have defaults.
void answerWithZeros(CallInst &Call, ArrayRef<Operand> Operands) {
  IRBuilder<> B(&Call);
  for (const Operand &Each : Operands)
    if (Each.IsOutput && Each.Address)
      B.CreateStore(Constant::getNullValue(Call.getParamElementType(Each.Argument)), Each.Address);
  if (!Call.getType()->isVoidTy())
    Call.replaceAllUsesWith(Constant::getNullValue(Call.getType()));
  Call.eraseFromParent();
}

} // namespace

void lowerX86Assembly(CallInst &Call) {
  const auto &Assembly = *cast<InlineAsm>(Call.getCalledOperand());
  StringRef Text = Assembly.getAsmString().trim();
  SmallVector<Operand> Operands = readOperands(Call, Assembly);
  if (asksAboutProcessor(Text))
    return answerWithZeros(Call, Operands);
  bool DoesNothing =
      Text.empty() || Text == "nop" || Text == "pause" || (Text.starts_with("#") && !Text.contains('\n'));
  if (DoesNothing ? lowerEmpty(Call, Assembly, Operands)
                  : Assembly.getDialect() == InlineAsm::AD_ATT && lowerInstruction(Call, Text, Operands))
    Call.eraseFromParent();
}

} // namespace kernelc
