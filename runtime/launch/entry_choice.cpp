#include "launch/entry_choice.hpp"

#include "base/settings.hpp"
#include "device/launch_transform.hpp"

#include <algorithm>

namespace kernelc::detail {
namespace {

/// KERNELC_ENTRY rules out the entries that come before the one that it names.
bool is_wanted(format::entry_kind kind) {
  const entry_preference wanted = preferred_entry();
  if (wanted == entry_preference::general)
    return kind == format::entry_kind::general;
  return wanted != entry_preference::tuned || kind != format::entry_kind::merged;
}

bool is_narrow(const config& asked) {
  return std::uint64_t{asked.grid.x} * asked.block.x < std::uint64_t{1} << 31;
}

bool merging_pays(const prepared_kernel& kernel, const format::entry& entry, const config& asked,
                  backend& device) {
  const double threads = 1.0 * asked.grid.x * asked.grid.y * asked.grid.z * threads_in(asked.block);
  // What is left after merging must fill half of the device.
  if (2 * threads < static_cast<double>(device.resident_threads()) * entry.transform.divisor)
    return false;
  const config real = transformed(asked, entry.transform);
  const unsigned block_threads = threads_in(real.block);
  const bool is_whole =
      takes_extent(entry) ? asked.grid.x >= entry.transform.divisor : block_threads % warp_threads == 0;
  return is_whole && device.has_room_for(kernel.registered, entry, block_threads, real.shared_bytes);
}

bool suits_launch(const prepared_kernel& kernel, const format::entry& entry, const config& asked,
                  backend& device) {
  if (entry.assumes.narrow_grid && !is_narrow(asked))
    return false;
  if (entry.transform.divisor == 1)
    return true;
  return can_transform(entry, asked) &&
         (preferred_entry() == entry_preference::merged || merging_pays(kernel, entry, asked, device));
}

} // namespace

entry_set entries_for_arguments(const prepared_kernel& kernel, const effects& uses) {
  const bool overlaps = kernel.code.entries.size() > 1 && uses.has_overlap();
  const auto is_aligned = [&](std::uint32_t access) { return uses.is_aligned(access); };
  const auto is_readable = [&](const format::input& input) { return uses.can_read(input); };
  entry_set allowed;
  for (std::size_t position = 0; const format::entry& entry : kernel.code.entries)
    allowed[position++] = is_wanted(entry.kind) && !(entry.assumes.no_overlap && overlaps) &&
                          std::ranges::all_of(entry.assumes.aligned, is_aligned) &&
                          std::ranges::all_of(entry.inputs, is_readable);
  return allowed;
}

const format::entry& choose_entry(const prepared_kernel& kernel, entry_set allowed, const config& asked,
                                  backend& device) {
  const std::vector<format::entry>& entries = kernel.code.entries;
  for (std::size_t position = 0; position + 1 < entries.size(); ++position)
    if (allowed[position] && suits_launch(kernel, entries[position], asked, device))
      return entries[position];
  return entries.back();
}

} // namespace kernelc::detail
