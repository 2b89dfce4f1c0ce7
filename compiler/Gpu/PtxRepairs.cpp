// These repairs work on text, because the back end makes the offending lines itself. It negates in 16 bits
// when it expands a saturating subtraction, for example, so no pass over the IR could find every negation.
#include "Gpu/PtxRepairs.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdint>

using namespace llvm;

namespace kernelc {
namespace {

struct NarrowOperation {
  StringLiteral Opcode;
  StringLiteral WideOpcode;
  bool IsSigned;
  bool IsPacked = false; ///< It works on two halves of a register.
};

/// The assembler of CUDA 13.0, which is also the driver's, gets these 16-bit operations wrong. It lets the
/// negation of -32768 keep a 17th bit, also where it finds that a subtraction is from zero. It converts the
/// result of `abs` to a float as if that were signed. For sm_90, it drops a comparison that follows `min` or
/// `max`. It loses a packed addition whose lower half is then extracted. The hardware's registers have 32
/// bits, so the wide forms cost little.
constexpr NarrowOperation NarrowOperations[] = {
    {"neg.s16", "neg.s32", true},         {"sub.s16", "sub.s32", true},
    {"abs.s16", "abs.s32", true},         {"min.s16", "min.s32", true},
    {"min.u16", "min.u32", false},        {"max.s16", "max.s32", true},
    {"max.u16", "max.u32", false},        {"add.s16x2", "add.s32", true, true},
    {"min.s16x2", "min.s32", true, true}, {"min.u16x2", "min.u32", false, true},
    {"max.s16x2", "max.s32", true, true}, {"max.u16x2", "max.u32", false, true}};

/// Writes `Operands[0] = Operation(Operands[1], ...)`, computed in 32 bits.
void writeWidened(const NarrowOperation &Operation, ArrayRef<StringRef> Operands, raw_ostream &Out) {
  Out << "\t{ .reg .b32 %wide<2>; ";
  SmallVector<std::string, 2> Inputs;
  for (auto [Index, Operand] : enumerate(Operands.drop_front())) {
    if (std::int64_t Number = 0; !Operand.getAsInteger(0, Number)) {
      Inputs.push_back(std::to_string(Operation.IsSigned ? std::int16_t(Number) : std::uint16_t(Number)));
      continue;
    }
    Inputs.push_back("%wide" + std::to_string(Index));
    Out << (Operation.IsSigned ? "cvt.s32.s16 " : "cvt.u32.u16 ") << Inputs.back() << ", " << Operand << "; ";
  }
  Out << Operation.WideOpcode << " %wide0, " << join(Inputs, ", ") << "; cvt.u16.u32 " << Operands.front()
      << ", %wide0; }\n";
}

/// The same for a packed operation, whose operands are always registers.
void writeHalves(const NarrowOperation &Operation, ArrayRef<StringRef> Operands, raw_ostream &Out) {
  Out << "\t{ .reg .b16 %half<4>; mov.b32 {%half0, %half1}, " << Operands[1] << "; mov.b32 {%half2, %half3}, "
      << Operands[2] << ";\n";
  writeWidened(Operation, {"%half0", "%half0", "%half2"}, Out);
  writeWidened(Operation, {"%half1", "%half1", "%half3"}, Out);
  Out << "\tmov.b32 " << Operands[0] << ", {%half0, %half1}; }\n";
}

/// Returns whether the line is one instruction from `NarrowOperations`, in the back end's own layout. Inline
/// PTX is the author's, and stays as it is.
bool widenIfNarrow(StringRef Line, raw_ostream &Out) {
  auto [Opcode, Rest] = Line.ltrim('\t').split(" \t");
  const auto *Operation =
      find_if(NarrowOperations, [&](const NarrowOperation &Narrow) { return Narrow.Opcode == Opcode; });
  if (Operation == std::end(NarrowOperations) || !Rest.consume_back(";") || Rest.contains(';'))
    return false;
  SmallVector<StringRef, 3> Operands;
  SplitString(Rest, Operands, ", ");
  (Operation->IsPacked ? writeHalves : writeWidened)(*Operation, Operands, Out);
  return true;
}

/// Zero for an operand that is none of the back end's registers.
unsigned widthOf(StringRef Operand) {
  return StringSwitch<unsigned>(Operand.rtrim("0123456789"))
      .Case("%rs", 16)
      .Case("%r", 32)
      .Case("%rd", 64)
      .Default(0);
}

/// A store may take the low bits of a wider register. But if a floating-point instruction wrote that
/// register, the assembler converts its value to an integer instead. So the bits go through an integer
/// instruction, which costs nothing. Returns whether the line is such a store, in the back end's own layout.
bool retypeIfTruncatingStore(StringRef Line, raw_ostream &Out) {
  auto [Opcode, Rest] = Line.ltrim('\t').split(" \t");
  auto [Address, Values] = Rest.split("], ");
  unsigned Stored = 0;
  if (!Opcode.starts_with("st.") || Opcode.rsplit(".b").second.getAsInteger(10, Stored) ||
      !Values.consume_back(";") || Values.contains(';'))
    return false;
  SmallVector<StringRef, 4> Operands;
  SplitString(Values, Operands, "{, }");
  if (none_of(Operands, [&](StringRef Operand) { return widthOf(Operand) > Stored; }))
    return false;

  Out << "\t{ ";
  SmallVector<std::string, 4> Sources(Operands.begin(), Operands.end());
  for (auto [Index, Source] : enumerate(Sources))
    if (const unsigned Width = widthOf(Source); Width > Stored) {
      Out << formatv(".reg .b{0} %bits{1}; cvt.u{0}.u{0} %bits{1}, {2}; ", Width, Index, Source);
      Source = "%bits" + std::to_string(Index);
    }
  Out << Opcode << " \t" << Address << "], "
      << (Values.starts_with('{') ? "{" + join(Sources, ", ") + "}" : Sources.front()) << "; }\n";
  return true;
}

} // namespace

std::string repairPtx(StringRef Ptx) {
  std::string Repaired;
  raw_string_ostream Out(Repaired);
  for (StringRef Line : split(Ptx.rtrim('\n'), '\n')) {
    // LLVM writes this hint for a load that it widened over a gap, whatever the PTX version. It needs 8.3.
    if (Line.starts_with("\t.pragma \"used_bytes_mask") || widenIfNarrow(Line, Out) ||
        retypeIfTruncatingStore(Line, Out))
      continue;
    // In PTX, as in a file name under -g, a string ends at its first quote even after a backslash.
    Out << join(split(Line, R"(\")"), R"(\042)") << '\n';
  }
  return Repaired;
}

} // namespace kernelc
