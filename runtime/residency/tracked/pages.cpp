#include "residency/tracked/pages.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <span>
#include <string>

namespace kernelc::detail {
namespace {

constexpr std::size_t page_size = 4096;
constexpr int read_write = PROT_READ | PROT_WRITE;
constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;

/// Keeps a program that is near the limit by itself from counting all the time.
constexpr long least_allowance = 64;
/// Enough for most programs never to count.
constinit std::atomic<long> allowance = 4096;
/// Linux before 5.7 and some sandboxes cannot move pages and leave their mapping. There, new pages replace
/// them.
constinit bool can_leave_mapping = true;

void* pointer(std::uintptr_t location) {
  return reinterpret_cast<void*>(location); // NOLINT(performance-no-int-to-ptr)
}

[[noreturn]] void fail_call(std::string_view call) {
  end_process(call, errno == ENOMEM ? " failed for want of memory or of mappings (see vm.max_map_count)"
                                    : " failed on a heap block; has the program unmapped it?");
}

bool move_pages(std::uintptr_t from, std::uintptr_t to, std::size_t size) {
  const int flags = MREMAP_MAYMOVE | MREMAP_FIXED | (can_leave_mapping ? MREMAP_DONTUNMAP : 0);
  if (mremap(pointer(from), size, size, flags, pointer(to)) != MAP_FAILED)
    return true;
  // One call moves only what lies in one mapping.
  const std::size_t half = size / page_size / 2 * page_size;
  return errno == EFAULT && half != 0 && move_pages(from, to, half) &&
         move_pages(from + half, to + half, size - half);
}

std::uintptr_t map_pages(std::size_t size, int protection) {
  void* pages = mmap(nullptr, size, protection, anonymous, -1, 0);
  if (pages == MAP_FAILED)
    fail_call("mmap");
  return reinterpret_cast<std::uintptr_t>(pages);
}

/// Has the same place in a huge page as `start`, so that those move whole.
std::uintptr_t room_for(std::uintptr_t start) {
  static const std::uintptr_t room = map_pages(pages_aside::largest + huge_page_size, PROT_NONE);
  return room + (start - room) % huge_page_size;
}

/// Calls `use` on each part of a file, and allocates nothing.
template <class Use>
void read_file(const char* path, Use use) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  std::array<char, 16384> text{};
  for (ssize_t size = 0; file >= 0 && (size = read(file, text.data(), text.size() - 1)) > 0;)
    use(std::string_view(text.data(), static_cast<std::size_t>(size)));
  if (file >= 0)
    close(file);
}

/// The name that the loader keeps for the program or library which holds `code`; or null.
const char* library_of(const void* code) {
  using search = std::pair<const void*, const char*>;
  const auto look_at = [](dl_phdr_info* library, std::size_t, void* context) -> int {
    auto& [wanted, name] = *static_cast<search*>(context);
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(wanted) - library->dlpi_addr;
    for (const ElfW(Phdr) & part : std::span(library->dlpi_phdr, library->dlpi_phnum))
      if (part.p_type == PT_LOAD && offset - part.p_vaddr < part.p_memsz)
        name = library->dlpi_name;
    return name != nullptr ? 1 : 0;
  };
  search state{code, nullptr};
  dl_iterate_phdr(look_at, &state);
  return state.second;
}

} // namespace

void end_process(std::string_view problem, std::string_view cause) noexcept {
  for (const std::string_view text : {std::string_view("kernelc: "), problem, cause, std::string_view("\n")})
    syscall(SYS_write, STDERR_FILENO, text.data(), text.size());
  std::abort();
}

void protect_pages(std::uintptr_t start, std::size_t size, int protection) noexcept {
  --allowance;
  if (size != 0 && mprotect(pointer(start), size, protection) != 0)
    fail_call("mprotect");
}

bool drop_pages(std::uintptr_t start, std::size_t size) noexcept {
  return madvise(pointer(start), size, MADV_DONTNEED) == 0;
}

pages_aside::pages_aside(std::uintptr_t start, std::size_t size) noexcept
    : start_(start), size_(size), aside_(room_for(start)), protection_(PROT_NONE) {
  assert(size <= largest);
  if (can_leave_mapping && move_pages(start, aside_, size)) {
    protect_pages(aside_, size, read_write);
    return;
  }
  if (can_leave_mapping && errno != EINVAL)
    fail_call("mremap");
  can_leave_mapping = false;
  aside_ = map_pages(size, read_write);
}

pages_aside::~pages_aside() {
  if (protection_ != read_write)
    protect_pages(aside_, size_, protection_);
  if (!move_pages(aside_, start_, size_))
    fail_call("mremap");
}

std::byte* pages_aside::data() const noexcept { return static_cast<std::byte*>(pointer(aside_)); }

long protection_allowance() noexcept { return allowance.load(std::memory_order_relaxed); }

double count_mappings() noexcept {
  long limit = 65530;
  read_file("/proc/sys/vm/max_map_count", [&](std::string_view text) { limit = std::atol(text.data()); });
  long count = 0;
  read_file("/proc/self/maps", [&](std::string_view text) { count += std::ranges::count(text, '\n'); });
  // A change in the middle of a mapping makes three of it.
  allowance = std::max(least_allowance, (limit / 4 * 3 - count) / 2);
  return static_cast<double>(count) / static_cast<double>(limit);
}

bool is_driver_code(const void* code) noexcept {
  const char* name = library_of(code);
  return name != nullptr &&
         (std::strstr(name, "libcuda.so") != nullptr || std::strstr(name, "libnvidia-") != nullptr);
}

bool are_in_one_library(const void* code, const void* other_code) noexcept {
  return library_of(code) == library_of(other_code);
}

bool has_debugger() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "TracerPid:") {
  }
  std::string tracer;
  std::string name;
  if (status >> tracer && tracer != "0")
    std::ifstream("/proc/" + tracer + "/comm") >> name;
  return name.find("gdb") != std::string::npos || name.find("lldb") != std::string::npos;
}

} // namespace kernelc::detail
