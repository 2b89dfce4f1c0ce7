#include "Gpu/PtxStatements.h"

#include "IR/IRHelpers.h"
#include "IR/InlinePtx.h"
#include "Unit/Unit.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace kernelc {

static std::string registerClass(const Type &T) {
  if (T.isFloatTy() || T.isDoubleTy())
    return T.isFloatTy() ? "f" : "d";
  if (T.isPointerTy() || T.getPrimitiveSizeInBits() == 64)
    return "l";
  return T.getPrimitiveSizeInBits() == 32 ? "r" : "h";
}

/// PTX has no register below 16 bits.
static Type *registerType(Type *T) {
  return T->isIntegerTy() && T->getIntegerBitWidth() < 16 ? Type::getInt16Ty(T->getContext()) : T;
}

/// Whether the text is one of the instructions that <kernelc/fast_math.hpp> uses, or of their relatives. They
/// only compute, so they may move and merge like any arithmetic, unless they name a register of their own.
static bool isFastMathInstruction(StringRef Ptx) {
  static const Regex OnOperands(
      R"(^(ex2|lg2|sin|cos|tanh|sqrt|rsqrt|rcp|div)\.[.a-z0-9]+ +%0(, *%[0-9]+)+;$)");
  return OnOperands.match(Ptx.trim());
}

namespace {

/// The operands as LLVM takes them: first every register that is written, and then every one that is read.
struct AssemblyOperands {
  SmallVector<Type *> Written;
  SmallVector<Value *> Read;
  SmallVector<std::string> Constraints;
  SmallVector<std::string> Spellings; ///< What each `%N` of the text becomes.

  /// With `WritesEarly`, no input shares a register with what is written.
  AssemblyOperands(IRBuilderBase &B, CallInst &Call, const PtxForm &Form, bool WritesEarly)
      : Written(map_to_vector(writtenTypesOf(*Call.getCalledFunction()), registerType)) {
    for (const Type *Register : Written)
      Constraints.push_back((WritesEarly ? "=&" : "=") + registerClass(*Register));
    const Use *NextArgument = Call.arg_begin() + 1;
    unsigned NextWritten = 0;
    for (const PtxOperand &Operand : Form.Operands) {
      SmallVector<std::string> Registers;
      for (unsigned Index = 0; Index < Operand.registers(); ++Index) {
        Value *Given = Operand.isRead() ? (NextArgument++)->get() : nullptr;
        if (Operand.Role == PtxRole::immediate) {
          Registers.push_back(itostr(cast<ConstantInt>(Given)->getSExtValue()));
          continue;
        }
        const unsigned Number = Operand.isWritten() ? NextWritten++ : Constraints.size();
        Registers.push_back("${" + utostr(Number) + "}");
        if (!Given)
          continue;
        Read.push_back(B.CreateZExtOrBitCast(Given, registerType(Given->getType())));
        Constraints.push_back(Operand.isWritten() ? utostr(Number) : registerClass(*Given->getType()));
      }
      Spellings.push_back(Operand.Length ? "{" + join(Registers, ", ") + "}" : Registers.front());
    }
  }
};

} // namespace

/// The results of the assembly, in the type that the statement's call had.
static Value *convertResults(IRBuilderBase &B, CallInst &Assembly, Type &Wanted) {
  if (!Wanted.isStructTy())
    return B.CreateTruncOrBitCast(&Assembly, &Wanted);
  Value *Results = PoisonValue::get(&Wanted);
  for (auto [Index, Narrow] : enumerate(Wanted.subtypes())) {
    Value *Register = Assembly.getType()->isStructTy() ? B.CreateExtractValue(&Assembly, Index) : &Assembly;
    Results = B.CreateInsertValue(Results, B.CreateTruncOrBitCast(Register, Narrow), Index);
  }
  return Results;
}

static Value *emitAssembly(IRBuilderBase &B, CallInst &Call) {
  StringRef Source;
  getConstantStringInfo(Call.getArgOperand(0), Source);
  const PtxForm Form = ptxFormOf(*Call.getCalledFunction());
  // One instruction may write a result before the next has read its inputs.
  AssemblyOperands Operands(B, Call, Form, /*WritesEarly=*/Source.count(';') > 1);
  std::string Text;
  parsePtxText(
      Source, [&](char Character) { Text.append(Character == '$' ? 2 : 1, Character); },
      [&](unsigned Number) { Text += Operands.Spellings[Number]; });

  const bool OnlyComputes = Form.Effect == PtxEffect::none || isFastMathInstruction(Source);
  if (!OnlyComputes)
    Operands.Constraints.push_back("~{memory}");
  Type *Returned = Operands.Written.empty()       ? B.getVoidTy()
                   : Operands.Written.size() == 1 ? Operands.Written.front()
                                                  : StructType::get(B.getContext(), Operands.Written);
  FunctionType *Signature =
      FunctionType::get(Returned, map_to_vector(Operands.Read, std::mem_fn(&Value::getType)), false);
  CallInst *Assembly = B.CreateCall(
      InlineAsm::get(Signature, Text, join(Operands.Constraints, ","), !OnlyComputes), Operands.Read);
  if (OnlyComputes) {
    Assembly->setDoesNotAccessMemory();
    Assembly->setDoesNotThrow();
    Assembly->addFnAttr(Attribute::WillReturn);
  } else {
    Assembly->setConvergent();
  }
  if (Form.Effect == PtxEffect::writes_block_memory)
    Assembly->addFnAttr(Attribute::get(B.getContext(), WritesBlockMemoryAttribute));
  return convertResults(B, *Assembly, *Call.getType());
}

void lowerPtxStatements(Module &M) {
  for (const Function &F : M)
    if (F.hasFnAttribute(InlinePtxAttribute))
      replaceCalls(M, F.getName(), emitAssembly);
}

} // namespace kernelc
