#include "residency/loans.hpp"

#include "base/thread_cache.hpp"

#include <kernelc/raw.hpp>

#include <algorithm>
#include <new>

namespace kernelc::detail {

using loan_cache = thread_cache<std::vector<address_range>>;

void lend(const void* data, std::size_t size) noexcept {
  if (data == nullptr)
    return;
  auto loans = loan_cache::take();
  try {
    if (!loans)
      loans = std::make_unique<std::vector<address_range>>();
    // A view that host code converts in a loop must not fill memory.
    if (loans->empty() || loans->back().begin != address_of(data) ||
        loans->back().end != address_of(data) + size)
      loans->push_back({address_of(data), address_of(data) + size});
  } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): the launch reports the pointer as stray.
  }
  loan_cache::keep(std::move(loans));
}

void take_loans(std::vector<address_range>& ranges) noexcept {
  ranges.clear();
  auto loans = loan_cache::take();
  if (!loans)
    return;
  ranges.swap(*loans);
  loan_cache::keep(std::move(loans));
  std::ranges::sort(ranges, {}, &address_range::begin);
  std::size_t kept = 0;
  for (const address_range loan : ranges) {
    if (kept != 0 && (loan.begin < ranges[kept - 1].end || loan.begin == ranges[kept - 1].begin))
      ranges[kept - 1].end = std::max(ranges[kept - 1].end, loan.end);
    else
      ranges[kept++] = loan;
  }
  ranges.resize(kept);
}

} // namespace kernelc::detail
