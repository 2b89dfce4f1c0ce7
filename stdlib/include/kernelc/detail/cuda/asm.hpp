// What the compiler turns an `asm` statement into, if its text is PTX; see
// compiler/Frontend/AsmStatements.cpp.
#pragma once

#include <kernelc/ptx.hpp>

#include <type_traits>

namespace kernelc::detail::cuda {

/// Instructions whose result depends on their operands alone.
template <class Result, class... Operands>
[[gnu::always_inline]] inline Result compute(const char* text, Operands... operands) {
  return ptx_with_effect<Result, ptx_effect::none>(text, operands...);
}

template <char Constraint, class T>
consteval void check_operand() {
  static_assert(sizeof(T) == (Constraint == 'h'                        ? 2
                              : Constraint == 'r' || Constraint == 'f' ? 4
                                                                       : 8),
                "kernelc: the size of this asm operand does not match its constraint: h takes 2 bytes, r and "
                "f take 4, and l and d take 8");
  static_assert((Constraint != 'f' && Constraint != 'd') || std::is_floating_point_v<T>,
                "kernelc: the constraints f and d take a float and a double");
}

template <char Constraint, class T>
[[gnu::always_inline]] inline T asm_in(T value) {
  check_operand<Constraint, T>();
  return value;
}

template <char Constraint, class T>
[[gnu::always_inline]] inline auto asm_out(T& variable) {
  check_operand<Constraint, T>();
  return ptx_result(variable);
}

template <char Constraint, class T>
[[gnu::always_inline]] inline auto asm_in_out(T& variable) {
  check_operand<Constraint, T>();
  return kernelc::in_out(variable);
}

/// Takes a volatile variable's place in a statement, and assigns to it at the end of the caller's expression.
template <class T>
struct volatile_operand {
  volatile T* variable;
  T value;

  [[gnu::always_inline]] ~volatile_operand() { *variable = value; }
};

template <char Constraint, class T>
[[gnu::always_inline]] inline auto asm_out(volatile T& variable, volatile_operand<T>&& copy = {}) {
  copy.variable = &variable;
  return asm_out<Constraint>(copy.value);
}

template <char Constraint, class T>
[[gnu::always_inline]] inline auto asm_in_out(volatile T& variable, volatile_operand<T>&& copy = {}) {
  copy.variable = &variable;
  copy.value = variable;
  return asm_in_out<Constraint>(copy.value);
}

template <auto Value>
[[gnu::always_inline]] inline auto asm_immediate() {
  return kernelc::immediate(Value);
}

template <class... Operands>
[[gnu::always_inline]] inline void asm_volatile(const char* text, Operands... operands) {
  kernelc::inline_ptx<void>(text, operands...);
}

template <class... Operands>
[[gnu::always_inline]] inline void asm_pure(const char* text, Operands... operands) {
  compute<void>(text, operands...);
}

/// Without instructions it only hinders the optimiser, so it can run anywhere.
template <class... Operands>
[[gnu::always_inline]] inline void asm_empty(const char* text, Operands... operands) {
  if (on_gpu())
    kernelc::inline_ptx<void>(text, operands...);
}

} // namespace kernelc::detail::cuda
