#include "Analysis/Contents.h"

#include "Unit/TypeQueries.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace kernelc {

using enum format::type_kind;

/// A bit for each eight bytes of such a part, set where they point to data. runtime/marshal/libstdcxx.hpp has
/// the layouts.
static unsigned pointerWords(format::type_kind Kind) {
  switch (Kind) {
  case pointer:
  case reference:
  case span:
  case string:
  case forward_list:
  case unique:
  case buffer:
  case resident:
    return 0b1;
  case string_view:
  case valarray:
    return 0b10;
  case list:
  case shared:
  case weak:
    return 0b11;
  case vector:
    return 0b111;
  case tree:
    return 0b1110;
  case bit_vector:
    return 0b10101;
  case hashtable:
    return 0b1000101;
  case deque:
    return 0b1111111101;
  case bytes:
  case record:
  case array:
  case function:
  case member_function:
  case vtable:
  case host_only:
  case choice:
  case counted:
  case refused:
  case erased:
    break;
  }
  return 0;
}

static bool isPointerWord(const format::type &T, std::int64_t Word) {
  return Word < 32 && (pointerWords(T.kind) >> Word & 1) != 0;
}

Contents::Contents(const TypeTables &Tables, const ArgumentBlock &Block) : Tables(Tables) {
  BlockType.kind = record;
  BlockType.size = Block.Size;
  for (const format::parameter &P : Block.Parameters)
    BlockType.fields.push_back({P.name, P.offset, P.type});
}

/// Of the bytes from `Begin` to `End`, which may start before the object and end after it.
Content Contents::contentOf(const format::type &Whole, std::int64_t Begin, std::int64_t End) const {
  Begin = std::max<std::int64_t>(Begin, 0);
  End = std::min(End, std::int64_t(Whole.size));
  if (Begin >= End)
    return Content::Data;
  if (Whole.kind == refused || Whole.kind == erased)
    return Content::MaybePointers;
  if (Whole.kind == array) {
    const format::type &Element = Tables.Types[Whole.element];
    const auto Size = std::int64_t(Element.size);
    const std::int64_t Start = Begin / Size * Size;
    return End - Start <= Size ? contentOf(Element, Begin - Start, End - Start) : contentOf(Element);
  }
  Content Found = Content::Data;
  for (const format::field &F : Whole.fields)
    if (F.type != format::no_type)
      Found = std::max(Found, contentOf(Tables.Types[F.type], Begin - std::int64_t(F.offset),
                                        End - std::int64_t(F.offset)));
  if (Whole.kind == choice)
    return std::min(Found, Content::MaybePointers);
  constexpr auto WordSize = std::int64_t(PointerSize);
  for (std::int64_t Word = Begin / WordSize; pointerWords(Whole.kind) && Word * WordSize < End; ++Word)
    if (isPointerWord(Whole, Word))
      return Content::Pointers;
  return Found;
}

/// A constant offset beyond the object may lie in a derived class, of which the type says nothing.
std::optional<Offsets> Contents::offsetsInElement(Pointee Holder, Offsets Where) const {
  const auto Size = std::int64_t(sizeOf(Holder));
  if (Size == 0)
    return std::nullopt;
  const bool IsInside = Where.First >= 0 && Where.First < Size;
  const bool MayBeBase = Holder.IsOneObject || Holder.Type->is_dynamic || (!Holder.IsOwned && !Where.Stride);
  if (!IsInside && MayBeBase && Where.First >= 0)
    return std::nullopt;
  if (Holder.IsOneObject || Holder.Type->is_dynamic)
    return IsInside && !(Holder.Type->is_dynamic && Where.Stride) ? std::optional(Where) : std::nullopt;
  return Offsets{mod(Where.First, Size), Where.Stride % Size ? Where.Stride : 0};
}

Content Contents::contentAt(Pointee Holder, Offsets Where, std::uint64_t Size) const {
  if (!Holder.Type)
    return Content::MaybePointers;
  const Content Whole = contentOf(*Holder.Type);
  if (Whole == Content::Data && !Holder.Type->is_dynamic)
    return Holder.IsOwned ? Content::Data : Content::Viewed;
  const std::optional<Offsets> Within = offsetsInElement(Holder, Where);
  if (!Within)
    return Content::MaybePointers;
  if (Size == 0 || Within->First + Size > Holder.Type->size)
    return std::max(Whole, Content::MaybePointers);
  if (Within->Stride)
    return std::min(Whole, Content::MaybePointers);
  return contentOf(*Holder.Type, Within->First, Within->First + std::int64_t(Size));
}

/// Nothing if the offsets may lie in parts of different kinds.
std::optional<Contents::Part> Contents::partAt(const format::type &Whole, Offsets Where) const {
  if (Whole.kind == array) {
    const format::type &Element = Tables.Types[Whole.element];
    return partAt(Element,
                  {Where.First % std::int64_t(Element.size), Where.Stride % Element.size ? Where.Stride : 0});
  }
  if (Whole.kind != record)
    return Where.Stride ? std::nullopt : std::optional(Part{&Whole, Where});
  for (const format::field &F : Whole.fields) {
    const std::int64_t Within = Where.First - std::int64_t(F.offset);
    // A base's size includes its tail padding, in which another field may lie.
    if (contentOf(Tables.Types[F.type], Within, Within + 1) == Content::Data)
      continue;
    std::optional<Part> Found = partAt(Tables.Types[F.type], {Within, Where.Stride});
    if (Found)
      Found->IsMutable |= F.is_mutable;
    return Found;
  }
  return std::nullopt;
}

std::optional<Pointee> Contents::pointerAt(Pointee Holder, Offsets Where) const {
  const std::optional<Offsets> Within = offsetsInElement(Holder, Where);
  const std::optional<Part> Found = Within ? partAt(*Holder.Type, *Within) : std::nullopt;
  if (!Found || Found->Within.First % PointerSize != 0)
    return std::nullopt;
  const format::type &T = *Found->Type;
  const std::int64_t Word = Found->Within.First / std::int64_t(PointerSize);
  if (!isPointerWord(T, Word))
    return std::nullopt;
  if (T.element == format::no_type)
    return Pointee();
  const format::type *Element = &Tables.Types[T.element];
  if (is_contained({vector, string, valarray, buffer}, T.kind))
    return Pointee{
        .Type = Element, .IsOwned = true, .IsConst = Holder.IsConst && !Found->IsMutable && T.kind != buffer};
  const bool IsConst = T.element_is_const || T.kind == string_view;
  if (is_contained({reference, unique, resident}, T.kind))
    return Pointee{.Type = Element, .IsOneObject = true, .IsOwned = T.kind == resident, .IsConst = IsConst};
  if (is_contained({pointer, span, string_view}, T.kind) ||
      (is_contained({shared, weak}, T.kind) && Word == 0))
    return Pointee{.Type = Element, .IsConst = IsConst, .IsRaw = T.kind == pointer};
  return Pointee(); // A node, a block of a deque or a control block.
}

bool Contents::isReadOnly(Pointee Target) const {
  const auto MayHaveMutable = [](const format::type &T) {
    return T.is_dynamic || any_of(T.fields, std::mem_fn(&format::field::is_mutable));
  };
  return Target.IsConst && !holds(Tables, Target.Type - Tables.Types.data(), MayHaveMutable);
}

bool Contents::areInOneArrayHeader(Pointee Holder, std::int64_t First, std::int64_t Second) const {
  if (!offsetsInElement(Holder, {First}) || !offsetsInElement(Holder, {Second}))
    return false;
  const std::optional<Part> A = partAt(*Holder.Type, {First});
  const std::optional<Part> B = partAt(*Holder.Type, {Second});
  return A && B && is_contained({vector, bit_vector}, A->Type->kind) &&
         First - A->Within.First == Second - B->Within.First;
}

} // namespace kernelc
