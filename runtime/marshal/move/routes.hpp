// Which way each part of an object graph moves. Whoever sends the graph decides that; the image and the
// write-back only read it.
#pragma once

#include <vector>

namespace kernelc::detail {

struct segment_route {
  bool uploads : 1 = false;
  bool returns : 1 = false;
  bool compares : 1 = false; ///< Const data returns: only the bytes that differ are written.
  /// The kernel compares its address with others', so it keeps its order among those, and its distance from
  /// those that are near.
  bool keeps_order : 1 = false;
  bool is_outside_image : 1 = false; ///< It has a device address of its own.
};

struct routes {
  std::vector<segment_route> segments;
  std::vector<bool> piece_returns;
};

} // namespace kernelc::detail
