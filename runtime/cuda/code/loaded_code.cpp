#include "cuda/code/loaded_code.hpp"

#include "base/limits.hpp"
#include "base/loading_timer.hpp"
#include "cuda/ptx/calls.hpp"

#include <kernelc/error.hpp>

#include <algorithm>
#include <utility>

namespace kernelc::detail::cuda {
namespace {

/// Where the JIT compiler writes its errors.
class error_log {
public:
  error_log() = default;
  error_log(const error_log&) = delete;
  error_log& operator=(const error_log&) = delete;

  unsigned count() const noexcept { return static_cast<unsigned>(options_.size()); }
  int* options() noexcept { return options_.data(); }
  void** values() noexcept { return values_.data(); }
  std::string text() const { return text_.substr(0, text_.find('\0')); }

private:
  std::string text_ = std::string(std::size_t{16} << 10, '\0');
  std::array<int, 2> options_{jit_error_log, jit_error_log_size};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes the size in place of a pointer.
  std::array<void*, 2> values_{text_.data(), reinterpret_cast<void*>(text_.size() - 1)};
};

/// Returns a cubin.
std::string link_ptx(context& owner, const std::string& ptx, const std::string& origin) {
  const loading_timer timer;
  error_log log;
  owned linker(owner, driver.cuLinkDestroy);
  handle made = nullptr;
  driver.cuLinkCreate(log.count(), log.options(), log.values(), &made);
  linker.set(made);
  void* cubin = nullptr;
  std::size_t size = 0;
  std::string source = ptx::without_noreturn(ptx);
  result code = driver.cuLinkAddData.unchecked(made, jit_input_ptx, source.data(), source.size() + 1,
                                               "kernelc", 0, nullptr, nullptr);
  if (code == success)
    code = driver.cuLinkComplete.unchecked(made, &cubin, &size);
  if (code != success)
    throw_failure("compiling " + origin, code, log.text());
  return {static_cast<const char*>(cubin), size};
}

} // namespace

bool has_libraries() {
  int version = 0;
  driver.cuDriverGetVersion(&version);
  return version >= 12000 && driver.cuLibraryLoadData.unchecked != nullptr;
}

// Given PTX, `cuModuleLoadData` holds up every thread's launches until it has compiled it. Loading a library
// does not, and neither does the linker. But the linker's code is relocatable, which costs registers.
compiled_ptx::compiled_ptx(context& owner, const std::string& ptx, const std::string& origin)
    : library_(owner, driver.cuLibraryUnload) {
  owner.size_print_buffer();
  if (!has_libraries()) {
    image_ = link_ptx(owner, ptx, origin);
    return;
  }
  const loading_timer timer;
  handle made = nullptr;
  if (driver.cuLibraryLoadData.unchecked(&made, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0) ==
      success)
    library_.set(made);
  // A library is for all of the machine's GPUs, so it may fail where a module does not. And a module gives a
  // log.
  image_ = ptx;
}

loaded_module::loaded_module(context& owner, const std::string& ptx_or_cubin, const std::string& origin,
                             std::size_t unreported_local_bytes)
    : module_(owner, driver.cuModuleUnload), unreported_local_bytes_(unreported_local_bytes) {
  load(ptx_or_cubin, origin);
}

loaded_module::loaded_module(std::unique_ptr<compiled_ptx> code, const std::string& origin)
    : module_(code->library_.owner(), driver.cuModuleUnload) {
  const loading_timer timer;
  const std::string image = std::exchange(code->image_, {});
  if (code->library_.get() != nullptr &&
      driver.cuLibraryGetModule.unchecked(&handle_, code->library_.get()) == success)
    compiled_ = std::move(code);
  else
    load(image, origin);
}

void loaded_module::load(const std::string& ptx_or_cubin, const std::string& origin) {
  const loading_timer timer;
  owner().size_print_buffer();
  handle made = nullptr;
  if (driver.cuModuleLoadData.unchecked(&made, ptx_or_cubin.c_str()) != success) {
    // Only this call gives the log.
    error_log log;
    const result code = driver.cuModuleLoadDataEx.unchecked(&made, ptx_or_cubin.c_str(), log.count(),
                                                            log.options(), log.values());
    if (code != success)
      throw_failure("loading " + origin + " (cuModuleLoadData)", code, log.text());
  }
  module_.set(made);
  handle_ = made;
}

std::shared_ptr<loaded_module> load_best_code(context& owner, const std::string& ptx,
                                              const std::string& origin) {
  return has_libraries()
             ? std::make_shared<loaded_module>(std::make_unique<compiled_ptx>(owner, ptx, origin), origin)
             : std::make_shared<loaded_module>(owner, ptx, origin);
}

// The linker adds up no frames once it finds a recursion.
std::shared_ptr<loaded_module> load_function_by_function(context& owner, const std::string& ptx,
                                                         bool recurses, const std::string& origin) {
  constexpr std::size_t room_for_spills = 1024;
  return std::make_shared<loaded_module>(owner, link_ptx(owner, ptx, origin), origin,
                                         recurses ? ptx::bytes_of_locals(ptx) + room_for_spills : 0);
}

loaded_function::loaded_function(std::shared_ptr<loaded_module> module, const std::string& symbol)
    : module_(std::move(module)) {
  const loading_timer timer;
  driver.cuModuleGetFunction(&function_, module_->get(), symbol.c_str());
  const auto attribute = [&](int which) {
    int value = 0;
    driver.cuFuncGetAttribute(&value, which, function_);
    return static_cast<unsigned>(value);
  };
  max_threads_ = attribute(function_max_threads);
  registers_ = attribute(function_registers);
  local_bytes_ = attribute(function_local_bytes) + module_->unreported_local_bytes();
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

void loaded_function::launch(const std::string& name, const config& shape, void** parameters, handle stream,
                             bool is_cooperative) {
  const dim3 grid = shape.grid;
  const dim3 block = shape.block;
  if (block.x * block.y * block.z > max_threads_)
    throw launch_error("cannot launch '" + name +
                       "': its registers or its launch bound allow blocks of at most " +
                       std::to_string(max_threads_) + " threads");
  allow_shared(name, shape.shared_bytes);
  const auto shared = static_cast<unsigned>(shape.shared_bytes);
  const result code =
      is_cooperative
          ? driver.cuLaunchCooperativeKernel.unchecked(function_, grid.x, grid.y, grid.z, block.x, block.y,
                                                       block.z, shared, stream, parameters)
          : driver.cuLaunchKernel.unchecked(function_, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                            shared, stream, parameters, nullptr);
  if (code == error_out_of_memory && local_bytes() != 0)
    throw_failure("launching '" + name + "', which needs a stack of " + std::to_string(local_bytes()) +
                      " bytes for each thread that the GPU can hold",
                  code);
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
