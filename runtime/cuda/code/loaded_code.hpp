// Code that the driver has loaded. The context must be current for all of this but the destructors.
#pragma once

#include "cuda/context.hpp"

#include <array>
#include <memory>
#include <string>
#include <vector>

namespace kernelc::detail::cuda {

/// Whether the driver has the libraries of CUDA 12, which it compiles without a context.
bool has_libraries();

/// PTX that the driver has compiled, which holds up no other thread's launches.
class compiled_ptx {
public:
  /// `origin` says in messages what the code is.
  compiled_ptx(context& owner, const std::string& ptx, const std::string& origin);

private:
  friend class loaded_module;

  owned library_;
  std::string image_; ///< What to load as a module if there is no library, or that fails.
};

class loaded_module {
public:
  /// No thread can launch while this compiles PTX.
  loaded_module(context& owner, const std::string& ptx_or_cubin, const std::string& origin,
                std::size_t unreported_local_bytes = 0);
  loaded_module(std::unique_ptr<compiled_ptx> code, const std::string& origin);

  context& owner() const noexcept { return module_.owner(); }
  handle get() const noexcept { return handle_; }
  /// What a thread may need of its stack beyond what the driver says.
  std::size_t unreported_local_bytes() const noexcept { return unreported_local_bytes_; }

private:
  void load(const std::string& ptx_or_cubin, const std::string& origin);

  std::unique_ptr<compiled_ptx> compiled_; ///< Set if its library owns the module.
  owned module_;
  handle handle_ = nullptr;
  std::size_t unreported_local_bytes_ = 0;
};

/// Compiles and loads PTX while other threads go on launching,
/// unless the driver is so old that its code would then be slower.
std::shared_ptr<loaded_module> load_best_code(context& owner, const std::string& ptx,
                                              const std::string& origin);
/// Has each function compiled by itself, which is several times quicker for code that makes many calls.
std::shared_ptr<loaded_module> load_function_by_function(context& owner, const std::string& ptx,
                                                         bool recurses, const std::string& origin);

class loaded_function {
public:
  loaded_function(std::shared_ptr<loaded_module> module, const std::string& symbol);

  /// `name` is for messages. A cooperative launch starts only when there is room for all its blocks.
  void launch(const std::string& name, const config& shape, void** parameters, handle stream,
              bool is_cooperative = false);
  int active_blocks(unsigned block_threads, std::size_t shared_bytes);

  unsigned max_threads() const noexcept { return max_threads_; }
  unsigned registers() const noexcept { return registers_; }
  std::size_t local_bytes() const noexcept { return local_bytes_; }

private:
  void allow_shared(const std::string& name, std::size_t dynamic_bytes);

  std::shared_ptr<loaded_module> module_;
  handle function_ = nullptr;
  unsigned max_threads_;
  unsigned registers_;
  std::size_t local_bytes_;
  std::size_t static_shared_bytes_;
  std::atomic<std::size_t> dynamic_shared_limit_;
};

/// A pointer to each of a launch's parameters. With these the driver lays the parameters out, not we.
class parameter_list {
public:
  explicit parameter_list(std::size_t count) : large_(count > small_size ? count : 0) {}

  void add(const void* value) noexcept { data()[size_++] = const_cast<void*>(value); }
  void** data() noexcept { return large_.empty() ? small_.data() : large_.data(); }

private:
  static constexpr std::size_t small_size = 1024;

  std::array<void*, small_size> small_;
  std::vector<void*> large_;
  std::size_t size_ = 0;
};

} // namespace kernelc::detail::cuda
