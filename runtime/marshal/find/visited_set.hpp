#pragma once

#include "marshal/object_graph.hpp"

#include <map>
#include <tuple>
#include <vector>

namespace kernelc::detail {

/// Remembers what has been walked, which ends cycles and keeps shared objects from being walked again.
class visited_set {
public:
  struct key {
    address start = 0;
    const type_table* type = nullptr;
    std::size_t count = 0;
    bool is_const = false;

    bool operator==(const key&) const = default;
  };

  void clear();
  /// The value recorded for `wanted`; `none`, to be assigned, if it is new.
  index& operator[](const key& wanted);
  /// Records an array of `type`, and leaves in `fresh` the parts of it that no earlier one had.
  void cover(const type_table& type, bool is_const, address_range elements,
             std::vector<address_range>& fresh);

private:
  struct entry {
    key what;
    index value = none;
  };

  void rehash();
  index& bucket_for(const key& wanted);

  std::vector<entry> entries_;
  std::vector<index> buckets_; ///< Empty while a linear search is faster.
  /// The starts and ends of disjoint arrays, by type, constness and the remainder of an element's address.
  std::map<std::tuple<const type_table*, bool, address>, std::map<address, address>> covered_;
};

} // namespace kernelc::detail
