#include "marshal/device_view.hpp"

#include <kernelc/detail/abi.hpp>

#include <algorithm>
#include <numeric>

namespace kernelc::detail {
namespace {

/// Fetching less would take as long.
constexpr std::size_t chunk_size = std::size_t{64} << 10;

} // namespace

aligned_bytes allocate_aligned(std::size_t size) {
  return aligned_bytes(static_cast<std::byte*>(::operator new(size, std::align_val_t{allocation_alignment})));
}

heap_state read_heap_state(stream_state& stream, const std::byte* heap) {
  heap_control control;
  stream.download(&control, heap, sizeof control);
  return {heap_control_bytes + std::min(control.top, control.capacity),
          std::accumulate(std::begin(control.live), std::end(control.live), std::int64_t{0})};
}

void device_view::add(address_range range) {
  if (range.begin != range.end)
    regions_.try_emplace(range.begin, region{range, range.end - range.begin});
}

void device_view::add(address_range range, std::byte* copy, std::size_t copied) {
  regions_.try_emplace(range.begin, region{range, copied, copy});
}

device_view::region* device_view::find(address start, std::size_t size) {
  if (last_found_ != nullptr && last_found_->holds(start, size))
    return last_found_;
  if (auto after = regions_.upper_bound(start);
      after != regions_.begin() && (--after)->second.holds(start, size))
    return last_found_ = &after->second;
  const pointer_info memory = classify(pointer_to(start));
  if (memory.tag == nullptr)
    return nullptr;
  const address base = address_of(memory.base);
  const std::size_t used = static_cast<const lasting_memory*>(memory.tag)->used;
  region& added = regions_.try_emplace(base, region{{base, base + used}, used}).first->second;
  return added.holds(start, size) ? last_found_ = &added : nullptr;
}

std::byte* device_view::read(address start, std::size_t size) {
  region* source = find(start, size);
  if (source == nullptr || start - source->range.begin + size > source->readable)
    return nullptr;
  if (source->copy == nullptr) {
    source->has_chunk.resize((source->readable + chunk_size - 1) / chunk_size);
    source->own_copy = allocate_aligned(source->readable);
    source->copy = source->own_copy.get();
  }
  const std::size_t offset = start - source->range.begin;
  if (!source->has_chunk.empty() && size != 0)
    fetch(*source, offset, size);
  return source->copy + offset;
}

/// Each transfer also takes as many neighbouring chunks as have been fetched so far, so a walk through all of
/// a region needs few.
void device_view::fetch(region& source, std::size_t offset, std::size_t size) {
  std::vector<bool>& has_chunk = source.has_chunk;
  const std::size_t needed_end = (offset + size - 1) / chunk_size + 1;
  for (std::size_t chunk = offset / chunk_size; chunk < needed_end; ++chunk) {
    if (has_chunk[chunk])
      continue;
    std::size_t first = chunk;
    std::size_t end = chunk + 1;
    while (end < has_chunk.size() && !has_chunk[end] &&
           (end < needed_end || end - first <= source.fetched_chunks))
      ++end;
    while (first != 0 && !has_chunk[first - 1] && end - first <= source.fetched_chunks)
      --first;
    const std::size_t begin = first * chunk_size;
    stream_.download(source.copy + begin, pointer_to(source.range.begin + begin),
                     std::min(end * chunk_size, source.readable) - begin);
    std::fill_n(has_chunk.begin() + static_cast<std::ptrdiff_t>(first), end - first, true);
    source.fetched_chunks += end - first;
  }
  if (source.fetched_chunks == has_chunk.size())
    has_chunk.clear();
}

} // namespace kernelc::detail
