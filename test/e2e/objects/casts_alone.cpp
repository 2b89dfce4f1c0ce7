// dynamic_cast in a file whose device code reads vtables for nothing else.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <memory>
#include <vector>

struct animal {
  virtual ~animal() = default;
};
struct bird : animal {};
struct crow : bird {};

int main() {
  std::vector<std::unique_ptr<animal>> animals;
  animals.push_back(std::make_unique<animal>());
  animals.push_back(std::make_unique<crow>());
  std::vector<int> birds(2);
  kernelc::parallel_for(
      2, [&](std::size_t i) { birds[i] = dynamic_cast<bird*>(animals[i].get()) != nullptr ? 1 : 0; });
  CHECK(birds == std::vector{0, 1});
  CHECK_THROWS(kernelc::kernel_error, "bad_cast",
               kernelc::parallel_for(2, [&](std::size_t i) { (void)dynamic_cast<crow&>(*animals[i]); }));
}
