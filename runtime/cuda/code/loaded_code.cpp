#include "cuda/code/loaded_code.hpp"

#include "base/limits.hpp"

#include <kernelc/error.hpp>

#include <algorithm>
#include <cstring>

namespace kernelc::detail::cuda {

loaded_module::loaded_module(context& owner, const std::string& image, const std::string& origin)
    : module_(owner, driver.cuModuleUnload) {
  handle made = nullptr;
  if (driver.cuModuleLoadData.unchecked(&made, image.c_str()) != success) {
    // Only this call gives the log.
    std::string log(std::size_t{16} << 10, '\0');
    std::array options{jit_error_log, jit_error_log_size};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes the size in place of a pointer.
    std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
    const result code = driver.cuModuleLoadDataEx.unchecked(&made, image.c_str(), options.size(),
                                                            options.data(), values.data());
    log.resize(std::strlen(log.c_str()));
    if (code != success)
      throw_failure("loading " + origin + " (cuModuleLoadData)", code, log);
  }
  module_.set(made);
}

loaded_function::loaded_function(std::shared_ptr<loaded_module> module, const std::string& symbol)
    : module_(std::move(module)) {
  driver.cuModuleGetFunction(&function_, module_->get(), symbol.c_str());
  const auto attribute = [&](int which) {
    int value = 0;
    driver.cuFuncGetAttribute(&value, which, function_);
    return static_cast<unsigned>(value);
  };
  max_threads_ = attribute(function_max_threads);
  local_bytes_ = attribute(function_local_bytes);
  static_shared_bytes_ = attribute(function_shared_bytes);
  dynamic_shared_limit_ = max_static_shared_bytes - std::min(max_static_shared_bytes, static_shared_bytes_);
}

// A function must ask for more than 48 KB. It asks for all there is, so that threads cannot undo each other.
void loaded_function::allow_shared(const std::string& name, std::size_t dynamic_bytes) {
  if (dynamic_bytes <= dynamic_shared_limit_.load(std::memory_order_acquire))
    return;
  const std::size_t limit = module_->owner().properties.max_shared_bytes - static_shared_bytes_;
  if (dynamic_bytes > limit)
    throw launch_error("cannot launch '" + name + "': it has room for " + std::to_string(limit) +
                       " bytes of dynamic shared memory, not " + std::to_string(dynamic_bytes));
  driver.cuFuncSetAttribute(function_, function_max_dynamic_shared_bytes, static_cast<int>(limit));
  dynamic_shared_limit_.store(limit, std::memory_order_release);
}

void loaded_function::launch(const std::string& name, const config& shape, void** parameters, handle stream) {
  const dim3 grid = shape.grid;
  const dim3 block = shape.block;
  if (block.x * block.y * block.z > max_threads_)
    throw launch_error("cannot launch '" + name +
                       "': its registers or its launch bound allow blocks of at most " +
                       std::to_string(max_threads_) + " threads");
  allow_shared(name, shape.shared_bytes);
  const result code =
      driver.cuLaunchKernel.unchecked(function_, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                      static_cast<unsigned>(shape.shared_bytes), stream, parameters, nullptr);
  if (code != success)
    throw_failure("launching '" + name + "' (cuLaunchKernel)", code);
}

int loaded_function::active_blocks(unsigned block_threads, std::size_t shared_bytes) {
  if (shared_bytes > module_->owner().properties.max_shared_bytes - static_shared_bytes_)
    return 0;
  allow_shared({}, shared_bytes);
  int blocks = 0;
  driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function_, static_cast<int>(block_threads),
                                                     shared_bytes);
  return blocks;
}

} // namespace kernelc::detail::cuda
