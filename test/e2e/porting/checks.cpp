// What --check catches of the mistakes that only a GPU would punish.
// RUN: %kernelc --check %s -o %t
// RUN: %run %t
// RUN: %kernelc --check -g %s -o %t.debug && %cpu %t.debug
#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>

#include <span>

namespace gpu = kernelc;

[[kernel]] void read_word(std::span<const char> text, int offset, unsigned& word) {
  word = *reinterpret_cast<const unsigned*>(text.data() + offset);
}

struct header {
  int words[5];
};

[[kernel]] void copy_header(std::span<char> text, int from, int to) {
  *reinterpret_cast<header*>(text.data() + to) = *reinterpret_cast<const header*>(text.data() + from);
}

[[gnu::noinline]] void wait_for_block() { gpu::sync_threads(); }

[[kernel]] void exchange(bool diverges, std::span<int> out) {
  [[shared]] int values[64];
  const unsigned me = gpu::thread_idx().x;
  values[me] = int(me);
  if (diverges && me % 2 == 0) {
    wait_for_block();
    out[me] = values[63 - me];
  } else {
    wait_for_block();
    out[me] = -values[63 - me];
  }
}

int main() {
  alignas(4) const char text[] = "0123456789";
  unsigned word = 0;
  gpu::launch(read_word, {.grid = 1, .block = 1}, text, 4, word);
  CHECK_EQ(word, 0x37363534);
  CHECK_THROWS(gpu::kernel_error, "checks.cpp:15: misaligned read: the address is not a multiple of 4",
               gpu::launch(read_word, {.grid = 1, .block = 1}, text, 1, word));

  gpu::buffer<char> bytes(64);
  gpu::launch(copy_header, {}, bytes, 0, 32);
  CHECK_THROWS(gpu::kernel_error, "misaligned read", gpu::launch(copy_header, {}, bytes, 2, 32));
  CHECK_THROWS(gpu::kernel_error, "misaligned write", gpu::launch(copy_header, {}, bytes, 0, 33));

  gpu::buffer<int> out(64);
  gpu::launch(exchange, {.grid = 1, .block = 64}, false, out);
  gpu::parallel_for(1, [&](std::size_t) { ++out[0]; });
  CHECK_EQ(out.to_vector()[0], -62);
  if (gpu::current_device().kind() == gpu::device_kind::cpu)
    CHECK_THROWS(gpu::kernel_error, "wait at different calls of sync_threads()",
                 gpu::launch(exchange, {.grid = 1, .block = 64}, true, out));
  CHECK_THROWS(gpu::error, "host code subscripts a buffer", out[0] = 1);
}
