// The algorithms that keep some elements: filters, partitions, and the reduction by key.
#pragma once

#include <kernelc/detail/algorithms/elementwise.hpp>
#include <kernelc/detail/algorithms/runs.hpp>
#include <kernelc/memory.hpp>

#include <string>
#include <utility>
#include <vector>

namespace kernelc::detail::parallel {

template <class View>
using selection_from = selection<fetched<View>, !fetched<View>::is_held>;

/// An output whose length is known only once a launch has selected its elements. It may be shorter than the
/// input, so it cannot travel with that launch. The launch therefore writes
///  - straight into the output, if that is an array in device memory;
///  - or the elements into scratch memory, from which a second launch assigns them;
///  - or, if they hold host pointers, which mean nothing in another launch, only their indices. The host then
///    assigns them, which is less work than having them travel.
template <class T, class Out>
class selected_output {
  static constexpr bool has_values = bitwise<T>;
  static constexpr bool may_need_indices =
      !has_values || (sizeof(T) >= sizeof(void*) && !std::is_arithmetic_v<T>);
  using stored = std::conditional_t<has_values, T, std::byte>;

public:
  struct collector {
    stored* values = nullptr;
    std::size_t* indices = nullptr;
    std::size_t room = 0;

    bool wants_indices() const { return !has_values || (may_need_indices && indices != nullptr); }

    [[gnu::always_inline]] void put(std::size_t rank, std::size_t index, auto&& element) const {
      if (wants_indices())
        indices[rank] = index;
      else if constexpr (has_values)
        if (rank < room)
          ::new (static_cast<void*>(values + rank)) T(element);
    }

    /// A selection's ticket for an element. Where an index is wanted, that takes the place of the element's
    /// copy.
    template <class View>
    [[gnu::always_inline]] fetched<View> ticket_for(const View& view, std::size_t i) const {
      fetched<View> ticket = fetched<View>::at(view, i);
      if constexpr (may_need_indices)
        if (wants_indices())
          __builtin_memcpy(static_cast<void*>(&ticket), &i, sizeof i);
      return ticket;
    }
    template <class View>
    [[gnu::always_inline]] void redeem(std::size_t rank, const View& view, fetched<View>& ticket) const {
      std::size_t index = 0;
      if constexpr (may_need_indices)
        __builtin_memcpy(&index, &ticket, sizeof index);
      put(rank, index, ticket.get(view));
    }
  };

  selected_output(call_base& call, Out out, std::size_t most, bool comes_from_device) : out_(out) {
    if constexpr (has_values) {
      if (!may_need_indices || comes_from_device || parallel::is_flat<T>()) {
        if constexpr (std::contiguous_iterator<Out> && std::is_same_v<value_t<Out>, T>) {
          is_direct_ = parallel::is_on_device(out);
          collector_ = {std::to_address(out), nullptr, call.room_at(std::to_address(out)) / sizeof(T)};
        }
        if (!is_direct_)
          collector_ = {call.scratch<T>(most), nullptr, most};
        return;
      }
    }
    if (comes_from_device || parallel::is_on_device(out))
      call.fail("elements that hold pointers cannot be selected to or from device memory");
    collector_.indices = call.scratch<std::size_t>(most);
  }

  const collector& on_device() const { return collector_; }

  /// `assign(position, index)` assigns an element of the input on the host.
  Out deliver(device_call& call, std::size_t count, auto assign) const {
    if (is_direct_ && count > collector_.room)
      call.fail("the output is too short");
    if (collector_.indices != nullptr) {
      parallel::check_output(call, out_, count);
      std::vector<std::size_t> indices(count);
      mem_copy(indices.data(), collector_.indices, count * sizeof(std::size_t));
      for (std::size_t rank = 0; rank < count; ++rank)
        assign(parallel::advanced(out_, rank), indices[rank]);
    } else if constexpr (has_values) {
      if (!is_direct_ && count != 0)
        parallel::copy_n(call, collector_.values, count, out_);
    }
    return parallel::advanced(out_, count);
  }

private:
  Out out_;
  collector collector_;
  bool is_direct_ = false;
};

template <class It>
auto assigning_from(It first) {
  return [first](auto position, std::size_t index) { *position = *parallel::advanced(first, index); };
}

/// Copies the elements for which `keeps(elements, i)`.
template <class It, class Out>
Out copy_selected(device_call& call, It first, std::size_t count, Out out, auto keeps) {
  if (count == 0)
    return out;
  auto elements = parallel::reading(call, first, count);
  const selection_from<decltype(elements)> selector(call, count);
  const selected_output<value_t<It>, Out> output(call, out, count, parallel::is_on_device(first));
  std::size_t kept = 0;
  call.run<decltype(selector)::blocks>(selector.needs(), [=, &kept, to = output.on_device()](team& team) {
    selector.run(
        team, kept, [&](std::size_t i) { return keeps(elements, i); },
        [&](std::size_t i) { return to.ticket_for(elements, i); },
        [&](std::size_t rank, auto& ticket) { to.redeem(rank, elements, ticket); });
  });
  return output.deliver(call, kept, parallel::assigning_from(first));
}

/// Keeps the elements for which `condition` is `Wanted`.
template <bool Wanted>
auto keeping_if(const auto& condition) {
  return [holds = parallel::travel(condition)](const auto& elements, std::size_t i) {
    return static_cast<bool>(holds(elements[i])) == Wanted;
  };
}

auto keeping_first_of_run(const auto& equality) {
  return [equal = parallel::travel(equality)](const auto& elements, std::size_t i) {
    return i == 0 || !equal(elements[i - 1], elements[i]);
  };
}

template <class It, class Out>
Out copy_if(device_call& call, It first, It last, Out out, const auto& condition) {
  return parallel::copy_selected(call, first, parallel::length(call, first, last), out,
                                 parallel::keeping_if<true>(condition));
}

template <class It, class Out>
Out remove_copy_if(device_call& call, It first, It last, Out out, const auto& condition) {
  return parallel::copy_selected(call, first, parallel::length(call, first, last), out,
                                 parallel::keeping_if<false>(condition));
}

template <class It, class Out>
Out remove_copy(device_call& call, It first, It last, Out out, const auto& value) {
  return parallel::remove_copy_if(call, first, last, out, parallel::equal_to(value));
}

template <class It, class Out, class Equal = std::equal_to<>>
Out unique_copy(device_call& call, It first, It last, Out out, const Equal& equal = {}) {
  return parallel::copy_selected(call, first, parallel::length(call, first, last), out,
                                 parallel::keeping_first_of_run(equal));
}

template <class It, class Kept, class Rest>
std::pair<Kept, Rest> partition_copy(device_call& call, It first, It last, Kept kept_out, Rest rest_out,
                                     const auto& condition) {
  const std::size_t count = parallel::length(call, first, last);
  if (count == 0)
    return {kept_out, rest_out};
  auto elements = parallel::reading(call, first, count);
  const selection_from<decltype(elements)> selector(call, count);
  const selected_output<value_t<It>, Kept> kept_output(call, kept_out, count, parallel::is_on_device(first));
  const selected_output<value_t<It>, Rest> rest_output(call, rest_out, count, parallel::is_on_device(first));
  std::size_t kept = 0;
  const auto holds = parallel::travel(condition);
  const auto to_kept = kept_output.on_device();
  const auto to_rest = rest_output.on_device();
  call.run<decltype(selector)::blocks>(selector.needs(), [=, &kept](team& team) {
    selector.run(
        team, kept, [&](std::size_t i) { return holds(elements[i]); },
        [&](std::size_t i) { return to_kept.ticket_for(elements, i); },
        [&](std::size_t rank, auto& ticket) { to_kept.redeem(rank, elements, ticket); },
        [&](std::size_t rank, auto& ticket) { to_rest.redeem(rank, elements, ticket); });
  });
  return {kept_output.deliver(call, kept, parallel::assigning_from(first)),
          rest_output.deliver(call, count - kept, parallel::assigning_from(first))};
}

/// Moves the elements for which `keeps(elements, i)` to the front, and if `KeepsRest` the others behind them,
/// each in their order. They go through scratch memory, the others from its end backwards.
template <bool KeepsRest, class It>
It move_to_front(device_call& call, It first, It last, auto keeps) {
  using element_type = value_t<It>;
  const std::size_t count = parallel::length(call, first, last);
  if (count == 0)
    return first;
  auto elements = parallel::changing(call, first, count);
  const selection_from<decltype(elements)> selector(call, count);
  element_type* spare = call.scratch<element_type>(count);
  // Moving may change an element that a neighbour is still compared with, so then all is decided first.
  constexpr bool decides_first = !std::is_trivially_copyable_v<element_type>;
  bool* decisions = call.scratch<bool>(decides_first ? count : 0);
  std::size_t kept = 0;
  call.run<decltype(selector)::blocks>(selector.needs(), [=, &kept](team& team) {
    if constexpr (decides_first)
      team.each(count, [&](std::size_t i) { decisions[i] = keeps(elements, i); });
    auto is_kept = [&](std::size_t i) { return decides_first ? decisions[i] : keeps(elements, i); };
    auto fetch = [&](std::size_t i) {
      return fetched<std::remove_const_t<decltype(elements)>>::at(elements, i);
    };
    auto put = [&](std::size_t position, auto& ticket) {
      ::new (static_cast<void*>(spare + position)) element_type(std::move(ticket.get(elements)));
    };
    if constexpr (KeepsRest)
      selector.run(team, kept, is_kept, fetch, put,
                   [&](std::size_t rank, auto& ticket) { put(count - 1 - rank, ticket); });
    else
      selector.run(team, kept, is_kept, fetch, put);
    const std::size_t front = kept;
    team.each(KeepsRest ? count : front, [&](std::size_t i) {
      parallel::move_out(spare[i < front ? i : count - 1 - (i - front)], elements[i]);
    });
  });
  return parallel::advanced(first, kept);
}

template <class It>
It remove_if(device_call& call, It first, It last, const auto& condition) {
  return parallel::move_to_front<false>(call, first, last, parallel::keeping_if<false>(condition));
}

template <class It>
It remove(device_call& call, It first, It last, const auto& value) {
  return parallel::remove_if(call, first, last, parallel::equal_to(value));
}

template <class It, class Equal = std::equal_to<>>
It unique(device_call& call, It first, It last, const Equal& equal = {}) {
  return parallel::move_to_front<false>(call, first, last, parallel::keeping_first_of_run(equal));
}

template <class It>
It stable_partition(device_call& call, It first, It last, const auto& condition) {
  return parallel::move_to_front<true>(call, first, last, parallel::keeping_if<true>(condition));
}

template <class It>
It partition(device_call& call, It first, It last, const auto& condition) {
  return parallel::stable_partition(call, first, last, condition);
}

/// An output of `reduce_by_key`. Its room is known, so it can travel. But there are often far fewer runs than
/// that, so a host array of flat elements is filled from scratch memory afterwards.
template <class Out>
class bounded_output {
  using element = value_t<Out>;
  static constexpr bool can_wait = std::contiguous_iterator<Out> && std::is_trivially_copyable_v<element>;

public:
  bounded_output(call_base& call, Out out, std::size_t room) : out_(out), room_(room) {
    if constexpr (can_wait)
      if (!parallel::is_on_device(out) && parallel::is_flat<element>())
        spare_ = call.scratch<element>(room);
  }

  auto on_device(call_base& call) const {
    auto assigning = [room = room_](auto to) {
      return [to, room](std::size_t run, auto&& value) {
        if (run < room)
          to[run] = static_cast<decltype(value)>(value);
      };
    };
    if constexpr (can_wait)
      return assigning(parallel::changing(call, spare_ != nullptr ? spare_ : std::to_address(out_), room_));
    else
      return assigning(parallel::changing(call, out_, room_));
  }

  void deliver(device_call& call, std::size_t runs) const {
    if constexpr (can_wait)
      if (spare_ != nullptr)
        parallel::copy_n(call, spare_, runs, std::to_address(out_));
  }

private:
  Out out_;
  std::size_t room_;
  element* spare_ = nullptr;
};

template <class Range>
std::size_t size_of(const call_base& call, Range& range) {
  static_assert(random_access<decltype(std::ranges::begin(range))>,
                "kernelc: the ranges of a parallel algorithm must be random-access");
  const auto size = std::ranges::end(range) - std::ranges::begin(range);
  if (size < 0)
    call.fail("a range ends before it begins");
  return static_cast<std::size_t>(size);
}

std::size_t reduce_by_key(device_call& call, auto& keys, auto& values, auto& out_keys, auto& out_values,
                          const auto& operation) {
  const std::size_t count = parallel::size_of(call, keys);
  if (parallel::size_of(call, values) < count)
    call.fail("there are fewer values than keys");
  if (count == 0)
    return 0;
  const std::size_t room =
      least(count, least(parallel::size_of(call, out_keys), parallel::size_of(call, out_values)));
  const bounded_output key_output(call, std::ranges::begin(out_keys), room);
  const bounded_output value_output(call, std::ranges::begin(out_values), room);
  const std::size_t runs = parallel::reduce_runs<value_t<decltype(std::ranges::begin(values))>>(
      call, count, parallel::reading(call, std::ranges::begin(keys), count),
      parallel::reading(call, std::ranges::begin(values), count), parallel::travel(operation),
      key_output.on_device(call), value_output.on_device(call));
  if (runs > room)
    call.fail(("an output is too short for " + std::to_string(runs) + " runs").c_str());
  key_output.deliver(call, runs);
  value_output.deliver(call, runs);
  return runs;
}

} // namespace kernelc::detail::parallel
