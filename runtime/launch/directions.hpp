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

  const routes& chosen() const { return routes_; }
  /// Whether the kernel reads any of the image.
  bool is_image_read() const { return is_image_read_; }

  /// Throws a `marshal_error` if anything would come back, for a launch that does not wait.
  void refuse_returns(const prepared_kernel& kernel, const object_graph& graph) const;

private:
  segment_route choose_for_written(const object_graph& graph, const effects& uses, index position,
                                   std::span<const address_range> outputs);

  routes routes_;
  bool is_image_read_ = false;
};

} // namespace kernelc::detail
