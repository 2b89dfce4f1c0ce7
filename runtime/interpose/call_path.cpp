// Unwinding takes microseconds, which a loop that allocates at each step cannot spare. But a function's frame
// has one size at each of its calls. So the unwinder is asked once how far each return address lies from the
// next, and after that the stack is read directly. A frame of varying size leads to a word that is no known
// return address, and so to the unwinder again.
#include "interpose/call_path.hpp"

#include <unwind.h>

#include <array>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] const char __executable_start[], etext[];

namespace kernelc::interpose {
namespace {

/// Up to three of them are this library's.
constexpr int frames_counted = 8;
/// A larger frame ends the path.
constexpr address largest_frame = 4096;
constexpr int distance_bits = 16;

/// Each holds a return address, above the distance to the next one; that is zero at the end of a path.
constinit std::array<std::atomic<address>, 4096> known_frames{};

address mix(address path, address next) { return (path ^ next) * 0x9e3779b97f4a7c15; }

std::atomic<address>& entry_for(address return_address) {
  return known_frames[(mix(0, return_address) >> 32) % known_frames.size()];
}

struct unwinding {
  address first_slot;
  address path = 0;
  address last_return = 0;
  address last_slot = 0;
  int frames = 0;
};

_Unwind_Reason_Code learn_frame(_Unwind_Context* frame, void* context) {
  auto& state = *static_cast<unwinding*>(context);
  const address slot = _Unwind_GetCFA(frame) - sizeof(address);
  if (slot < state.first_slot)
    return _URC_NO_REASON;
  const address return_address = _Unwind_GetIP(frame);
  if (state.frames != 0) {
    if (return_address == 0 || slot - state.last_slot > largest_frame) {
      entry_for(state.last_return) = state.last_return << distance_bits;
      return _URC_END_OF_STACK;
    }
    entry_for(state.last_return) = state.last_return << distance_bits | (slot - state.last_slot);
  }
  if (state.frames++ == frames_counted)
    return _URC_END_OF_STACK;
  state.path = mix(state.path, return_address);
  state.last_return = return_address;
  state.last_slot = slot;
  return _URC_NO_REASON;
}

} // namespace

[[gnu::noinline]] address call_path(const void* site) noexcept {
  // A library may be the unwinder itself, or hold a lock that it needs.
  if (runtime == nullptr || address_of(site) < address_of(__executable_start) ||
      address_of(site) >= address_of(etext))
    return address_of(site);
  const address first_slot = address_of(__builtin_frame_address(0)) + sizeof(address);
  address path = 0;
  address slot = first_slot;
  for (int frames = 0; frames < frames_counted; ++frames) {
    const address return_address = *static_cast<const address*>(pointer_to(slot));
    const address known = entry_for(return_address).load(std::memory_order_relaxed);
    if (known == 0 || known >> distance_bits != return_address) {
      unwinding state{first_slot};
      _Unwind_Backtrace(learn_frame, &state);
      return state.path;
    }
    path = mix(path, return_address);
    const address distance = known % (address{1} << distance_bits);
    if (distance == 0)
      break;
    slot += distance;
  }
  return path;
}

} // namespace kernelc::interpose
