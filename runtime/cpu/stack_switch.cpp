// To its caller a switch is an ordinary call, so it saves only the registers that a callee must keep. The
// floating-point modes are left alone: they belong to the thread, and device code cannot change them.
#include "cpu/stack_switch.hpp"

#include <cstdint>
#include <new>

// `switch_stack` and `enter_stack`. The first ends in a jump, because the processor would predict a return to
// the stack that was just left.
asm(R"(
  .pushsection .text
  .p2align 4
  .globl _ZN7kernelc6detail3cpu12switch_stackEPPvS2_
  .hidden _ZN7kernelc6detail3cpu12switch_stackEPPvS2_
  .type _ZN7kernelc6detail3cpu12switch_stackEPPvS2_, @function
_ZN7kernelc6detail3cpu12switch_stackEPPvS2_:
  push %rbp
  push %rbx
  push %r12
  push %r13
  push %r14
  push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15
  pop %r14
  pop %r13
  pop %r12
  pop %rbx
  pop %rbp
  pop %rax
  jmp *%rax
  .size _ZN7kernelc6detail3cpu12switch_stackEPPvS2_, . - _ZN7kernelc6detail3cpu12switch_stackEPPvS2_

  .globl _ZN7kernelc6detail3cpu11enter_stackEv
  .hidden _ZN7kernelc6detail3cpu11enter_stackEv
  .type _ZN7kernelc6detail3cpu11enter_stackEv, @function
_ZN7kernelc6detail3cpu11enter_stackEv:
  .cfi_startproc
  .cfi_undefined %rip
  mov %r12, %rdi
  call *%rbx
  ud2
  .cfi_endproc
  .size _ZN7kernelc6detail3cpu11enter_stackEv, . - _ZN7kernelc6detail3cpu11enter_stackEv
  .popsection
)");

namespace kernelc::detail::cpu {

/// The outermost frame of a stack, where backtraces end. It calls `rbx` with `r12`.
void enter_stack();

namespace {

/// What `switch_stack` pops, in that order.
struct saved_registers {
  void* r15 = nullptr;
  void* r14 = nullptr;
  void* r13 = nullptr;
  void* r12 = nullptr;
  void (*rbx)(void*) = nullptr;
  void* rbp = nullptr;
  void (*rip)() = nullptr;
};

constexpr std::uintptr_t call_alignment = 16;

} // namespace

void* prepare_stack(std::byte* top, void (*entry)(void*), void* argument) noexcept {
  top -= reinterpret_cast<std::uintptr_t>(top) % call_alignment;
  return new (top - sizeof(saved_registers))
      saved_registers{.r12 = argument, .rbx = entry, .rip = enter_stack};
}

} // namespace kernelc::detail::cpu
