// Decides which segments of a launch go up and which come back.
#pragma once

#include "launch/effects.hpp"
#include "marshal/move/routes.hpp"

#include <span>

namespace kernelc::detail {

class directions {
public:
  /// For when `entry` runs. `outputs` are the ranges whose present contents the caller does not need, and
  /// `unchanged` the pieces that the kernel is known to leave alone, whatever its code could do.
  void choose(const prepared_kernel& kernel, const format::entry& entry, const object_graph& graph,
              const effects& uses, std::span<const address_range> outputs, std::span<const index> unchanged);

  /// For a segment that may stay on the device: routes it around the image if it does.
  void settle(const object_graph& graph, index position, bool stays);

  const routes& chosen() const { return routes_; }
  /// Whether the kernel reads any of the image.
  bool is_image_read() const { return is_image_read_; }

  bool has_returns(const object_graph& graph) const;
  /// For a launch that does not wait: throws a `marshal_error` if anything would come back that cannot stay
  /// on the device instead.
  void refuse_returns(const prepared_kernel& kernel, const object_graph& graph) const;

private:
  segment_route choose_for_written(const object_graph& graph, const effects& uses, index position,
                                   std::span<const address_range> outputs);

  bool returns(const object_graph& graph, index position) const;

  routes routes_;
  bool is_image_read_ = false;
};

} // namespace kernelc::detail
