#include "base/settings.hpp"

#include <kernelc/error.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <string>

namespace kernelc::detail {
namespace {

/// Takes the digits off the front of `text`.
template <class T>
std::optional<T> take_number(std::string_view& text) {
  T value = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc{} || text.front() == '-')
    return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

std::optional<bool> parse_switch(std::string_view text) {
  return text == "0" || text == "1" ? std::optional(text == "1") : std::nullopt;
}

std::optional<entry_preference> parse_entry(std::string_view text) {
  using enum entry_preference;
  for (const auto& [name, value] : {std::pair("general", general), {"tuned", tuned}, {"merged", merged}})
    if (text == name)
      return value;
  return std::nullopt;
}

std::optional<tuning_mode> parse_tuning(std::string_view text) {
  using enum tuning_mode;
  for (const auto& [name, value] : {std::pair("0", off), {"1", on}, {"trace", traced}})
    if (text == name)
      return value;
  return std::nullopt;
}

template <class T>
T read(const char* name, T otherwise, std::optional<T> (*parse)(std::string_view), const char* expected) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0')
    return otherwise;
  if (const std::optional<T> value = parse(text))
    return *value;
  throw error(std::string(name) + " is '" + text + "', but must be " + expected);
}

constexpr const char* a_size = "a positive number of bytes, such as 65536, 64K, 512M or 2G";

} // namespace

std::optional<device_choice> parse_device_choice(std::string_view text) {
  if (text == "cpu")
    return device_choice{device_choice::cpu};
  if (text == "cuda")
    return device_choice{device_choice::cuda};
  constexpr std::string_view prefix = "cuda:";
  if (!text.starts_with(prefix))
    return std::nullopt;
  text.remove_prefix(prefix.size());
  const std::optional<int> index = take_number<int>(text);
  if (!index || !text.empty())
    return std::nullopt;
  return device_choice{device_choice::cuda, *index};
}

std::optional<std::size_t> parse_size(std::string_view text) {
  const std::optional<std::size_t> number = take_number<std::size_t>(text);
  if (!number || *number == 0)
    return std::nullopt;
  std::size_t shift = 0;
  if (!text.empty()) {
    const std::size_t unit = std::string_view("KkMmGg").find(text.front());
    text.remove_prefix(1);
    if (unit == std::string_view::npos || !(text.empty() || text == "B" || text == "iB"))
      return std::nullopt;
    shift = 10 * (unit / 2 + 1);
  }
  // Leaves room for what callers add and multiply.
  constexpr std::size_t largest = std::numeric_limits<std::size_t>::max() >> 8;
  if (*number > largest >> shift)
    return std::nullopt;
  return *number << shift;
}

device_choice chosen_device() {
  return read("KERNELC_DEVICE", device_choice{}, parse_device_choice, "cuda, cuda:N or cpu");
}

std::size_t heap_bytes() {
  static const std::size_t value = read("KERNELC_HEAP", std::size_t{256} << 20, parse_size, a_size);
  return value;
}

std::optional<std::size_t> stack_bytes() {
  static const std::size_t value = read("KERNELC_STACK", std::size_t{0}, parse_size, a_size);
  return value != 0 ? std::optional(value) : std::nullopt;
}

std::optional<std::size_t> print_buffer_bytes() {
  static const std::size_t value = read("KERNELC_PRINTF", std::size_t{0}, parse_size, a_size);
  return value != 0 ? std::optional(value) : std::nullopt;
}

std::size_t library_cache_bytes() {
  static const std::size_t value = read("KERNELC_CACHE_SIZE", std::size_t{1} << 30, parse_size, a_size);
  return value;
}

bool pooling_enabled() {
  static const bool value = read("KERNELC_POOL", true, parse_switch, "0 or 1");
  return value;
}

bool specializing_enabled() {
  static const bool value = read("KERNELC_SPECIALIZE", true, parse_switch, "0 or 1");
  return value;
}

tuning_mode tuning() {
  static const tuning_mode value = [] {
    const tuning_mode asked = read("KERNELC_TUNE", tuning_mode::on, parse_tuning, "0, 1 or trace");
    const char* trace = std::getenv("KERNELC_TRACE");
    return asked == tuning_mode::on && trace != nullptr && trace == std::string_view("1")
               ? tuning_mode::traced
               : asked;
  }();
  return value;
}

bool is_under_profiler() {
  return std::ranges::any_of(std::array{"CUDA_INJECTION64_PATH", "NV_NSIGHT_INJECTION_PORT_BASE",
                                        "NV_SANITIZER_INJECTION_PORT_BASE"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

bool emulating_gpu() {
  static const bool value = read("KERNELC_EMULATE_GPU", false, parse_switch, "0 or 1");
  return value;
}

entry_preference preferred_entry() {
  static const entry_preference value =
      read("KERNELC_ENTRY", entry_preference::any, parse_entry, "general, tuned or merged");
  return value;
}

} // namespace kernelc::detail
