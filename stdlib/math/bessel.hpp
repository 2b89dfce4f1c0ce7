// Bessel functions of integer order. Orders 0 and 1 are series near zero, and beyond that waves with a slowly
// changing amplitude and phase. Higher orders follow from f(n + 1) = 2n / x f(n) - f(n - 1).
#pragma once

#include "logarithm.hpp"
#include "power.hpp"
#include "trigonometric.hpp"

namespace kernelc::detail::math {

constexpr float bessel_wave_start = 2;

enum class bessel_kind { first, second };

template <class T>
struct envelope {
  T amplitude, shift;
};

/// What changes slowly in a wave, given t = 1 / x. Far out, short series in t^2 are enough.
template <int Order, class T>
envelope<T> bessel_envelope(T x, T t) {
  using c = constants<T>;
  if (is_within(x, 12))
    return {polynomial(t - T(0.25), Order == 0 ? c::near_amplitude0 : c::near_amplitude1),
            polynomial(t - T(0.25), Order == 0 ? c::near_phase0 : c::near_phase1)};
  return {polynomial(t * t, Order == 0 ? c::far_amplitude0 : c::far_amplitude1),
          polynomial(t * t, Order == 0 ? c::far_phase0 : c::far_phase1)};
}

template <int Order, class T>
T bessel_wave(bessel_kind kind, T x) {
  using c = constants<T>;
  const T t = reciprocal(x); // Nothing is lost if it is flushed to zero.
  const auto [amplitude, shift] = bessel_envelope<Order>(x, t);
  // The phase is x + shift t - pi / 4, less a quadrant for order 1. The first kind has its cosine.
  const auto [rest, quadrant] = reduce_angle(x);
  const T shifted = fma(shift, t, rest);
  const T side = shifted < 0 ? 0.5 : -0.5;
  const T reduced = fma(side, c::half_pi[1], fma(side, c::half_pi[0], shifted));
  const int turns = (quadrant & 3) - (shifted < 0 ? 1 : 0) - Order + (kind == bessel_kind::first ? 1 : 0);
  const T result = sin_of_reduced(reduced, turns) * (amplitude * reciprocal_root(x));
  return x == infinity<T> ? 0 : result;
}

template <class T>
T j0(T x) {
  if (is_within(x, bessel_wave_start))
    return fma(polynomial(x * x, constants<T>::j0), x * x, 1);
  return bessel_wave<0>(bessel_kind::first, abs(x));
}

template <class T>
T j1(T x) {
  if (is_within(x, bessel_wave_start))
    return x * polynomial(x * x, constants<T>::j1);
  const T of_magnitude = bessel_wave<1>(bessel_kind::first, abs(x));
  return x < 0 ? -of_magnitude : of_magnitude;
}

template <class T>
T y0(T x) {
  using c = constants<T>;
  if (x >= bessel_wave_start)
    return bessel_wave<0>(bessel_kind::second, x);
  return fma(c::two_over_pi * log(x), fma(polynomial(x * x, c::j0), x * x, 1), polynomial(x * x, c::y0));
}

template <class T>
T y1(T x) {
  using c = constants<T>;
  if (x >= bessel_wave_start)
    return bessel_wave<1>(bessel_kind::second, x);
  if (x == 0)
    return -infinity<T>;
  const T regular = fma(c::two_over_pi * log(x), polynomial(x * x, c::j1), polynomial(x * x, c::y1));
  return fma(x, regular, -c::two_over_pi / x);
}

/// The function of order n, from those of orders 0 and 1. Only the second kind can overflow.
template <bessel_kind Kind, class T>
T raise_order(unsigned n, T x, T zeroth, T first) {
  T previous = zeroth;
  T current = n == 0 ? zeroth : first;
  for (unsigned order = 1; order < n && (Kind == bessel_kind::first || is_finite(current)); ++order) {
    const T next = fma(quotient(T(2 * order), x), current, -previous);
    previous = current;
    current = next;
  }
  return current;
}

/// Raising the order is stable only up to x. From there on the function falls, and the ratios of neighbouring
/// orders are found downwards instead, from so far beyond n that the first guess no longer matters.
template <class T>
T positive_jn(unsigned n, T x) {
  const T zeroth = j0(x);
  const T first = j1(x);
  if (!(x < T(n)))
    return raise_order<bessel_kind::first>(n, x, zeroth, first);
  const auto stable = static_cast<unsigned>(x);
  T result = raise_order<bessel_kind::first>(stable, x, zeroth, first);
  // The guess fades most slowly where x is n: by exp(-1.88 sqrt(m^3 / n)) in m steps.
  const float steps = fma(moderate_cbrt(static_cast<float>(n)), is_float<T> ? 4.5F : 7.5F, 3);
  T ratio = 0;
  const auto lower = [&](unsigned order) { return ratio = quotient(x, fma(-x, ratio, 2 * T(order))); };
  for (unsigned order = n + static_cast<unsigned>(steps); order > n; --order)
    lower(order);
  for (unsigned order = n; order > stable && result != 0; --order)
    result *= lower(order);
  return result;
}

template <class T>
T jn(int n, T x) {
  const T result = abs(x) == infinity<T> ? 0 : positive_jn(magnitude_of(n), abs(x));
  return n % 2 != 0 && (n < 0) != is_negative(x) ? -result : result;
}

template <class T>
T yn(int n, T x) {
  if (x == infinity<T>)
    return 0;
  // Below this, order 2 overflows all the same, and the quotients would not be finite.
  constexpr T tiny = is_float<T> ? 0x1p-80 : 0x1p-800;
  const T result = raise_order<bessel_kind::second>(magnitude_of(n), x < tiny ? tiny : x, y0(x), y1(x));
  return n % 2 != 0 && n < 0 ? -result : result;
}

} // namespace kernelc::detail::math
