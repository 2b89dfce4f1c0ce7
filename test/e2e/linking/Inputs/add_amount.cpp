#include <kernelc/kernelc.hpp>

#if __has_include("amount.hpp")
#include "amount.hpp"
#elif defined(__SSSE3__)
constexpr int amount = 20;
#elif defined(__SSE3__)
constexpr int amount = 1;
#else
constexpr int amount = 0;
#endif

extern int total;
int doubled(int value);

namespace {

[[kernel]] void add(int& sum) { sum += doubled(amount); }

const bool has_run = (kernelc::launch(add, {.grid = 1, .block = 1}, total), true);

} // namespace
