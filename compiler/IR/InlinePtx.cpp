#include "IR/InlinePtx.h"

#include "Unit/Unit.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace kernelc {

SmallVector<Type *> writtenTypesOf(const Function &F) {
  Type *Returned = F.getReturnType();
  if (Returned->isVoidTy() || Returned->isStructTy())
    return to_vector(Returned->subtypes());
  return {Returned};
}

PtxForm ptxFormOf(const Function &F) {
  PtxForm Form;
  const StringRef Spelling = F.getFnAttribute(InlinePtxAttribute).getValueAsString();
  if (Spelling.empty()) { // As in units of version 1.
    Form.Operands.append(writtenTypesOf(F).size(), {PtxRole::result});
    Form.Operands.append(F.arg_size() - 1, {PtxRole::input});
    return Form;
  }
  Form.Effect = static_cast<PtxEffect>(Spelling.front());
  for (const StringRef Part : drop_begin(split(Spelling, ','))) {
    PtxOperand &Operand = Form.Operands.emplace_back(static_cast<PtxRole>(Part.front()));
    Part.drop_front().getAsInteger(10, Operand.Length);
  }
  return Form;
}

static std::string spell(const PtxForm &Form) {
  std::string Spelling(1, static_cast<char>(Form.Effect));
  for (const PtxOperand &Operand : Form.Operands)
    Spelling +=
        std::string{',', static_cast<char>(Operand.Role)} + (Operand.Length ? utostr(Operand.Length) : "");
  return Spelling;
}

/// The name follows from the form and the type, so that the declarations of several units can be linked.
static Function &declare(Module &M, const PtxForm &Form, FunctionType &Signature) {
  const std::string Spelling = spell(Form);
  std::string Identity = Spelling;
  raw_string_ostream(Identity) << Signature;
  auto &F = *cast<Function>(
      M.getOrInsertFunction("kernelc.ptx." + utohexstr(xxh3_64bits(Identity)), &Signature).getCallee());
  F.addFnAttr(InlinePtxAttribute, Spelling);
  F.addFnAttr(SystemAttribute);
  F.setDoesNotThrow();
  return F;
}

SmallVector<Value *> createInlinePtx(IRBuilderBase &B, Value *Text, const PtxForm &Form,
                                     ArrayRef<Value *> Read, ArrayRef<Type *> Written) {
  SmallVector<Value *> Arguments{Text};
  append_range(Arguments, Read);
  Type *Returned = Written.empty() ? B.getVoidTy() : StructType::get(B.getContext(), Written);
  FunctionType *Signature =
      FunctionType::get(Returned, map_to_vector(Arguments, std::mem_fn(&Value::getType)), false);
  CallInst *Call = B.CreateCall(&declare(*B.GetInsertBlock()->getModule(), Form, *Signature), Arguments);
  return map_to_vector(seq<unsigned>(Written.size()),
                       [&](unsigned Index) { return B.CreateExtractValue(Call, Index); });
}

static Type *typeFor(IRBuilderBase &B, detail::ptx_type Kind) {
  Type *const Types[] = {B.getInt8Ty(),  B.getInt16Ty(),  B.getInt32Ty(), B.getInt64Ty(),
                         B.getFloatTy(), B.getDoubleTy(), B.getPtrTy()};
  return Types[static_cast<std::size_t>(Kind)];
}

static void replaceStatement(CallInst &Call) {
  IRBuilder<> B(&Call);
  auto ConstantAt = [&](unsigned Position) {
    return static_cast<unsigned>(cast<ConstantInt>(Call.getArgOperand(Position))->getZExtValue());
  };
  constexpr unsigned FirstCode = 2;
  const unsigned Count = (Call.arg_size() - FirstCode) / 2;
  PtxForm Form{static_cast<PtxEffect>(ConstantAt(1)), {}};
  SmallVector<Value *> Read;
  SmallVector<Type *> Written;
  SmallVector<Value *> Destinations;
  for (unsigned Position = FirstCode; Position < FirstCode + Count; ++Position) {
    const unsigned Code = ConstantAt(Position);
    const PtxOperand &Operand =
        Form.Operands.emplace_back(detail::ptx_role_of(Code), detail::ptx_length_of(Code));
    Type *Element = typeFor(B, detail::ptx_type_of(Code));
    for (unsigned Index = 0; Index < Operand.registers(); ++Index) {
      Value *Address = B.CreateConstInBoundsGEP1_32(Element, Call.getArgOperand(Position + Count), Index);
      if (Operand.isRead())
        Read.push_back(B.CreateAlignedLoad(Element, Address, Align(1)));
      if (Operand.isWritten()) {
        Written.push_back(Element);
        Destinations.push_back(Address);
      }
    }
  }
  for (auto [Result, Address] :
       zip_equal(createInlinePtx(B, Call.getArgOperand(0), Form, Read, Written), Destinations))
    B.CreateAlignedStore(Result, Address, Align(1));
  Call.eraseFromParent();
}

void replacePtxStatements(Function &Instance) {
  for (User *Caller : to_vector(Instance.users())) {
    if (auto *Invoke = dyn_cast<InvokeInst>(Caller))
      Caller = changeToCall(Invoke);
    if (auto *Call = dyn_cast<CallInst>(Caller))
      replaceStatement(*Call);
  }
}

void parsePtxText(StringRef Text, function_ref<void(char)> OnCharacter,
                  function_ref<void(unsigned)> OnOperand) {
  while (!Text.empty()) {
    const char Next = Text.front();
    Text = Text.drop_front();
    if (unsigned Number = 0; Next == '%' && !Text.consume_front("%") && !Text.consumeInteger(10, Number))
      OnOperand(Number);
    else
      OnCharacter(Next);
  }
}

} // namespace kernelc
