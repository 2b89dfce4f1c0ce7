// How <kernelc/ptx.hpp> describes a statement of inline PTX to the compiler.
#pragma once

#include <cstdint>

namespace kernelc::detail {

/// Stored units hold these letters.
enum class ptx_role : char { input = 'i', result = '=', in_out = '+', immediate = 'n' };

/// Stored units hold these letters.
enum class ptx_effect : char {
  any = 'a',
  /// The results depend on the operands alone, so the statement may move, merge or vanish.
  none = 'n',
  /// It may read any memory and meet other threads, but writes nothing that outlives the block.
  writes_block_memory = 'b',
};

enum class ptx_type : std::uint8_t { bits8, bits16, bits32, bits64, float32, float64, pointer };

/// One number that says all about an operand. Its `length` is 0, unless it is a vector.
constexpr unsigned encode_ptx_operand(ptx_role role, ptx_type type, unsigned length) {
  return static_cast<unsigned>(role) | static_cast<unsigned>(type) << 8 | length << 16;
}
constexpr ptx_role ptx_role_of(unsigned code) { return static_cast<ptx_role>(code & 0xff); }
constexpr ptx_type ptx_type_of(unsigned code) { return static_cast<ptx_type>(code >> 8 & 0xff); }
constexpr unsigned ptx_length_of(unsigned code) { return code >> 16; }

} // namespace kernelc::detail
