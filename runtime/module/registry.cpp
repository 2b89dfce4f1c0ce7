// Registering only notes a record, so that a program's start costs nothing per kernel. The first lookup after
// a change decodes the new records and adds them to one index; unregistering has the index rebuilt.
#include "module/registry.hpp"

#include "base/fork.hpp"
#include "base/hand_over.hpp"
#include "format/encoding.hpp"

#include <kernelc/error.hpp>

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <unordered_map>

namespace kernelc::detail {

/// The host addresses of one program or shared library.
class symbol_table {
public:
  explicit symbol_table(const module_record& record) {
    for (const host_symbol* symbol = record.symbols_begin; symbol != record.symbols_end; ++symbol) {
      if (symbol->address != nullptr && format::is_symbol_key(symbol->key))
        addresses_.try_emplace(symbol->key, symbol->address);
      else if (symbol->address != nullptr)
        constants_.push_back({reinterpret_cast<std::uintptr_t>(symbol->address),
                              format::constant_extent::of_key(symbol->key)});
    }
    std::ranges::sort(constants_, {},
                      [](const program_constant& each) { return std::pair(each.start, each.extent.size); });
  }

  std::optional<program_constant> constant_at(std::uintptr_t location) const {
    const auto after = std::ranges::upper_bound(constants_, location, {}, &program_constant::start);
    if (after == constants_.begin() || location - after[-1].start > after[-1].extent.size)
      return std::nullopt;
    return after[-1];
  }

  const void* address_of(format::symbol_key key) const {
    const auto found = addresses_.find(key);
    return found != addresses_.end() ? found->second : nullptr;
  }

private:
  std::unordered_map<format::symbol_key, const void*> addresses_;
  std::vector<program_constant> constants_;
};

registered_module::registered_module(format::module decoded, const module_record& record,
                                     std::shared_ptr<const symbol_table> symbols)
    : info(std::move(decoded)), host_functions(record.cpu_entries, record.cpu_entry_count),
      symbols_(std::move(symbols)) {
  for (std::size_t index = 0; index < info.kernels.size(); ++index)
    kernels.emplace_back(*this, info.kernels[index], index);
}

const void* registered_module::address_of(format::symbol_key key) const { return symbols_->address_of(key); }

std::optional<program_constant> registered_module::constant_at(std::uintptr_t location) const {
  return symbols_->constant_at(location);
}

namespace {

constinit std::atomic<std::uint64_t> generation = 1;
constinit std::atomic<bool> is_exiting = false;

struct module_index {
  void add(const registered_module& module) {
    // The device link's tables cover the whole program, so they win.
    const auto put = [&](auto& table, const auto& key, const auto& value) {
      if (module.info.is_linked)
        table.insert_or_assign(key, value);
      else
        table.try_emplace(key, value);
    };
    for (const registered_kernel& kernel : module.kernels) {
      if (const void* address = module.address_of(kernel.info.function))
        put(kernels, address, &kernel);
    }
    for (const format::anchor& anchor : module.info.anchors) {
      if (const void* address = module.address_of(anchor.function))
        put(anchors, address, found_type{&module, anchor.type});
    }
    for (const format::dynamic_class& item : module.info.classes) {
      const found_class found{&module, &item, module.address_of(item.vtable)};
      if (found.vtable != nullptr)
        put(classes_by_vtable, found.vtable, found);
      put(classes_by_name, std::string_view(item.rtti_name), found);
      put(classes_by_key, item.vtable, found);
    }
  }

  std::unordered_map<const void*, const registered_kernel*> kernels;
  std::unordered_map<const void*, found_type> anchors;
  std::map<const void*, found_class> classes_by_vtable;
  std::unordered_map<std::string_view, found_class> classes_by_name;
  std::unordered_map<format::symbol_key, found_class> classes_by_key;
};

struct registration {
  const module_record* record;
  std::shared_ptr<registered_module> module{};
  std::string problem{}; ///< Why it cannot be decoded.
};

class registry {
public:
  void add(const module_record* record) {
    const std::lock_guard lock(mutex_);
    entries_.push_back({record});
    ++generation;
  }

  std::shared_ptr<registered_module> remove(const module_record* record) noexcept {
    const std::lock_guard lock(mutex_);
    // Destructors run in reverse, so it is near the end.
    const auto found = std::ranges::find(entries_.rbegin(), entries_.rend(), record, &registration::record);
    if (found == entries_.rend())
      return nullptr;
    std::shared_ptr<registered_module> removed = std::move(found->module);
    entries_.erase(std::next(found).base());
    symbols_.erase(record->symbols_begin);
    index_ = {};
    indexed_ = 0;
    ++generation;
    return removed;
  }

  /// Calls `look` with an index that is up to date.
  template <class Look>
  auto read(Look look) {
    check_not_forked();
    const std::lock_guard lock(mutex_);
    for (; indexed_ < entries_.size(); ++indexed_) {
      registration& entry = entries_[indexed_];
      if (!entry.module && entry.problem.empty())
        decode(entry);
      if (entry.module)
        index_.add(*entry.module);
    }
    return look(index_, entries_);
  }

private:
  void decode(registration& entry) {
    const module_record& record = *entry.record;
    std::optional<format::module> decoded = format::decode({record.bytes, record.size}, entry.problem);
    if (!decoded)
      return;
    std::shared_ptr<const symbol_table>& symbols = symbols_[record.symbols_begin];
    if (!symbols)
      symbols = std::make_shared<symbol_table>(record);
    entry.module = std::make_shared<registered_module>(std::move(*decoded), record, symbols);
    [[maybe_unused]] static const int once = std::atexit([] { is_exiting = true; });
  }

  std::mutex mutex_;
  std::vector<registration> entries_;
  std::size_t indexed_ = 0;
  std::unordered_map<const host_symbol*, std::shared_ptr<const symbol_table>> symbols_;
  module_index index_;
};

registry& modules() {
  return immortal([] { return new registry; });
}

template <class Table, class Key>
std::optional<typename Table::mapped_type> look_up(Table module_index::* table, const Key& key) {
  return modules().read([&](const module_index& index, const auto&) {
    const auto found = (index.*table).find(key);
    return found != (index.*table).end() ? std::optional(found->second) : std::nullopt;
  });
}

[[noreturn]] void throw_not_found(const void* address) {
  const std::string problem =
      modules().read([](const module_index&, const std::vector<registration>& entries) {
        const auto found =
            std::ranges::find_if(entries, [](const registration& entry) { return !entry.module; });
        return found != entries.end() ? found->problem : std::string();
      });
  Dl_info place{};
  const std::string file =
      dladdr(address, &place) != 0 && place.dli_fname != nullptr ? std::string(" in ") + place.dli_fname : "";
  if (!problem.empty())
    throw error("cannot find the kernel" + file + ", and an embedded module cannot be read: " + problem);
  throw launch_error(
      "cannot launch the function" + file +
      ": it is not a kernel. Its definition must be marked [[kernel]] and compiled by kernelc, and "
      "if it calls into other files, kernelc or add_kernel_library must link them");
}

} // namespace

const registered_kernel& find_kernel(const void* address) {
  struct recent {
    const void* address;
    std::uint64_t generation;
    const registered_kernel* kernel;
  };
  static constinit thread_local std::array<recent, 64> cache{};

  recent& entry = cache[reinterpret_cast<std::uintptr_t>(address) * 0x9e3779b97f4a7c15 >> 58];
  const std::uint64_t now = registry_generation();
  if (entry.address != address || entry.generation != now) {
    const std::optional<const registered_kernel*> found = look_up(&module_index::kernels, address);
    if (!found)
      throw_not_found(address);
    entry = {address, now, *found};
  }
  return *entry.kernel;
}

std::vector<std::shared_ptr<const registered_module>> list_modules() {
  return modules().read([](const module_index&, const std::vector<registration>& entries) {
    std::vector<std::shared_ptr<const registered_module>> result;
    for (const registration& entry : entries) {
      if (entry.module)
        result.push_back(entry.module);
    }
    return result;
  });
}

std::vector<listed_kernel> list_kernels() {
  return modules().read([](const module_index& index, const auto&) {
    std::vector<listed_kernel> result;
    result.reserve(index.kernels.size());
    for (const auto& [address, kernel] : index.kernels)
      result.push_back({address, kernel});
    return result;
  });
}

const void* find_address(format::symbol_key key) {
  return modules().read([&](const module_index&, const std::vector<registration>& entries) -> const void* {
    for (const registration& entry : entries) {
      if (const void* address = entry.module ? entry.module->address_of(key) : nullptr)
        return address;
    }
    return nullptr;
  });
}

std::optional<program_constant> find_constant(std::uintptr_t location) {
  return modules().read([&](const module_index&, const std::vector<registration>& entries) {
    std::optional<program_constant> found;
    for (auto entry = entries.begin(); entry != entries.end() && !found; ++entry)
      if (entry->module)
        found = entry->module->constant_at(location);
    return found;
  });
}

std::optional<found_type> find_anchor(const void* address) {
  return look_up(&module_index::anchors, address);
}

std::optional<found_class> find_class(const void* vtable_pointer) {
  return modules().read([&](const module_index& index, const auto&) -> std::optional<found_class> {
    // An address point is never a vtable's start, but is its end if the class has only virtual bases.
    auto after = index.classes_by_vtable.lower_bound(vtable_pointer);
    if (after == index.classes_by_vtable.begin())
      return std::nullopt;
    const found_class& found = (--after)->second;
    const auto offset =
        reinterpret_cast<std::uintptr_t>(vtable_pointer) - reinterpret_cast<std::uintptr_t>(found.vtable);
    return offset <= found.info->vtable_size ? std::optional(found) : std::nullopt;
  });
}

std::optional<found_class> find_class_by_name(std::string_view rtti_name) {
  return look_up(&module_index::classes_by_name, rtti_name);
}

std::optional<found_class> find_class_by_key(format::symbol_key vtable) {
  return look_up(&module_index::classes_by_key, vtable & ~format::vtable_offset_mask);
}

std::uint64_t registry_generation() noexcept { return generation.load(std::memory_order_acquire); }

void register_module(const module_record* record) { modules().add(record); }

std::shared_ptr<const registered_module> unregister_module(const module_record* record) noexcept {
  // At exit the code stays mapped, other threads may still launch, and the driver may be gone.
  if (is_exiting)
    return nullptr;
  const std::shared_ptr<registered_module> removed = modules().remove(record);
  if (removed)
    removed->is_unloaded = true;
  return removed;
}

} // namespace kernelc::detail
