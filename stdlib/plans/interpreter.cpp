// The kernel that runs the programs of program.hpp. A thread holds 64 bytes of elements in registers, so it
// decodes an instruction once for all of them, and every thread takes the same branches. Slots are in shared
// memory, because registers cannot be indexed.
#include "builtin.hpp"
#include "program.hpp"

#include <kernelc/ptx.hpp>

#include <cmath>
#include <limits>
#include <stdexcept>

namespace kernelc::detail::builtin {
namespace {

constexpr unsigned block_threads = 128;
constexpr unsigned run_length = operand_source::run_length;

template <class T>
constexpr unsigned thread_elements = 64 / sizeof(T);
template <class T>
constexpr unsigned thread_runs = thread_elements<T> / run_length;

template <class T>
using run = packed<T, run_length>;

/// One value for each element of a thread.
template <class T>
struct lanes {
  T values[thread_elements<T>];

  template <class Stored>
  void set_run(unsigned index, const run<Stored>& given) {
#pragma unroll
    for (unsigned i = 0; i < run_length; ++i)
      values[(index * run_length) + i] = static_cast<T>(given.values[i]);
  }

  template <class Stored>
  [[nodiscard]] run<Stored> get_run(unsigned index) const {
    run<Stored> result;
#pragma unroll
    for (unsigned i = 0; i < run_length; ++i)
      result.values[i] = static_cast<Stored>(values[(index * run_length) + i]);
    return result;
  }

  /// Drops the first `Count` values and appends these. A loop that is not unrolled can so go through all
  /// values with constant subscripts, which keep them in registers.
  template <unsigned Count>
  void shift_in(const T (&last)[Count]) {
#pragma unroll
    for (unsigned i = 0; i < thread_elements<T>; ++i)
      values[i] = i + Count < thread_elements<T> ? values[i + Count] : last[i + Count - thread_elements<T>];
  }
};

/// The elements of a thread. Its runs are a block's width apart, so that a warp's accesses are contiguous.
template <class T>
struct share {
  std::size_t size;
  std::size_t first;
  bool is_whole; ///< No element of the block lies past the end.

  [[nodiscard]] std::size_t start_of(unsigned run_index) const {
    return first + (run_index * block_threads * run_length);
  }
};

std::size_t offset_of(std::size_t index, std::span<const strided_axis> axes) {
  std::size_t offset = 0;
#pragma unroll 1
  for (const strided_axis& axis : axes)
    offset += axis.split_off(index);
  return offset;
}

template <class T>
void load_broadcast(const operand_source& array, std::span<const strided_axis> axes, const share<T>& mine,
                    lanes<T>& loaded) {
#pragma unroll 1
  for (unsigned index = 0; index < thread_runs<T>; ++index) {
    const std::size_t start = mine.start_of(index);
    std::size_t offsets[run_length];
    if (array.from == operand_source::kind::runs && mine.is_whole) {
      const std::size_t first = offset_of(start, axes);
      const std::size_t stride = axes.empty() ? 0 : axes[0].stride;
#pragma unroll
      for (unsigned i = 0; i < run_length; ++i)
        offsets[i] = first + (i * stride);
    } else {
      // A lane past the end repeats the last element, so it cannot divide by a zero that is not in the data.
#pragma unroll
      for (unsigned i = 0; i < run_length; ++i)
        offsets[i] = offset_of(std::min(start + i, mine.size - 1), axes);
    }
    T values[run_length];
    with_stored_type<T>(array.stored_as, [&]<class Stored> {
#pragma unroll
      for (unsigned i = 0; i < run_length; ++i)
        values[i] = static_cast<T>(reinterpret_cast<const Stored*>(array.word)[offsets[i]]);
    });
    loaded.shift_in(values);
  }
}

template <class T>
void load_array(const operand_source& array, std::span<const strided_axis> all_axes, const share<T>& mine,
                lanes<T>& loaded) {
  if (array.from != operand_source::kind::dense || !mine.is_whole)
    return load_broadcast(array, all_axes.subspan(array.first_axis, array.rank), mine, loaded);
  with_stored_type<T>(array.stored_as, [&]<class Stored> {
    const auto* runs = reinterpret_cast<const run<Stored>*>(array.word) + (mine.first / run_length);
#pragma unroll
    for (unsigned index = 0; index < thread_runs<T>; ++index)
      loaded.set_run(index, run<Stored>(runs[index * block_threads]));
  });
}

template <class T>
void store(const lanes<T>& computed, const share<T>& mine, dtype type, std::byte* result) {
  with_stored_type<T>(type, [&]<class Stored> {
    auto* elements = reinterpret_cast<Stored*>(result);
#pragma unroll
    for (unsigned index = 0; index < thread_runs<T>; ++index) {
      const run<Stored> rounded = computed.template get_run<Stored>(index);
      const std::size_t start = mine.start_of(index);
      if (start + run_length <= mine.size) {
        *reinterpret_cast<run<Stored>*>(elements + start) = rounded;
      } else {
#pragma unroll
        for (unsigned i = 0; i + 1 < run_length; ++i)
          if (start + i < mine.size)
            elements[start + i] = rounded.values[i];
      }
    }
  });
}

template <class T>
run<T>& slot_run(unsigned slot, unsigned index) {
  return dynamic_shared<run<T>>().data()[(((slot * thread_runs<T>)+index) * block_threads) + thread_idx().x];
}

/// Replaces each `a` by `function(a, b)`.
template <class T, class Function>
void map(lanes<T>& a, const lanes<T>& b, const Function& function) {
#pragma unroll
  for (unsigned i = 0; i < thread_elements<T>; ++i)
    a.values[i] = static_cast<T>(function(a.values[i], b.values[i]));
}

/// The same for a long function, of which the kernel is to hold only `Copies` copies. It scrambles `b`.
template <unsigned Copies, class T, class Function>
void map_in_turns(lanes<T>& a, lanes<T>& b, const Function& function) {
#pragma unroll 1
  for (unsigned turn = 0; turn < thread_elements<T> / Copies; ++turn) {
    T results[Copies];
#pragma unroll
    for (unsigned i = 0; i < Copies; ++i)
      results[i] = function(a.values[i], b.values[i]);
    a.shift_in(results);
    b.shift_in(results);
  }
}

std::int32_t quotient(std::int32_t a, std::int32_t b) {
  if (b == 0)
    throw std::domain_error("operation 'divide': integer division by zero");
  return b == -1 ? static_cast<std::int32_t>(-static_cast<std::uint32_t>(a)) : a / b;
}

/// A GPU divides zero on a slow path, and `relu` leaves many zeros.
template <class T>
T real_quotient(T a, T b) {
  const bool is_zero = a == 0 && std::abs(b) >= std::numeric_limits<T>::min();
  const T divided = (is_zero ? 1 : a) / b;
  return is_zero ? a * divided : divided;
}

void compute_own(element_function function, lanes<std::int32_t>& a, lanes<std::int32_t>& b) {
  if (function == element_function::divide)
    map_in_turns<2>(a, b, quotient);
  else if (function == element_function::abs)
    map(a, b, [](std::int32_t x, std::int32_t) { return x < 0 ? -static_cast<std::uint32_t>(x) : x; });
}

template <std::floating_point T>
void compute_own(element_function function, lanes<T>& a, lanes<T>& b) {
  constexpr unsigned several = std::is_same_v<T, float> ? 8 : 1;
  switch (function) {
  case element_function::abs:
    return map(a, b, [](T x, T) { return std::abs(x); });
  case element_function::floor:
    return map(a, b, [](T x, T) { return std::floor(x); });
  case element_function::ceil:
    return map(a, b, [](T x, T) { return std::ceil(x); });
  case element_function::divide:
    return map_in_turns<several>(a, b, real_quotient<T>);
  case element_function::sqrt:
    return map_in_turns<several>(a, b, [](T x, T) { return std::sqrt(x); });
  case element_function::exp:
    return map_in_turns<several>(a, b, [](T x, T) { return std::exp(x); });
  case element_function::log:
    return map_in_turns<several>(a, b, [](T x, T) { return std::log(x); });
  case element_function::tanh:
    return map_in_turns<several>(a, b, [](T x, T) { return std::tanh(x); });
  case element_function::sigmoid:
    return map_in_turns<several>(a, b, [](T x, T) { return 1 / (1 + std::exp(-x)); });
  case element_function::sin:
    return map_in_turns<1>(a, b, [](T x, T) { return std::sin(x); });
  case element_function::cos:
    return map_in_turns<1>(a, b, [](T x, T) { return std::cos(x); });
  case element_function::pow:
    return map_in_turns<1>(a, b, [](T x, T y) { return std::pow(x, y); });
  default:
    return;
  }
}

template <class T>
void compute(element_function function, lanes<T>& a, lanes<T>& b) {
  using ring = wrapping<T>;
  switch (function) {
  case element_function::fill:
    return map(a, b, [](T, T y) { return y; });
  case element_function::cast:
    return;
  case element_function::negate:
    return map(a, b, [](ring x, ring) { return -x; });
  case element_function::sign:
    return map(a, b, [](T x, T) { return x > 0 ? T{1} : x < 0 ? T{-1} : x; });
  case element_function::relu:
    return map(a, b, [](T x, T) { return larger(x, T{0}); });
  case element_function::add:
    return map(a, b, [](ring x, ring y) { return x + y; });
  case element_function::subtract:
    return map(a, b, [](ring x, ring y) { return x - y; });
  case element_function::multiply:
    return map(a, b, [](ring x, ring y) { return x * y; });
  case element_function::minimum:
    return map(a, b, smaller<T>);
  case element_function::maximum:
    return map(a, b, larger<T>);
  case element_function::less:
    return map(a, b, [](T x, T y) { return x < y; });
  case element_function::less_equal:
    return map(a, b, [](T x, T y) { return x <= y; });
  case element_function::equal:
    return map(a, b, [](T x, T y) { return x == y; });
  default:
    return compute_own(function, a, b);
  }
}

template <class Stored, class T>
T rounded_to(T x) {
  // Rounding a pair is several times faster than rounding one number, and with a zero it makes a float's
  // bits.
  if constexpr (std::is_same_v<Stored, bfloat16>)
    if (gpu_architecture() >= 80)
      return ptx_with_effect<float, ptx_effect::none>("cvt.rn.bf16x2.f32 %0, %1, 0f00000000;", x);
  return static_cast<T>(static_cast<Stored>(x));
}

template <class T>
void fetch(const operand_source& source, std::span<const strided_axis> axes, const share<T>& mine,
           const lanes<T>& accumulator, lanes<T>& operand) {
  using kind = operand_source::kind;
  if (source.from == kind::number) {
    map(operand, operand, [&](T, T) { return std::bit_cast<T>(static_cast<bits_of<T>>(source.word)); });
  } else if (source.from == kind::slot) {
#pragma unroll
    for (unsigned index = 0; index < thread_runs<T>; ++index)
      operand.set_run(index, run<T>(slot_run<T>(source.slot, index)));
  } else if (source.from == kind::accumulator) {
    operand = accumulator;
  } else if (source.from != kind::none) {
    load_array(source, axes, mine, operand);
  }
}

template <class T>
[[kernel, launch_bounds(block_threads, 7)]] void
interpret(std::span<const instruction> program, std::span<const strided_axis> axes, std::size_t size,
          dtype result_type, std::span<std::byte> result) {
  constexpr std::size_t block_elements = block_threads * thread_elements<T>;
  const std::size_t block_start = block_idx().x * block_elements;
  const share<T> mine{.size = size,
                      .first = block_start + (thread_idx().x * run_length),
                      .is_whole = block_start + block_elements <= size};
  if (mine.first >= size)
    return;

  lanes<T> accumulator{};
#pragma unroll 1
  for (const instruction step : program) { // NOLINT(performance-for-range-copy): it is loaded as a whole.
    lanes<T> operand{};
    fetch(step.operand, axes, mine, accumulator, operand);
    compute(step.function, accumulator, operand);
    with_stored_type<T>(step.type, [&]<class Stored> {
      map(accumulator, accumulator, [](T x, T) { return rounded_to<Stored>(x); });
    });
    if (step.saved_to != instruction::not_saved) {
#pragma unroll
      for (unsigned index = 0; index < thread_runs<T>; ++index)
        slot_run<T>(step.saved_to, index) = accumulator.template get_run<T>(index);
    }
  }
  store(accumulator, mine, result_type, result.data());
}

} // namespace
} // namespace kernelc::detail::builtin

void kernelc::detail::enqueue_program(const element_program& program, const plans::tensor_type& result_type,
                                      void* result, const stream& on) {
  using namespace builtin;
  with_type(result_type.dtype, [&]<class Stored> {
    using T = working<Stored>;
    const config shape{.grid = divide_up(result_type.size(), block_threads * thread_elements<T>),
                       .block = block_threads,
                       .shared_bytes = program.slots * block_threads * sizeof(lanes<T>)};
    launch_async(on, interpret<T>, shape, program.instructions, program.axes, result_type.size(),
                 result_type.dtype, std::span(static_cast<std::byte*>(result), result_type.bytes()));
  });
}
