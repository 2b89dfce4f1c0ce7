// The host's side of one call of an algorithm: its scratch memory, its checks and its launches.
#pragma once

#include <kernelc/detail/algorithms/call_base.hpp>
#include <kernelc/detail/algorithms/team.hpp>
#include <kernelc/parallel_for.hpp>

#include <cstddef>
#include <span>
#include <type_traits>

#ifdef __KERNELC__
#define KERNELC_DETAIL_LAUNCH_BOUNDS(...) [[kernelc::launch_bounds(__VA_ARGS__)]]
#else
#define KERNELC_DETAIL_LAUNCH_BOUNDS(...)
#endif

namespace kernelc::detail::parallel {

/// What `in_blocks()` will say in the call's device code.
inline bool in_blocks(const call_base& call) { return always_in_blocks || call.is_on_gpu(); }

template <unsigned Blocks, class Code>
KERNELC_KERNEL KERNELC_DETAIL_LAUNCH_BOUNDS(block_threads, Blocks) void run_in_team(step_counters* steps,
                                                                                    Code code) {
  team members(steps);
  code(members);
}

struct team_needs {
  std::size_t threads;          ///< How many threads of a GPU the widest step can keep busy.
  std::size_t shared_bytes = 0; ///< For each block of a GPU.
};

class device_call : public call_base {
public:
  using call_base::call_base;

  /// Calls `code(i)` on the device for each `i` below `count`.
  template <class Code>
  void map(std::size_t count, const Code& code) {
    start(detail::parallel_for_index<parameter<Code>>, cover_indices(count), count, code);
  }

  /// Calls `code(team)` in each thread of a team, of which `Blocks` blocks are to fit on a multiprocessor.
  template <unsigned Blocks = 4, class Code>
  void run(team_needs needs, const Code& code) {
    const bool uses_blocks = in_blocks(*this);
    const std::size_t blocks =
        least(divide_up(needs.threads, block_threads), processors() * (uses_blocks ? Blocks : 1));
    const config shape = {.grid = blocks != 0 ? blocks : 1,
                          .block = uses_blocks ? block_threads : 1,
                          .shared_bytes = uses_blocks ? needs.shared_bytes : 0};
    start(run_in_team<Blocks, parameter<Code>>, shape, zeroed_scratch<step_counters>(most_steps), code);
  }

private:
  template <class Code>
  using parameter = std::conditional_t<std::is_trivially_destructible_v<Code>, Code, const Code&>;

  template <class First, class Parameter, class Code>
  void start(void (*kernel)(First, Parameter), const config& shape, First first, const Code& code) {
    detail::require_kernelc<Code>();
    const argument_bytes<Parameter> bytes{__builtin_addressof(code)};
    launch(reinterpret_cast<const void*>(kernel), shape, &first, bytes.get());
  }
};

/// A user's function as device code holds it. It is the algorithm's own copy, so nothing in it need come
/// back.
template <class Function>
struct travelling {
  const Function& function;

  template <class... Arguments>
    requires std::is_invocable_v<Function&, Arguments...>
  [[gnu::always_inline]] decltype(auto) operator()(Arguments&&... arguments) const {
    return const_cast<Function&>(function)(static_cast<Arguments&&>(arguments)...);
  }
};

template <class Function>
travelling<Function> travel(const Function& function) {
  return {function};
}

} // namespace kernelc::detail::parallel

#undef KERNELC_DETAIL_LAUNCH_BOUNDS
