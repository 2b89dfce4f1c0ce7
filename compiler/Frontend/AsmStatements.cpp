// Clang checks an `asm` statement against the host's processor, and would refuse PTX's constraints. So the
// statement's tokens become a call, of functions in <kernelc/detail/cuda/asm.hpp>, before the parser sees
// them:
//
//   asm volatile("shl.b32 %0, %1, %2;" : "=r"(y) : "r"(x + 1), "n"(4) : "memory");
//   asm_volatile("shl.b32 %0, %1, %2;", asm_out<'r'>((y)), asm_in<'r'>((x + 1)), asm_immediate<(4)>());
#include "Frontend/AsmStatements.h"

#include "Frontend/Diagnostics.h"

#include "clang/Lex/LiteralSupport.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace clang;

namespace kernelc {
namespace {

using Tokens = ArrayRef<Token>;

struct Operand {
  Tokens Constraint;
  Tokens Expression; ///< With its parentheses.
  bool IsOutput = false;
};

struct Statement {
  Tokens Text;
  SmallVector<Operand> Operands;
  bool HasSideEffects = false;
  SourceLocation Malformed; ///< Where the operands stop making sense, if they do.
};

int depthChange(const Token &Next) { return int{Next.is(tok::l_paren)} - int{Next.is(tok::r_paren)}; }

/// The qualifier and all between the parentheses. If it is no such statement, up to the token that shows
/// that.
SmallVector<Token> readStatement(Preprocessor &PP) {
  SmallVector<Token> Read;
  do
    PP.Lex(Read.emplace_back());
  while (Read.back().is(tok::kw_volatile));
  for (int Depth = depthChange(Read.back()); Depth > 0 && !Read.back().isOneOf(tok::eof, tok::eod);
       Depth += depthChange(Read.back()))
    PP.Lex(Read.emplace_back());
  return Read;
}

Tokens takeStrings(Tokens &Rest) {
  const Tokens Strings = Rest.take_while([](const Token &Next) { return Next.is(tok::string_literal); });
  Rest = Rest.drop_front(Strings.size());
  return Strings;
}

Tokens takeParenthesized(Tokens &Rest) {
  if (Rest.empty() || Rest.front().isNot(tok::l_paren))
    return {};
  std::size_t Length = 1;
  for (int Depth = 1; Depth > 0; ++Length)
    Depth += depthChange(Rest[Length]);
  return std::exchange(Rest, Rest.drop_front(Length)).take_front(Length);
}

std::string valueOf(Tokens Strings, Preprocessor &PP) {
  return Strings.empty() ? "" : StringLiteralParser(Strings, PP).GetString().str();
}

/// `Inside` is what stands between the statement's parentheses.
Statement parse(Tokens Inside) {
  enum Section : std::uint8_t { Text, Outputs, Inputs, Clobbers };
  Statement Parsed;
  Parsed.Text = takeStrings(Inside);
  for (int Current = Text; !Inside.empty();) {
    const Token &First = Inside.front();
    if (First.isOneOf(tok::colon, tok::coloncolon, tok::comma)) {
      Current += First.is(tok::coloncolon) ? 2 : int{First.is(tok::colon)};
      Inside = Inside.drop_front();
      continue;
    }
    const Tokens Strings = takeStrings(Inside);
    const Tokens Expression = takeParenthesized(Inside);
    if (Strings.empty() || Current == Text || Current > Clobbers ||
        Expression.empty() != (Current == Clobbers)) {
      Parsed.Malformed = First.getLocation();
      break;
    }
    if (Current == Clobbers)
      Parsed.HasSideEffects = true;
    else
      Parsed.Operands.push_back({Strings, Expression, Current == Outputs});
  }
  Parsed.HasSideEffects |= llvm::none_of(Parsed.Operands, std::mem_fn(&Operand::IsOutput));
  return Parsed;
}

/// Nearly all of PTX's opcodes have a dot in them, and none of x86's has. A symbol's name has no semicolon.
bool isPtx(StringRef Text) {
  static const llvm::Regex Instruction(
      R"((^|[;{}:]|\*/|)"
      "\n"
      R"()[[:space:]]*(@!?[^[:space:]]+[[:space:]]+)?)"
      R"(([a-z][a-z0-9_]*\.[a-z0-9]|\.(reg|pragma|shared|local|param)[^a-z]|(trap|exit|brkpt|bra|pmevent)[^a-z]))");
  return (Text.contains(';') && Instruction.match(Text)) || Text.trim() == "{" || Text.trim() == "}";
}

bool hasOnlyComments(StringRef Text) {
  static const llvm::Regex Comments("^([[:space:]]*(//[^\n]*|/\\*[^*]*\\*/))+[[:space:]]*$");
  return Comments.match(Text);
}

/// Without `volatile`, nvcc may move, merge or drop any statement that has outputs. kernelc must also know
/// what memory a kernel touches, and whether it depends on its thread, so it does that only to arithmetic on
/// the operands.
bool onlyComputes(StringRef Text) {
  static constexpr llvm::StringLiteral Opcodes[] = {
      "abs",  "add",   "and",  "bfe",  "bfi",   "bfind", "bmsk",  "brev",  "clz",      "cnot", "copysign",
      "cos",  "cvt",   "cvta", "div",  "dp2a",  "dp4a",  "ex2",   "fma",   "fns",      "lg2",  "lop3",
      "mad",  "mad24", "max",  "min",  "mov",   "mul",   "mul24", "neg",   "not",      "or",   "popc",
      "prmt", "rcp",   "reg",  "rem",  "rsqrt", "sad",   "selp",  "set",   "setp",     "shf",  "shl",
      "shr",  "sin",   "slct", "sqrt", "sub",   "szext", "tanh",  "testp", "vabsdiff", "vadd", "vmad",
      "vmax", "vmin",  "vshl", "vshr", "vsub",  "xor"};
  static const llvm::Regex CarryOrNamedRegister(R"(\.cc|%[^0-9])");
  return !CarryOrNamedRegister.match(Text) && llvm::all_of(llvm::split(Text, ';'), [](StringRef Instruction) {
    Instruction = Instruction.ltrim(" \t\n{}.");
    return Instruction.empty() || llvm::is_contained(Opcodes, Instruction.split('.').first);
  });
}

class Rewriter {
public:
  Rewriter(Preprocessor &PP, SourceLocation Keyword) : PP(PP), Keyword(Keyword) {}

  void keep(Tokens Read) {
    add(tok::raw_identifier, "__asm__");
    llvm::append_range(Result, Read);
  }

  void addCall(StringRef Function, const Statement &Parsed) {
    if (Parsed.Malformed.isValid())
      reportError(PP.getDiagnostics(), Parsed.Malformed, diag::MalformedPtxOperand());
    addName(Function);
    add(tok::l_paren);
    llvm::append_range(Result, Parsed.Text);
    for (const Operand &Each : Parsed.Operands)
      addOperand(Each);
    add(tok::r_paren);
  }

  void handToParser() {
    auto Copy = std::make_unique<Token[]>(Result.size());
    llvm::copy(Result, Copy.get());
    PP.EnterTokenStream(std::move(Copy), Result.size(), /*DisableMacroExpansion=*/true, /*IsReinject=*/false);
  }

private:
  void add(tok::TokenKind Kind, StringRef Spelling = "") {
    Token &Made = Result.emplace_back();
    Made.startToken();
    Made.setKind(Kind);
    PP.CreateString(Spelling.empty() ? tok::getPunctuatorSpelling(Kind) : Spelling, Made, Keyword, Keyword);
    if (Kind == tok::raw_identifier)
      PP.LookUpIdentifierInfo(Made);
  }

  void addName(StringRef Function) {
    for (const StringRef Part : {StringRef("kernelc"), StringRef("detail"), StringRef("cuda"), Function}) {
      add(tok::coloncolon);
      add(tok::raw_identifier, Part);
    }
  }

  void addOperand(const Operand &Each) {
    const std::string Constraint = valueOf(Each.Constraint, PP);
    StringRef Letter = Constraint;
    const bool IsRead = !Letter.consume_front("=");
    const bool IsWritten = !IsRead || Letter.consume_front("+");
    // PTX has a register for each value, so an output never shares one with an input.
    Letter.consume_front("&");
    const bool IsImmediate = Letter == "n" && !IsWritten;
    if (IsWritten != Each.IsOutput || !(IsImmediate || llvm::is_contained({"h", "r", "l", "f", "d"}, Letter)))
      return reportError(PP.getDiagnostics(), Each.Constraint.front().getLocation(),
                         diag::UnknownPtxConstraint(Constraint));
    add(tok::comma);
    addName(IsImmediate ? "asm_immediate" : !IsWritten ? "asm_in" : IsRead ? "asm_in_out" : "asm_out");
    add(tok::less);
    if (IsImmediate)
      llvm::append_range(Result, Each.Expression);
    else
      add(tok::char_constant, ("'" + Letter + "'").str());
    add(tok::greater);
    add(tok::l_paren);
    if (!IsImmediate)
      llvm::append_range(Result, Each.Expression);
    add(tok::r_paren);
  }

  Preprocessor &PP;
  SourceLocation Keyword;
  SmallVector<Token> Result;
};

} // namespace

void rewriteAsmStatement(Preprocessor &PP, SourceLocation Keyword) {
  const SmallVector<Token> Read = readStatement(PP);
  const Tokens Parenthesized =
      Tokens(Read).drop_while([](const Token &Next) { return Next.is(tok::kw_volatile); });
  const bool IsWhole = Parenthesized.front().is(tok::l_paren) && Parenthesized.back().is(tok::r_paren);
  const Statement Parsed = parse(IsWhole ? Parenthesized.drop_front().drop_back() : Tokens());
  const std::string Text = valueOf(Parsed.Text, PP);
  // An empty statement only hides its operands from the optimiser. With "r" alone, x86's own does that
  // everywhere.
  const bool HidesRegisters =
      Text.empty() && !Parsed.Text.empty() && llvm::any_of(Parsed.Operands, [&](const Operand &Each) {
        return llvm::is_contained({"h", "l", "f", "d"}, StringRef(valueOf(Each.Constraint, PP)).ltrim("=+"));
      });

  Rewriter Output(PP, Keyword);
  if (HidesRegisters || hasOnlyComments(Text))
    Output.addCall("asm_empty", Parsed);
  else if (isPtx(Text))
    Output.addCall(Parsed.HasSideEffects || Read.front().is(tok::kw_volatile) || !onlyComputes(Text)
                       ? "asm_volatile"
                       : "asm_pure",
                   Parsed);
  else
    Output.keep(Read);
  Output.handToParser();
}

} // namespace kernelc
