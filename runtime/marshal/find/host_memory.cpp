#include "marshal/find/host_memory.hpp"

#include "base/sanitizers.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <utility>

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

std::vector<loaded_segment> find_loaded_segments() {
  struct search {
    std::vector<loaded_segment> found;
    std::size_t count = 0;
  } state;
  // Nothing may throw through the loader, so the search is repeated if its room was too small.
  const auto list = [](dl_phdr_info* library, std::size_t, void* context) {
    auto& [found, count] = *static_cast<search*>(context);
    for (const ElfW(Phdr) & header : std::span(library->dlpi_phdr, library->dlpi_phnum))
      if (const address begin = library->dlpi_addr + header.p_vaddr;
          header.p_type == PT_LOAD && count++ < found.size())
        found[count - 1] = {{begin, begin + header.p_memsz}, (header.p_flags & PF_W) == 0};
    return 0;
  };
  constexpr std::size_t usual_count = 64;
  for (state.count = usual_count; state.count > state.found.size(); dl_iterate_phdr(list, &state))
    state.found.resize(std::exchange(state.count, 0));
  state.found.resize(state.count);
  std::ranges::sort(state.found, {}, [](const loaded_segment& part) { return part.range.begin; });
  return std::move(state.found);
}

// What lies before a literal may be AddressSanitizer's red zone, which holds zeros.
[[gnu::no_sanitize_address]] address_range find_text_around(address location, std::size_t character_size,
                                                            address_range bounds) {
  address_range text{location, location};
  for (std::size_t zeros = 0; zeros != character_size && text.begin - bounds.begin >= character_size;) {
    zeros = 0;
    for (std::size_t i = 1; i <= character_size; ++i)
      zeros += *pointer_to(text.begin - i) == std::byte{} ? 1 : 0;
    text.begin -= zeros != character_size ? character_size : 0;
  }
  for (std::size_t zeros = 0; zeros != character_size && bounds.end - text.end >= character_size;) {
    zeros = 0;
    for (std::size_t i = 0; i < character_size; ++i)
      zeros += *pointer_to(text.end++) == std::byte{} ? 1 : 0;
  }
  return text;
}

bool is_followed_by_gap(ownership owner) {
  static const bool has_glibc_malloc = have_one_source("malloc", "gnu_get_libc_version");
  // `operator new` and `new[]`, against `std::get_new_handler`.
  static const bool has_standard_new = have_one_source("_Znwm", "_ZSt15get_new_handlerv") &&
                                       have_one_source("_Znam", "_ZSt15get_new_handlerv");
  return owner != ownership::pinned && owner != ownership::own_allocator &&
         (has_address_sanitizer() || (has_glibc_malloc && (owner == ownership::malloc || has_standard_new)));
}

} // namespace kernelc::detail
