// A setting is refused, or means what it spells.
#include "base/settings.hpp"

#include <cstdint>
#include <cstdlib>
#include <string>

using namespace kernelc::detail;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (const std::optional<std::size_t> bytes = parse_size(text)) {
    const std::size_t number = std::stoull(std::string(text));
    if (*bytes != number && *bytes >> 10 != number && *bytes >> 20 != number && *bytes >> 30 != number)
      std::abort();
  }
  if (const std::optional<device_choice> choice = parse_device_choice(text)) {
    if (choice->index < 0 || (text.size() > 4 && choice->index != std::stoi(std::string(text.substr(5)))))
      std::abort();
  }
  return 0;
}
