#include <kernelc/kernelc.hpp>

[[kernel]] void plugin_add(std::span<int> values) { ++values[0]; }

extern "C" void enqueue(const kernelc::stream& on, std::span<int> values) {
  kernelc::launch_async(on, plugin_add, {}, values);
}
