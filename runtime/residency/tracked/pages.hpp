// What tracked memory asks of the operating system. Each function ends the process with a message if it
// fails, since the host's access that it serves cannot be refused.
#pragma once

#include "base/heap_interface.hpp"

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace kernelc::detail {

/// Safe in a signal handler.
[[noreturn]] void end_process(std::string_view problem, std::string_view cause = {}) noexcept;

void protect_pages(std::uintptr_t start, std::size_t size, int protection) noexcept;
/// Gives their memory back, after which they read as zeros. Returns false if the program has locked them.
bool drop_pages(std::uintptr_t start, std::size_t size) noexcept;

/// Takes inaccessible pages out from under their addresses, so that they can be filled while other threads
/// still fault on those. Only one may exist at a time.
class pages_aside {
public:
  static constexpr std::size_t largest = std::size_t{64} << 20;

  pages_aside(std::uintptr_t start, std::size_t size) noexcept;
  pages_aside(const pages_aside&) = delete;
  pages_aside& operator=(const pages_aside&) = delete;
  /// Puts them back, in one step with their new protection.
  ~pages_aside();

  std::byte* data() const noexcept;
  /// Until this is called, they go back as inaccessible as they were.
  void set_protection(int protection) noexcept { protection_ = protection; }

private:
  std::uintptr_t start_;
  std::size_t size_;
  std::uintptr_t aside_;
  int protection_;
};

// Linux limits the mappings of a process, usually to 65,530, and each stretch of pages with one protection is
// a mapping. Counting them is slow, so it is done only when enough changes have been made to come near the
// limit.

/// How many more changes of protection are certain to leave room for the program's own mappings.
long protection_allowance() noexcept;
/// Counts the mappings, renews the allowance, and returns the share of the limit that is in use.
double count_mappings() noexcept;

/// Whether `code` lies in NVIDIA's driver.
bool is_driver_code(const void* code) noexcept;
bool are_in_one_library(const void* code, const void* other_code) noexcept;
/// Whether a debugger controls this process.
bool has_debugger();

} // namespace kernelc::detail
