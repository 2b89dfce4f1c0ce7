// Raw pointers that point just past host memory that travels.
//
// Such a pointer is either the end of an array, which is valid, or a stray pointer to whatever object lies
// next, which does not travel. The address alone does not say which:
//
//   int first[4], second[4];                        // may well be neighbours
//   launch(k, shape, std::span(first), first + 4);  // an end
//   launch(k, shape, std::span(first), second);     // a stray pointer, perhaps with the same value
//
// Past a single object it is always taken for a stray one. Past an allocation it is an end if the allocator
// leaves room after each. The rest are *doubtful*, and the caller decides by what the kernel does with them.
#pragma once

#include "marshal/object_graph.hpp"

#include <map>
#include <utility>
#include <vector>

namespace kernelc::detail {

inline constexpr const char* raw_pointer_remedy =
    "Use a std::span or a container, lend the memory with kernelc::raw(), give the class a __to_gpu__ trait, "
    "or mark the member [[host_only]]";
inline constexpr const char* doubtful_end_problem =
    "points to host memory just past an array that travels, and nothing shows that it is the array's end "
    "rather "
    "than the start of another object, which does not travel. Pass a std::span or an index instead";

/// Needs a merged graph.
class array_ends {
public:
  explicit array_ends(const object_graph& graph) : graph_(graph) {}

  /// Whether a loose pointer points just past a segment that does not end in an array of its type.
  bool is_neighbour(const raw_pointer& raw);

private:
  const object_graph& graph_;
  std::map<std::pair<index, std::size_t>, bool> known_; ///< By segment and element size.
};

struct doubtful_end {
  index slot = none;
  /// The object that holds the pointer also holds the array, owns it, or has another raw pointer into it.
  bool has_partner = false;
};

/// Needs a graph whose raw pointers have been resolved. Sorted by slot.
std::vector<doubtful_end> find_doubtful_ends(const object_graph& graph);

} // namespace kernelc::detail
