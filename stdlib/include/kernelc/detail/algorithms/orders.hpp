// The comparisons whose meaning is known.
#pragma once

#include <functional>
#include <type_traits>

namespace kernelc::detail::parallel {

template <class Less, class T>
concept ascends = std::is_same_v<Less, std::less<>> || std::is_same_v<Less, std::less<T>> ||
                  std::is_same_v<Less, std::ranges::less>;

template <class Less, class T>
concept descends = std::is_same_v<Less, std::greater<>> || std::is_same_v<Less, std::greater<T>> ||
                   std::is_same_v<Less, std::ranges::greater>;

} // namespace kernelc::detail::parallel
