// The part of the parallel algorithms that does not depend on types.
#include <kernelc/detail/algorithms/call_base.hpp>
#include <kernelc/detail/algorithms/team.hpp>
#include <kernelc/device.hpp>
#include <kernelc/memory.hpp>

#include "base/hand_over.hpp"
#include "base/tracked_heap.hpp"
#include "device/memory/allocation.hpp"
#include "device/stream_state.hpp"
#include "launch/prepared_kernel.hpp"
#include "launch/strays.hpp"
#include "launch/tentative.hpp"
#include "marshal/schema.hpp"
#include "module/registry.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kernelc::detail::parallel {
namespace {

/// Asking the system costs more than a shorter range takes to travel.
constexpr std::size_t least_probed_bytes = std::size_t{1} << 20;

bool has_unmapped_page(const void* data, std::size_t bytes) {
  constexpr std::uintptr_t page = 4096;
  const std::size_t before = reinterpret_cast<std::uintptr_t>(data) % page;
  void* start = const_cast<std::byte*>(static_cast<const std::byte*>(data) - before);
  return msync(start, before + bytes, MS_ASYNC) != 0 && errno == ENOMEM;
}

/// The container of the call, or else the tracked heap block, that `start` lies in.
std::optional<address_range> find_around(const call_site& site, address start, bool takes_heap_block) {
  std::optional<address_range> found;
  for (const call_site::bounds& container : std::span(site.containers, site.container_count)) {
    const auto begin = reinterpret_cast<address>(container.begin);
    const auto end = reinterpret_cast<address>(container.end);
    // The end of one container may be the start of another, which the call does not name. And a span may show
    // only a part of another container of the call.
    if (start == begin || (start > begin && start < end))
      found = found ? address_range{std::min(found->begin, begin), std::max(found->end, end)}
                    : address_range{begin, end};
  }
  if (const heap_block block =
          !found && takes_heap_block && tracked_heap != nullptr ? tracked_heap->find(start) : heap_block{})
    return address_range{block.start, block.end()};
  return found;
}

/// Whether the same work would succeed on the host.
bool is_limit_of_device(const error& failure) {
  // A thread that runs out of heap or stack reports the setting that gives it more.
  const std::string_view text = failure.what();
  if (dynamic_cast<const kernel_error*>(&failure) != nullptr)
    return text.find("KERNELC_HEAP") != text.npos || text.find("KERNELC_STACK") != text.npos;
  return dynamic_cast<const marshal_error*>(&failure) != nullptr ||
         dynamic_cast<const out_of_memory*>(&failure) != nullptr;
}

bool is_first_report(const call_site& site, const char* name) {
  struct reported_sites {
    std::mutex mutex;
    std::set<std::string> names;
  };
  reported_sites& reported = immortal([] { return new reported_sites; });
  const std::scoped_lock lock(reported.mutex);
  return reported.names.insert(site.file + (":" + std::to_string(site.line)) + name).second;
}

} // namespace

// Device code has its own.
bool launch_can_fail() noexcept { return false; }
bool launch_has_failed() noexcept { return false; }
bool launch_had_failed() noexcept { return false; }
void end_thread() noexcept { std::abort(); }

bool is_flat(const void* anchor) {
  const std::optional<found_type> found = find_anchor(anchor);
  return found && schema::of(*found->module).type(found->type)->is_flat;
}

bool is_device_memory(const void* address) { return classify(address).kind == memory_kind::device; }

struct call_base::memory {
  std::vector<memory_handle> on_device;
  std::vector<std::unique_ptr<std::byte[]>> on_host;
};

call_base::~call_base() { delete memory_; }

void call_base::fail(const char* problem) const { throw error(name_ + (": " + std::string(problem))); }

void call_base::refuse(const char* problem) const {
  throw marshal_error(name_ + (": " + std::string(problem)));
}

std::size_t call_base::room_at(const void* data) const {
  const address start = address_of(data);
  if (const std::optional<address_range> around = find_around(site_, start, /*takes_heap_block=*/true))
    return around->end - start;
  const pointer_info memory = classify(data);
  return memory.kind == memory_kind::device ? address_of(memory.base) + memory.size - start : unknown_room;
}

std::span<const std::byte> call_base::surroundings(const void* data, bool is_flat) const {
  if (!site_.reaches_neighbours)
    return {};
  // A span that the call names may itself be a part of something larger.
  std::optional<address_range> around = find_around(call_site(), address_of(data), is_flat);
  if (!around)
    around = find_around(site_, address_of(data), false);
  return around ? std::span(pointer_to(around->begin), pointer_to(around->end)) : std::span<std::byte>();
}

void call_base::check_array(const void* data, std::size_t count, std::size_t element_size,
                            bool is_output) const {
  if (count == 0)
    return;
  std::size_t bytes = 0;
  const std::size_t room = room_at(data);
  if (data != nullptr && !__builtin_mul_overflow(count, element_size, &bytes) && bytes <= room &&
      (room != unknown_room || bytes < least_probed_bytes || !has_unmapped_page(data, bytes)))
    return;
  const std::string elements = std::to_string(count) + " elements";
  fail((is_output
            ? "the output is too short for " + elements
            : "a range of " + elements +
                  " does not lie in one array: it is too short, or its iterators are of different containers")
           .c_str());
}

bool call_base::attempt(void (*work)(void*), void* context) {
  tentative_scope launches(site_);
  try {
    work(context);
    return true;
  } catch (const error& failure) {
    // The compiler has left the kernel out, and has said why.
    if (lacks_kernel_)
      return false;
    if (!is_limit_of_device(failure) || !launches.undo())
      throw;
    if (is_first_report(site_, name_))
      std::fprintf(stderr, "kernelc: %s:%u: %s runs on the host: %s\n", site_.file, site_.line, name_,
                   failure.what());
    return false;
  }
}

void* call_base::allocate(std::size_t count, std::size_t element_size, std::size_t align, bool zeroes) {
  if (count == 0)
    return nullptr;
  const std::size_t slack = align > allocation_alignment ? align : 0;
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_size, &bytes) || __builtin_add_overflow(bytes, slack, &bytes))
    throw out_of_memory(name_ + std::string(": the size of its scratch memory overflows"));
  if (memory_ == nullptr)
    memory_ = new memory;
  stream_state& stream = state_of(current_stream());
  void* data = memory_->on_device.emplace_back(stream.scratch(bytes)).data();
  if (zeroes)
    stream.fill(data, 0, bytes);
  return std::align(align, bytes - slack, data, bytes);
}

void* call_base::allocate_on_host(std::size_t bytes) {
  if (memory_ == nullptr)
    memory_ = new memory;
  return memory_->on_host.emplace_back(std::make_unique_for_overwrite<std::byte[]>(bytes)).get();
}

bool call_base::is_on_gpu() const { return current_device().kind() == device_kind::cuda; }

std::size_t call_base::processors() const { return current_device().properties().multiprocessors; }

void call_base::launch(const void* kernel, const config& shape, const void* first, const void* code) {
  lacks_kernel_ = true;
  const registered_kernel& found = find_kernel(kernel);
  lacks_kernel_ = false;
  // A tracked block keeps what a failed kernel left, so the elements that it did not reach must be there.
  if (find_large_block(output_.data) != nullptr &&
      prepared_kernel::of(found, state_of(current_stream()).device).code.needs.can_fail)
    output_ = {};
  const void* const values[] = {first, code};
  const output_range outputs[] = {{}, std::exchange(output_, {})};
  const scratch_scope scratch(memory_ != nullptr ? memory_->on_device : std::span<const memory_handle>());
  launch_kernel(kernel, shape, current_stream(), launch_mode::wait, {values, std::size(values), outputs});
}

} // namespace kernelc::detail::parallel
