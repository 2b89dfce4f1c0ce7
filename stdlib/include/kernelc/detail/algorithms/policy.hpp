// Execution policies, and what else the declarations of the overloads need. Under `--stdpar`, <algorithm> and
// <memory> include this, so it includes little.
#pragma once

#include <pstl/execution_defs.h>

#include <concepts>
#include <iterator>
#include <type_traits>

namespace kernelc::detail::parallel {

/// `device` is `kernelc::par`. The others are those of `std::execution` under `--stdpar`.
enum class policy_kind { device, par, par_unseq, seq, unseq };

template <policy_kind Kind>
struct policy {};

/// Whether a call runs on the device if it can, and on the host otherwise.
constexpr bool prefers_device(policy_kind kind) {
  return kind == policy_kind::par || kind == policy_kind::par_unseq;
}

/// As a default argument, where a call is.
struct call_site {
  explicit constexpr call_site(const char* in_file = __builtin_FILE(), unsigned at_line = __builtin_LINE())
      : file(in_file), line(at_line) {}

  const char* file;
  unsigned line;

  /// The elements of a container that the call's arguments name.
  struct bounds {
    const volatile void* begin = nullptr;
    const volatile void* end = nullptr;
  };
  static constexpr unsigned most_containers = 5;
  unsigned container_count = 0;
  bounds containers[most_containers];
  bool reaches_neighbours = false; ///< A function of the call may step from an element to those around it.
};

template <class It>
using category_of = typename std::iterator_traits<It>::iterator_category;

/// Hand-written iterators often lack some operation that the standard's concept asks for, so the tag
/// suffices.
template <class It>
concept random_access =
    std::derived_from<category_of<It>, std::random_access_iterator_tag> || std::random_access_iterator<It>;

template <class... Iterators>
concept all_random_access = (random_access<Iterators> && ...);

} // namespace kernelc::detail::parallel

namespace kernelc::detail {

/// The compiler passes a call's site through this, for each container whose iterators the call takes.
template <class Container>
parallel::call_site with_bounds(const Container& container, parallel::call_site site) {
  if constexpr (requires {
                  requires std::contiguous_iterator<decltype(std::begin(container))>;
                  std::end(container) - std::begin(container);
                })
    if (site.container_count != site.most_containers) {
      const auto first = std::begin(container);
      site.containers[site.container_count++] = {std::to_address(first),
                                                 std::to_address(first) + (std::end(container) - first)};
    }
  return site;
}

/// And through this, if a function of the call takes the address behind a reference.
template <class = void>
parallel::call_site with_neighbours(parallel::call_site site) {
  site.reaches_neighbours = true;
  return site;
}

} // namespace kernelc::detail

/// This is `std::is_execution_policy`. Naming it here spares a file <execution>, which would bring in TBB.
template <kernelc::detail::parallel::policy_kind Kind>
struct __pstl::execution::is_execution_policy<kernelc::detail::parallel::policy<Kind>> : std::true_type {};
