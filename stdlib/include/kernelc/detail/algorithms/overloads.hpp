// Defines the standard's overloads for kernelc's policies. Each calls the function of its name in `parallel`.
#pragma once

#include <kernelc/detail/algorithms/declarations.hpp>
#include <kernelc/detail/algorithms/dispatch.hpp>
#include <kernelc/detail/algorithms/elementwise.hpp>
#include <kernelc/detail/algorithms/filtering.hpp>
#include <kernelc/detail/algorithms/numeric.hpp>
#include <kernelc/detail/algorithms/searching.hpp>
#include <kernelc/detail/algorithms/sets.hpp>
#include <kernelc/detail/algorithms/sorting.hpp>
#include <kernelc/detail/algorithms/uninitialized.hpp>

#include <algorithm>
#include <memory>
#include <numeric>

#define KERNELC_OVERLOAD(name, result, types, iterators, parameters, arguments, extent)                      \
  template <kernelc::detail::parallel::policy_kind Kind, KERNELC_DETAIL_LIST types>                          \
  KERNELC_DETAIL_LIST result name(kernelc::detail::parallel::policy<Kind>, KERNELC_DETAIL_LIST parameters,   \
                                  kernelc::detail::parallel::call_site site) {                               \
    namespace parallel = kernelc::detail::parallel;                                                          \
    return parallel::dispatch<Kind, parallel::all_random_access<KERNELC_DETAIL_LIST iterators>,              \
                              KERNELC_DETAIL_LIST result>(                                                   \
        "std::" #name, site, [&](auto&) { return parallel::is_long extent; },                                \
        [&](auto& call) { return parallel::name(call, KERNELC_DETAIL_LIST arguments); },                     \
        [&](auto&&... moved) { return std::name(static_cast<decltype(moved)>(moved)...); },                  \
        KERNELC_DETAIL_LIST arguments);                                                                      \
  }

namespace std {
#include <kernelc/detail/algorithms/overloads.def>
} // namespace std
