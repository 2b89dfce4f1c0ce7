// What the trait tables say of the bytes that a load or a store touches.
#pragma once

#include "Unit/Unit.h"

#include <optional>

namespace kernelc {

inline constexpr std::uint64_t PointerSize = 8;

/// What a pointer is declared to lead to. The default says that nothing is known.
struct Pointee {
  const format::type *Type = nullptr;
  bool IsOneObject = false; ///< Otherwise it may be any element of an array.
  bool IsOwned = false; ///< The allocation holds nothing else. A view may lie over objects of other types.
  bool IsConst = false; ///< No store goes there without a cast, but for `mutable` members.
  bool IsRaw = false;   ///< The pointer is no part of a standard type.

  bool operator==(const Pointee &) const = default;
};

/// The offsets `First + k * Stride`, for any integer k.
struct Offsets {
  std::int64_t First = 0;
  std::uint64_t Stride = 0;

  bool operator==(const Offsets &) const = default;
};

/// In the order of rising danger.
enum class Content : std::uint8_t {
  Data,          ///< Holds no pointer to data that the launch brought.
  Viewed,        ///< The type has no pointers, but the memory under it may be another object that has.
  MaybePointers, ///< The type or the offset is not known well enough.
  Pointers,      ///< Some of the bytes are those of a pointer to data.
};

class Contents {
public:
  Contents(const TypeTables &Tables, const ArgumentBlock &Block);

  Pointee argumentBlock() const { return {&BlockType, /*IsOneObject=*/true, /*IsOwned=*/true}; }
  std::uint64_t sizeOf(Pointee Target) const { return Target.Type ? Target.Type->size : 0; }

  /// A `Size` of zero stands for any.
  Content contentAt(Pointee Holder, Offsets Where, std::uint64_t Size) const;
  /// What the pointer there leads to, if the tables say that there is one at each of the offsets.
  std::optional<Pointee> pointerAt(Pointee Holder, Offsets Where) const;
  /// Whether a store there needs a `const_cast`.
  bool isReadOnly(Pointee Target) const;
  /// Whether the two places lie in one container, whose pointers all lead into one allocation.
  bool areInOneArrayHeader(Pointee Holder, std::int64_t First, std::int64_t Second) const;

private:
  /// A container, a pointer or plain bytes, and an offset into it.
  struct Part {
    const format::type *Type = nullptr;
    Offsets Within;
    bool IsMutable = false; ///< It lies in a `mutable` member.
  };

  std::optional<Offsets> offsetsInElement(Pointee Holder, Offsets Where) const;
  std::optional<Part> partAt(const format::type &Whole, Offsets Where) const;
  Content contentOf(const format::type &Whole, std::int64_t Begin, std::int64_t End) const;
  Content contentOf(const format::type &Whole) const { return contentOf(Whole, 0, std::int64_t(Whole.size)); }

  const TypeTables &Tables;
  format::type BlockType;
};

} // namespace kernelc
