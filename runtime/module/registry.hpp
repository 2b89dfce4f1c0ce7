// The modules that the program's objects have registered. Each is decoded when it is first needed.
#pragma once

#include "base/hand_over.hpp"
#include "base/limits.hpp"
#include "format/module.hpp"

#include <kernelc/detail/abi.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace kernelc::detail {

class registered_module;
class symbol_table;

/// A constant that a file compiled by kernelc defines.
struct program_constant {
  std::uintptr_t start = 0;
  format::constant_extent extent;
};

/// What another layer derives from a kernel or a module, and keeps for as long as that is registered.
struct attachment {
  virtual ~attachment() = default;
};

/// Holds one attachment, made on first use. Reading it takes no lock.
class attachment_holder {
public:
  attachment_holder() = default;
  attachment_holder(const attachment_holder&) = delete;
  attachment_holder& operator=(const attachment_holder&) = delete;
  ~attachment_holder() { delete held_.load(); }

  /// `make` returns a `unique_ptr<T>`. Threads that race may each call it; one result is kept.
  template <class T, class Make>
  T& get(Make make) const {
    attachment* held = held_.load(std::memory_order_acquire);
    if (held == nullptr) {
      std::unique_ptr<T> made = make();
      if (held_.compare_exchange_strong(held, hand_over<attachment>(made.get()), std::memory_order_acq_rel))
        return *made.release();
    }
    return static_cast<T&>(*take_over(held));
  }

private:
  mutable std::atomic<attachment*> held_ = nullptr;
};

struct registered_kernel {
  registered_kernel(const registered_module& owner, const format::kernel& description, std::size_t place)
      : module(owner), info(description), position(place) {}

  /// `target` is one of the module's.
  const format::compiled_kernel& compiled_for(const format::target& target) const {
    return target.kernels[position];
  }

  const registered_module& module;
  const format::kernel& info;
  const std::size_t position; ///< Among the module's kernels.
  std::array<attachment_holder, max_devices> marshalling;
  std::array<attachment_holder, max_devices> code; ///< The back ends'.
};

/// Valid until its shared library is unloaded. `shared_from_this` keeps the tables for longer, but not the
/// code and the host addresses.
class registered_module : public std::enable_shared_from_this<registered_module> {
public:
  registered_module(format::module decoded, const module_record& record,
                    std::shared_ptr<const symbol_table> symbols);

  /// The host address of a function, variable or vtable, or null.
  const void* address_of(format::symbol_key key) const;
  /// As `find_constant`, within the module's own program or library.
  std::optional<program_constant> constant_at(std::uintptr_t location) const;

  const format::module info;
  const std::span<cpu_entry* const> host_functions; ///< What `format::entry::host_function` indexes.
  std::array<attachment_holder, max_devices> code;  ///< The back ends'.
  attachment_holder marshalling;
  std::deque<registered_kernel> kernels;
  std::atomic<bool> is_unloaded = false;

private:
  std::shared_ptr<const symbol_table> symbols_;
};

/// The kernel whose host function is at `address`. Takes no lock and allocates nothing once this thread has
/// found it. Throws `launch_error` if there is none, or `error` if a module cannot be decoded.
const registered_kernel& find_kernel(const void* address);

/// The host address behind a key in any program or library that is loaded, or null.
const void* find_address(format::symbol_key key);

/// The constant that holds `location` or else ends there, if any.
std::optional<program_constant> find_constant(std::uintptr_t location);

struct found_type {
  const registered_module* module;
  format::type_id type;
};
/// The table of `T`, given `&type_anchor<T>`.
std::optional<found_type> find_anchor(const void* address);

struct found_class {
  const registered_module* module;
  const format::dynamic_class* info;
  const void* vtable; ///< The start of the module's own copy, or null.
};
/// The class whose vtable holds `vtable_pointer`.
std::optional<found_class> find_class(const void* vtable_pointer);
std::optional<found_class> find_class_by_name(std::string_view rtti_name);
/// The class behind a device's vtable pointer; the offset in its low bits is ignored.
std::optional<found_class> find_class_by_key(format::symbol_key vtable);

struct listed_kernel {
  const void* address; ///< Of its host function.
  const registered_kernel* kernel;
};
/// Every kernel that `find_kernel` would find.
std::vector<listed_kernel> list_kernels();
/// Those that can be decoded, in the order in which they were registered.
std::vector<std::shared_ptr<const registered_module>> list_modules();

void register_module(const module_record* record);
/// Returns the module if it had been decoded, so that work which uses it may still be running.
std::shared_ptr<const registered_module> unregister_module(const module_record* record) noexcept;

/// Changes whenever a module is registered or unregistered: what caches the answers above compares it.
std::uint64_t registry_generation() noexcept;

} // namespace kernelc::detail
