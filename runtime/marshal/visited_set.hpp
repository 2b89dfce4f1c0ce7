#pragma once

#include "marshal/object_graph.hpp"

#include <vector>

namespace kernelc::detail {

/// Remembers what has been walked, which ends cycles and keeps shared objects from being walked again.
class visited_set {
public:
  struct key {
    address start = 0;
    const shape* type = nullptr;
    std::size_t count = 0;
    bool is_const = false;

    bool operator==(const key&) const = default;
  };

  void clear();
  /// The value recorded for `wanted`; `none`, to be assigned, if it is new.
  index& operator[](const key& wanted);

private:
  struct entry {
    key what;
    index value = none;
  };

  void rehash();
  index& bucket_for(const key& wanted);

  std::vector<entry> entries_;
  std::vector<index> buckets_; ///< Empty while a linear search is faster.
};

} // namespace kernelc::detail
