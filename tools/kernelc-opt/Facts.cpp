#include "Facts.h"

#include "IR/IRHelpers.h"

using namespace llvm;

namespace kernelc {
namespace {

using enum format::type_kind;

constexpr StringLiteral KernelAttribute = "kernel";

struct Container {
  StringLiteral Opening;
  format::type_kind Kind;
  unsigned Size;
};
constexpr Container Containers[] = {
    {"pointer<", pointer, 8}, {"reference<", reference, 8}, {"unique<", unique, 8}, {"span<", span, 16},
    {"buffer<", buffer, 24},  {"vector<", vector, 24},      {"string<", string, 32}};

format::type_id addType(TypeTables &Tables, format::type Type) {
  Tables.Types.push_back(std::move(Type));
  Tables.Identities.emplace_back();
  return Tables.Types.size() - 1;
}

format::type makeType(format::type_kind Kind, std::uint64_t Size, format::type_id Element = format::no_type) {
  format::type Type;
  Type.kind = Kind;
  Type.size = Size;
  Type.align = MinAlign(Size, 8);
  Type.element = Element;
  return Type;
}

bool consume(StringRef &Text, StringRef Token) { return (Text = Text.ltrim()).consume_front(Token); }

std::optional<format::type> parseMembers(StringRef &Text, TypeTables &Tables);

std::optional<format::type> parseType(StringRef &Text, TypeTables &Tables) {
  if (consume(Text, "{")) {
    std::optional<format::type> Record = parseMembers(Text, Tables);
    return consume(Text, "}") ? Record : std::nullopt;
  }
  for (const Container &Known : Containers) {
    if (!consume(Text, Known.Opening))
      continue;
    const std::optional<format::type> Element = parseType(Text, Tables);
    if (!Element || !consume(Text, ">"))
      return std::nullopt;
    return makeType(Known.Kind, Known.Size, addType(Tables, *Element));
  }
  std::uint64_t Size = 0;
  return Text.consumeInteger(10, Size) ? std::nullopt : std::optional(makeType(bytes, Size));
}

std::optional<format::type> parseMembers(StringRef &Text, TypeTables &Tables) {
  format::type Record = makeType(record, 0);
  for (bool HasMore = !Text.empty(); HasMore; HasMore = consume(Text, ",")) {
    const std::optional<format::type> Member = parseType(Text, Tables);
    if (!Member)
      return std::nullopt;
    const std::uint64_t Offset = alignTo(Record.size, Member->align);
    Record.fields.push_back(
        {"member" + std::to_string(Record.fields.size()), Offset, addType(Tables, *Member)});
    Record.size = Offset + Member->size;
  }
  Record.size = alignTo(Record.size, Record.align);
  return Record;
}

} // namespace

Error readFacts(Compilation &C, Code &K) {
  TypeTables &Tables = C.Facts.Tables;
  const DenseSet<const Function *> Recursive = findRecursive(*K.IR);
  for (Function &F : *K.IR) {
    const bool IsEntry = F.getCallingConv() == CallingConv::PTX_Kernel;
    if (!IsEntry && !F.hasFnAttribute(KernelAttribute))
      continue;
    StringRef Text = F.getFnAttribute(KernelAttribute).getValueAsString();
    const std::optional<format::type> Block = parseMembers(Text, Tables);
    if (!Block || !Text.empty())
      return createStringError("cannot parse the parameters of '" + F.getName() + "' at '" + Text + "'");

    KernelFacts &Kernel = C.Facts.Kernels.emplace_back();
    Kernel.Name = Kernel.Body = F.getName();
    Kernel.MaxThreads = F.getFnAttributeAsParsedInteger("nvvm.maxntid");
    Kernel.Arguments.Size = Block->size;
    for (const format::field &Member : Block->fields)
      Kernel.Arguments.Parameters.push_back(
          {Member.name, Member.type, static_cast<std::uint32_t>(Member.offset)});

    KernelCode &Compiled = K.Kernels.emplace_back();
    Compiled.Traits = findCodeTraits(F, Recursive);
    format::entry &Entry = Compiled.Entries.emplace_back();
    Entry.kind = IsEntry ? format::entry_kind::tuned : format::entry_kind::general;
    Entry.symbol = F.getName();
  }
  for (const GlobalVariable &V : K.IR->globals()) {
    const format::type_id Content =
        addType(Tables, makeType(bytes, K.IR->getDataLayout().getTypeAllocSize(V.getValueType())));
    VariableFacts &Variable = C.Facts.Variables[V.getName().str()];
    Variable.Name = V.getName();
    Variable.Reference = addType(Tables, makeType(reference, 8, Content));
  }
  return Error::success();
}

} // namespace kernelc
