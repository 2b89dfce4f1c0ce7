// A large library, which asks for the locale and reads errno.
// REQUIRES: json
// RUN: %kernelc %s -o %t
// RUN: %cpu %t
// RUN: %gpu %t
#include <kernelc/kernelc.hpp>

#include <nlohmann/json.hpp>

int main() {
  const std::string text = "[7, -2.5e2]";
  double last = 0;
  kernelc::parallel_for(1, [&](std::size_t) {
    const nlohmann::json parsed = nlohmann::json::parse(text);
    last = *parsed.get_ptr<const nlohmann::json::array_t*>()->back().get_ptr<const double*>();
  });
  return last == -250 ? 0 : 1;
}
