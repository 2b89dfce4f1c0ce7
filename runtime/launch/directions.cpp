#include "launch/directions.hpp"

#include "device/stream_state.hpp"
#include "format/transfers.hpp"
#include "marshal/path.hpp"

#include <algorithm>
#include <string>

namespace kernelc::detail {

void directions::choose(const prepared_kernel& kernel, const format::entry& entry, const object_graph& graph,
                        const effects& uses, std::span<const address_range> outputs,
                        std::span<const index> unchanged) {
  routes_.segments.resize(graph.segments.size());
  routes_.piece_returns.assign(graph.pieces.size(), false);
  bool is_read = false;
  for (index i = 0; i < graph.segments.size(); ++i) {
    const segment_use use = uses.use_of(i);
    segment_route& way = routes_.segments[i];
    way =
        use.is_written ? choose_for_written(graph, uses, i, outputs) : segment_route{.uploads = use.is_read};
    way.keeps_order = use.keeps_order;
    is_read = is_read || ((use.is_read || way.uploads) && !graph.segments[i].may_stay);
  }
  is_image_read_ = is_read;

  auto load_from = [&](index position) {
    is_image_read_ = true;
    if (!uses.use_of(position).is_written)
      routes_.segments[position].uploads = true;
  };
  // Whatever an entry does not take as a parameter, it loads.
  if (entry.block_address_position != format::no_offset)
    load_from(graph.piece_segments[0]);
  for (index i = 1; i < uses.places().size() && entry.kind == format::entry_kind::general; ++i)
    if (uses.places()[i].where == effects::place::host && kernel.accesses[i].is_loaded_by_general_entry)
      load_from(uses.places()[i].segment);

  for (const index piece : unchanged) {
    routes_.piece_returns[piece] = false;
    if (graph.segment_of(piece).piece_count == 1)
      routes_.segments[graph.piece_segments[piece]].returns = false;
  }
}

segment_route directions::choose_for_written(const object_graph& graph, const effects& uses, index position,
                                             std::span<const address_range> outputs) {
  const segment& whole = graph.segments[position];
  const segment_use use = uses.use_of(position);
  prefetch_ahead(&whole);
  const auto parts = graph.pieces_of(whole);
  // A writable piece that covers the segment brings all of it back, so the const ones need no comparing.
  const bool may_const_return =
      parts.size() == 1 || std::ranges::none_of(parts, [&](const auto& part) {
        return !graph.pieces[part.piece].is_const && graph.pieces[part.piece].size == whole.size;
      });
  segment_route way;
  for (const auto& part : parts) {
    const piece& candidate = graph.pieces[part.piece];
    prefetch_ahead(&candidate);
    const bool is_stored_to =
        candidate.is_const && (whole.has_raw_writer || use.is_stored_raw || uses.is_stored_to(part.piece));
    const bool has_mutable = candidate.element != nullptr && candidate.element->has_mutable;
    if (!format::comes_back(candidate.is_const, is_stored_to, has_mutable) ||
        (candidate.is_const && !may_const_return))
      continue;
    routes_.piece_returns[part.piece] = true;
    way.returns = true;
    way.compares = way.compares || candidate.is_const;
  }
  // What another argument also reaches may be read through that one.
  const bool is_output = way.returns && !whole.has_slots && !use.has_many_accessors && parts.size() == 1 &&
                         std::ranges::any_of(outputs, [&](const address_range& output) {
                           return output.begin == whole.start && output.end == whole.start + whole.used;
                         });
  way.uploads = !is_output;
  return way;
}

void directions::settle(const object_graph& graph, index position, bool stays) {
  is_image_read_ = is_image_read_ || !stays;
  if (!stays)
    return;
  routes_.segments[position] = {.is_outside_image = true};
  for (const auto& part : graph.pieces_of(graph.segments[position]))
    routes_.piece_returns[part.piece] = false;
}

bool directions::returns(const object_graph& graph, index position) const {
  // If nothing else comes back, a shared pointer's counts end as they began.
  const piece& part = graph.pieces[position];
  return routes_.piece_returns[position] && part.size != 0 && part.owner != ownership::stand_in;
}

bool directions::has_returns(const object_graph& graph) const {
  for (index i = 0; i < graph.pieces.size(); ++i)
    if (returns(graph, i))
      return true;
  return false;
}

void directions::refuse_returns(const prepared_kernel& kernel, const object_graph& graph) const {
  for (index i = 0; i < graph.pieces.size(); ++i)
    if (const piece& part = graph.pieces[i]; returns(graph, i) && !graph.segment_of(i).may_stay)
      path_finder(graph, nullptr, kernel.subject)
          .fail(part.parent, part.via,
                std::string("may be written, so it would have to come back, which it cannot ") +
                    (is_capturing() ? "in a graph" : "in launch_async") +
                    ". Keep it in a buffer or a resident, make it const, or use launch");
}

} // namespace kernelc::detail
