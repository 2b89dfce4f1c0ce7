#include "device/device_table.hpp"

#include "base/fork.hpp"
#include "base/hand_over.hpp"

#include <kernelc/error.hpp>

#include <string>

namespace kernelc::detail {
namespace {

constinit std::atomic<device_table*> finished_table = nullptr;

} // namespace

device_table& device_table::instance() {
  check_not_forked();
  return immortal([] {
    watch_for_forks();
    return new device_table;
  });
}

device_table::device_table() {
  const int chosen_index = find_devices(*this);
  count_ = static_cast<int>(used_);
  chosen_ = &at(chosen_index);
  finished_table = hand_over(this);
}

std::vector<device_state*> device_table::all_found() {
  std::vector<device_state*> found;
  if (device_table* table = take_over(finished_table.load())) {
    for (std::size_t table_position = 0; table_position < table->used_; ++table_position)
      found.push_back(table->devices_[table_position].get());
  }
  return found;
}

device_state&
device_table::add(int index,
                  const std::function<std::unique_ptr<backend>(std::size_t table_position)>& make) {
  if (used_ == max_devices)
    throw error("kernelc can use at most " + std::to_string(max_devices) + " GPUs and CUDA contexts");
  devices_[used_] = std::make_unique<device_state>(make(used_), index, used_);
  return *devices_[used_++];
}

device_state& device_table::at(int index) const {
  if (index < 0 || index >= count_)
    throw error("there is no device " + std::to_string(index) + ": device_count() is " +
                std::to_string(count_));
  return *devices_[static_cast<std::size_t>(index)];
}

device_state& default_device() { return device_table::instance().chosen(); }
int count_devices() { return device_table::instance().count(); }
device_state& device_at(int index) { return device_table::instance().at(index); }

} // namespace kernelc::detail
