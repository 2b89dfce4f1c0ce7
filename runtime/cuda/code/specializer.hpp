// Compiles an entry again for the block and the integer arguments that it keeps being launched with.
#pragma once

#include "cuda/code/loaded_code.hpp"
#include "module/registry.hpp"

#include <cstdint>
#include <span>
#include <string_view>

namespace kernelc::detail::cuda {

class specializer : public std::enable_shared_from_this<specializer> {
public:
  /// Null if there is nothing to gain. `local_bytes` is how much local memory the entry needs as it is.
  static std::shared_ptr<specializer> make(context& owner, const registered_kernel& kernel,
                                           const format::target& target, const format::entry& entry,
                                           std::size_t local_bytes);

  /// The variant for this launch if it is ready, or null. Never waits, and allocates nothing but the thread
  /// that compiles, the first time.
  loaded_function* choose(dim3 block, std::span<const std::byte> parameters) noexcept;

private:
  static constexpr std::size_t max_values = 12;
  static constexpr std::size_t max_variants = 8;

  struct key {
    dim3 block;
    std::array<std::uint64_t, max_values> values{};

    friend bool operator==(const key&, const key&) = default;
  };
  struct candidate {
    key wanted;
    unsigned sightings = 0;
  };
  struct variant {
    key wanted;
    std::atomic<loaded_function*> ready = nullptr;
    std::unique_ptr<loaded_function> owner;
  };

  specializer(context& owner, const registered_kernel& kernel, const format::entry& entry,
              std::string_view text, std::size_t local_bytes);
  void note(const key& seen, std::size_t variants) noexcept;
  static void compile(void* self, std::size_t index) noexcept;
  std::unique_ptr<loaded_function> build(const key& wanted) const;

  context& context_;
  const std::weak_ptr<const registered_module> module_; ///< Owns the next three.
  const format::entry& entry_;
  const std::string_view symbol_;
  const std::string_view text_;
  const std::size_t local_bytes_;
  std::vector<std::size_t> inputs_; ///< The indices of those in a key.

  /// Those below the count are never changed again, but for becoming ready.
  std::array<variant, max_variants> variants_;
  std::atomic<std::size_t> variant_count_ = 0;
  std::mutex mutex_;
  std::array<candidate, 8> candidates_;
  std::size_t next_candidate_ = 0;
};

} // namespace kernelc::detail::cuda
