#include "launch/tentative.hpp"

#include "base/hand_over.hpp"
#include "base/tracked_heap.hpp"
#include "format/transfers.hpp"
#include "marshal/path.hpp"

#include <algorithm>

namespace kernelc::detail {
namespace {

heap_block block_around(const segment& whole) {
  return tracked_heap != nullptr ? tracked_heap->find(whole.start) : heap_block{};
}

/// Whether only views have brought the segment, and nothing says that they show all of their array.
bool may_be_part_of_array(const object_graph& graph, const segment& whole, const parallel::call_site& site) {
  const auto is_view = [&](const auto& part) {
    return graph.pieces[part.piece].owner == ownership::borrowed && !graph.pieces[part.piece].is_object;
  };
  const auto is_covered = [&](const parallel::call_site::bounds& container) {
    return reinterpret_cast<address>(container.begin) == whole.start &&
           reinterpret_cast<address>(container.end) == whole.end();
  };
  // A raw pointer into the heap has brought its block.
  return !block_around(whole) && std::ranges::all_of(graph.pieces_of(whole), is_view) &&
         std::ranges::none_of(std::span(site.containers, site.container_count), is_covered);
}

/// Whether the segment is one object that looks like an element of an array: it is small, or in a larger heap
/// block.
bool may_be_element(const object_graph& graph, const segment& whole) {
  constexpr std::size_t largest_number = 16;
  return std::ranges::all_of(graph.pieces_of(whole),
                             [&](const auto& part) { return graph.pieces[part.piece].is_object; }) &&
         (whole.size <= largest_number || block_around(whole).size > whole.size);
}

} // namespace

tentative_scope::tentative_scope(const parallel::call_site& where)
    : site(where), turn_(immortal([] { return new std::mutex; })) {
  current = this;
}

void tentative_scope::save_blocks(const format::compiled_kernel& code, std::span<const block_claim> claims,
                                  stream_state& stream) {
  const bool may_meet_limit = code.needs.allocates || code.needs.stack || code.stores_pointers;
  for (const block_claim& claim : claims) {
    // What is written but not needed is an output, which the host would overwrite again.
    if (claim.use.written.is_empty() || claim.use.needed.is_empty())
      continue;
    if (!may_meet_limit) {
      can_undo_ = false;
      continue;
    }
    const auto [begin, end] = claim.use.needed;
    saved_.push_back(
        {pointer_to(claim.owner->block.start + begin), end - begin, stream.scratch(end - begin), &stream});
    stream.copy(saved_.back().copy.data(), claim.device_data + begin, end - begin, direction::within);
  }
}

bool tentative_scope::undo() {
  for (auto range = saved_.rbegin(); range != saved_.rend() && can_undo_; ++range)
    range->stream->download(range->on_host, range->copy.data(), range->size);
  return can_undo_;
}

void check_partial_arrays(const prepared_kernel& kernel, const object_graph& graph, const effects& uses,
                          const tentative_scope& call) {
  for (index i = 1; i < uses.places().size(); ++i) {
    const effects::place& found = uses.places()[i];
    const format::access& access = kernel.code.accesses[i];
    if (found.where != effects::place::host || !access.steps.is_indexed ||
        !(reads_target(access) || writes_target(access)))
      continue;
    const slot& pointer = *found.pointer;
    const segment& whole = graph.segments[found.segment];
    // What a raw pointer has brought by itself, such as a string literal, is whole.
    const bool is_guest =
        pointer.is_raw && !pointer.is_claimed && graph.pieces[pointer.target].via != pointer.at;
    if (is_guest ? may_be_part_of_array(graph, whole, call.site)
                 : call.site.reaches_neighbours && may_be_element(graph, whole))
      path_finder(graph, nullptr, kernel.subject)
          .fail(pointer.holder, pointer.at, "is used as an array, of which only a part may have travelled");
  }
}

} // namespace kernelc::detail
