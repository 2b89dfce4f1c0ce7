// The programs that chains of element-wise operations become. One kernel interprets them all, so a plan needs
// no compiler.
//
// For each element, the machine has an accumulator and a few slots. `relu(x * 2) + (1 - exp(y))` is:
//
//     fill      array x
//     multiply  number 2
//     relu                saved to slot 0
//     fill      array y
//     exp                 saved to slot 1
//     fill      number 1
//     subtract  slot 1
//     add       slot 0
//
// What the accumulator holds in the end is the result.
#pragma once

#include "definition.hpp"
#include "index_map.hpp"

#include <kernelc/buffer.hpp>

#include <cstdint>

namespace kernelc::detail {

/// The most slots that a program may use.
inline constexpr unsigned max_slots = 5;

struct operand_source {
  enum class kind : std::uint8_t {
    none,
    accumulator,
    number,
    slot,
    dense,     ///< An array of the result's size, on a multiple of 16 bytes.
    runs,      ///< An array whose fastest axis holds a whole number of runs of `run_length` elements.
    scattered, ///< Any array.
  };
  static constexpr unsigned run_length = 4;

  kind from = kind::none;
  std::uint8_t slot = 0;
  plans::dtype stored_as = plans::dtype::f32; ///< Of an array.
  std::uint8_t rank = 0;                      ///< The number of its axes in `element_program::axes`.
  std::uint32_t first_axis = 0;
  /// An array's address, or the bits of a number in the program's working type.
  std::uint64_t word = 0;
};

struct alignas(16) instruction {
  static constexpr std::uint8_t not_saved = 0xff;

  operand_source operand = {};
  /// `fill` copies the operand to the accumulator. The others take the accumulator first.
  element_function function = element_function::fill;
  /// The type of the operation. If it has 16 bits the accumulator is rounded to it, as storing it would.
  plans::dtype type = plans::dtype::f32;
  std::uint8_t saved_to = not_saved;
};

struct element_program {
  buffer<instruction> instructions;
  buffer<builtin::strided_axis> axes;
  unsigned slots = 0;
};

/// Enqueues the program for each element of the result, which starts on a multiple of 16 bytes.
void enqueue_program(const element_program& program, const plans::tensor_type& result_type, void* result,
                     const stream& on);

} // namespace kernelc::detail
