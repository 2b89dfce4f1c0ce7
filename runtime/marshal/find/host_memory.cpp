#include "marshal/find/host_memory.hpp"

#include "base/sanitizers.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <algorithm>

namespace kernelc::detail {
namespace {

/// Whether the process takes two symbols from the same program or library.
bool have_one_source(const char* symbol, const char* other_symbol) {
  Dl_info source;
  Dl_info other_source;
  return dladdr(dlsym(RTLD_DEFAULT, symbol), &source) != 0 &&
         dladdr(dlsym(RTLD_DEFAULT, other_symbol), &other_source) != 0 &&
         source.dli_fbase == other_source.dli_fbase;
}

} // namespace

bool is_on_stack(address location) {
  thread_local address_range stack;
  if (stack.end == 0) {
    stack = {1, 1};
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
      void* base = nullptr;
      std::size_t size = 0;
      if (pthread_attr_getstack(&attributes, &base, &size) == 0)
        stack = {address_of(base), address_of(base) + size};
      pthread_attr_destroy(&attributes);
    }
  }
  // Below this frame, a stack without a limit shares its range with other mappings.
  const address frame = address_of(__builtin_frame_address(0));
  return stack.contains(frame) && frame <= location && location < stack.end;
}

std::size_t literal_size(address start, std::size_t character_size) {
  address_range text{start, start};
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* context) {
        auto& found = *static_cast<address_range*>(context);
        for (const ElfW(Phdr) & header : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
          const address begin = library->dlpi_addr + header.p_vaddr;
          if (header.p_type == PT_LOAD && (header.p_flags & PF_W) == 0 &&
              found.begin - begin < header.p_memsz)
            found.end = begin + header.p_memsz;
        }
        return found.end != found.begin ? 1 : 0;
      },
      &text);
  for (address at = start; at + character_size <= text.end; at += character_size)
    if (std::all_of(pointer_to(at), pointer_to(at + character_size),
                    [](std::byte b) { return b == std::byte{}; }))
      return at + character_size - start;
  return 0;
}

bool is_followed_by_gap(ownership owner) {
  static const bool has_glibc_malloc = have_one_source("malloc", "gnu_get_libc_version");
  // `operator new` and `new[]`, against `std::get_new_handler`.
  static const bool has_standard_new = have_one_source("_Znwm", "_ZSt15get_new_handlerv") &&
                                       have_one_source("_Znam", "_ZSt15get_new_handlerv");
  return owner != ownership::pinned &&
         (has_address_sanitizer() || (has_glibc_malloc && (owner == ownership::malloc || has_standard_new)));
}

} // namespace kernelc::detail
