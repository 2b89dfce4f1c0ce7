#include "device/attributes.hpp"

#include <kernelc/error.hpp>

#include <utility>

namespace kernelc::detail {
namespace {

constexpr std::pair<std::string_view, int> known_attributes[] = {
#define X(name, number) {#name, (number)},
#include "device/attributes.def"
#undef X
};

} // namespace

int attribute_number(std::string_view name) {
  std::string capitals(name);
  for (char& letter : capitals) { // Not toupper, which depends on the locale.
    if (letter >= 'a' && letter <= 'z')
      letter = static_cast<char>(letter - 'a' + 'A');
  }
  if (constexpr std::string_view prefix = "CU_DEVICE_ATTRIBUTE_"; capitals.starts_with(prefix))
    capitals.erase(0, prefix.size());
  for (const auto& [known_name, number] : known_attributes) {
    if (known_name == capitals)
      return number;
  }
  throw error("no device attribute is named '" + std::string(name) +
              "'; give the name or the number of a CUdevice_attribute, such as \"warp_size\" or 10");
}

std::string describe_attribute(int number) {
  for (const auto& [name, known_number] : known_attributes) {
    if (known_number == number)
      return std::to_string(number) + " (" + std::string(name) + ")";
  }
  return std::to_string(number);
}

} // namespace kernelc::detail
