#include "cuda/tuning/stored_progress.hpp"

#include "base/disk_cache.hpp"
#include "base/hand_over.hpp"

namespace kernelc::detail::cuda {
namespace {

/// Has no destructor, which could run before a background thread has ended.
const disk_cache& choices() {
  constexpr std::uint64_t max_bytes = std::uint64_t{8} << 20;
  return immortal([] {
    const std::filesystem::path root = default_cache_folder();
    return new disk_cache(root.empty() ? root : root / "tuning", max_bytes);
  });
}

/// All that a choice depends on. The first word changes when recipes or stages do.
std::string cache_key_for(const variant_maker& maker, const workload& launches) {
  int driver_version = 0;
  driver.cuDriverGetVersion(&driver_version);
  std::string key =
      "tuning-1 " + maker.gpu.properties.name + " " + maker.entry.symbol + " " + to_text(launches.block);
  const auto add = [&](auto number) { key += " " + std::to_string(number); };
  add(maker.gpu.properties.multiprocessors);
  add(driver_version);
  add(maker.fingerprint());
  add(launches.shared_bytes);
  add(launches.size_class);
  for (std::size_t index = 0; launches.has_values && index < maker.value_inputs.size(); ++index)
    add(launches.values[index]);
  return key;
}

} // namespace

std::optional<tuning_progress> stored_progress(const variant_maker& maker, const workload& launches) {
  const std::optional<std::string> text = choices().read(cache_key_for(maker, launches));
  return text ? parse_progress(*text, maker.code.entries.size()) : std::nullopt;
}

void store_progress(const variant_maker& maker, const workload& launches, const tuning_progress& progress) {
  choices().write(cache_key_for(maker, launches), to_text(progress));
}

} // namespace kernelc::detail::cuda
