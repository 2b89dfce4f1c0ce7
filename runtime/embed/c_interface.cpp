// The C interface. Each call enters the application's context and stream, if it has set hooks, and turns
// exceptions into a status.
#include "embed/c_launch.hpp"
#include "embed/hooks.hpp"
#include "embed/library_state.hpp"

#include <kernelc/kernelc.h>
#include <kernelc/library.hpp>

#include <cstdio>
#include <new>
#include <utility>
#include <variant>

struct kernelc_module {
  std::variant<kernelc::library, kernelc::module> code;
};

struct kernelc_buffer {
  kernelc::buffer<std::byte> memory;
  bool is_wrapped;
};

namespace kernelc::detail {
namespace {

// No destructor, so it serves at exit too.
constinit thread_local char last_error[8192];

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr)
    throw c_error(std::string("`") + name + "` is null");
  return pointer;
}

template <class T>
bool is_a(const std::exception& thrown) {
  return dynamic_cast<const T*>(&thrown) != nullptr;
}

kernelc_status status_of(const std::exception& thrown) {
  if (const auto* own = dynamic_cast<const c_error*>(&thrown))
    return own->status;
  constexpr std::pair<bool (*)(const std::exception&), kernelc_status> kinds[] = {
      {is_a<compile_error>, KERNELC_COMPILE_ERROR},  {is_a<launch_error>, KERNELC_LAUNCH_ERROR},
      {is_a<marshal_error>, KERNELC_MARSHAL_ERROR},  {is_a<out_of_memory>, KERNELC_OUT_OF_MEMORY},
      {is_a<std::bad_alloc>, KERNELC_OUT_OF_MEMORY}, {is_a<kernel_error>, KERNELC_KERNEL_ERROR},
      {is_a<driver_error>, KERNELC_DRIVER_ERROR}};
  for (const auto& [matches, status] : kinds)
    if (matches(thrown))
      return status;
  return KERNELC_ERROR;
}

template <class Body>
kernelc_status guarded(const Body& body) noexcept {
  try {
    body();
    return KERNELC_OK;
  } catch (const std::exception& thrown) {
    std::snprintf(last_error, sizeof last_error, "%s", thrown.what());
    return status_of(thrown);
  } catch (...) {
    std::snprintf(last_error, sizeof last_error,
                  "a hook or a library threw something that is no std::exception");
    return KERNELC_ERROR;
  }
}

template <class Body>
kernelc_status on_device(const Body& body) noexcept {
  return guarded([&] {
    const hooked_scope scope;
    body();
  });
}

/// For work that needs no stream, and so must not ask for one that the application may have destroyed.
template <class Body>
kernelc_status holding_context(const Body& body) noexcept {
  return guarded([&] {
    const context_loan loan;
    body();
  });
}

/// Stores a new handle, or null on failure.
template <class Handle, class Make>
kernelc_status create(Handle** result, const Make& make) noexcept {
  if (result != nullptr)
    *result = nullptr;
  return on_device([&] {
    required(result, "the result's address");
    *result = new Handle(make());
  });
}

void run(kernelc_module* loaded, const char* name, const kernelc_config* given, launch_mode mode,
         const kernelc_argument* arguments, std::size_t count) {
  const auto& code = required(loaded, "loaded")->code;
  const auto& [grid, block, shared_bytes] = *required(given, "config");
  const config shape{{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, shared_bytes};
  const std::span list(count == 0 ? nullptr : required(arguments, "arguments"), count);
  required(name, "name");

  if (const auto* ptx = std::get_if<module>(&code)) {
    if (ptx->contains(name)) {
      launch_from_c(ptx->function(name), shape, mode, list);
      return;
    }
  } else if (const auto found = state_of(std::get<library>(code)).named(name); !found.empty()) {
    if (found.size() > 1)
      throw c_error(std::string("kernel '") + name + "' is overloaded, so its name does not select one");
    launch_from_c(found.front(), shape, mode, list);
    if (mode == launch_mode::enqueue && found.front().kernel->info.failure_offset != format::no_offset)
      hooked_scope::keep_stream();
    return;
  }
  throw c_error(std::string("the module has no kernel '") + name + "'", KERNELC_NOT_FOUND);
}

} // namespace
} // namespace kernelc::detail

using namespace kernelc;         // NOLINT(google-build-using-namespace)
using namespace kernelc::detail; // NOLINT(google-build-using-namespace)

const char* kernelc_last_error() { return last_error; }

kernelc_status kernelc_set_hooks(const kernelc_hooks* given) {
  if (given == nullptr)
    return kernelc_exchange_hooks(nullptr, nullptr);
  const kernelc_hooks_v2 all{given->context, given->stream, given->user, nullptr};
  return kernelc_exchange_hooks(&all, nullptr);
}

kernelc_status kernelc_exchange_hooks(const kernelc_hooks_v2* hooks, kernelc_hooks_v2* earlier) {
  return guarded([&] {
    const kernelc_hooks_v2 replaced = exchange_hooks(hooks != nullptr ? *hooks : kernelc_hooks_v2{});
    if (earlier != nullptr)
      *earlier = replaced;
  });
}

kernelc_status kernelc_get_hooks(kernelc_hooks_v2* hooks) {
  return guarded([&] { *required(hooks, "hooks") = current_hooks(); });
}

kernelc_status kernelc_attribute(int number, int* value) {
  return on_device([&] { *required(value, "value") = current_device().attribute(number); });
}

kernelc_status kernelc_attribute_by_name(const char* name, int* value) {
  return on_device([&] { *required(value, "value") = current_device().attribute(required(name, "name")); });
}

kernelc_status kernelc_load_library(const char* path, kernelc_module** loaded) {
  return create(loaded, [&] { return kernelc_module{library::open(required(path, "path"))}; });
}

kernelc_status kernelc_load_source(const char* source, const char* const* flags, kernelc_module** loaded) {
  return create(loaded, [&] {
    compile_options options;
    for (; flags != nullptr && *flags != nullptr; ++flags)
      options.flags.emplace_back(*flags);
    return kernelc_module{library::compile(required(source, "source"), options)};
  });
}

kernelc_status kernelc_load_ptx(const char* ptx, kernelc_module** loaded) {
  return create(loaded, [&] { return kernelc_module{module::from_ptx(required(ptx, "ptx"))}; });
}

kernelc_status kernelc_unload(kernelc_module* loaded) {
  return loaded == nullptr ? KERNELC_OK : holding_context([&] { delete loaded; });
}

kernelc_status kernelc_run(kernelc_module* loaded, const char* name, const kernelc_config* config,
                           const kernelc_argument* arguments, size_t count) {
  return on_device([&] { run(loaded, name, config, launch_mode::wait, arguments, count); });
}

kernelc_status kernelc_run_async(kernelc_module* loaded, const char* name, const kernelc_config* config,
                                 const kernelc_argument* arguments, size_t count) {
  return on_device([&] { run(loaded, name, config, launch_mode::enqueue, arguments, count); });
}

kernelc_status kernelc_synchronize() {
  return on_device([] {
    hooked_scope::release_stream();
    current_stream().synchronize();
  });
}

kernelc_status kernelc_allocate(size_t bytes, kernelc_buffer** made) {
  return create(made, [&] { return kernelc_buffer{buffer<std::byte>(bytes), false}; });
}

kernelc_status kernelc_wrap(void* device_pointer, size_t bytes, kernelc_buffer** made) {
  return create(made, [&] {
    return kernelc_buffer{buffer<std::byte>::borrow(static_cast<std::byte*>(device_pointer), bytes), true};
  });
}

kernelc_status kernelc_detach(kernelc_buffer* buffer, void** device_pointer) {
  return guarded([&] {
    if (!required(buffer, "buffer")->is_wrapped)
      throw c_error("only a buffer from kernelc_wrap can be detached");
    if (device_pointer != nullptr)
      *device_pointer = buffer->memory.data();
    delete buffer;
  });
}

kernelc_status kernelc_free(kernelc_buffer* buffer) {
  // Within the hooks, so that the memory is not reused while work on the application's stream still needs it.
  return buffer == nullptr ? KERNELC_OK : on_device([&] { delete buffer; });
}

kernelc_argument kernelc_buffer_argument(const kernelc_buffer* buffer) {
  if (buffer == nullptr)
    return {KERNELC_MEMORY, nullptr, 0};
  return {KERNELC_MEMORY, buffer->memory.data(), buffer->memory.size()};
}

kernelc_status kernelc_write(kernelc_buffer* buffer, size_t offset, const void* source, size_t bytes) {
  return on_device([&] {
    if (auto part = required(buffer, "buffer")->memory.slice(offset, bytes); bytes != 0)
      mem_copy(part.data(), required(source, "source"), bytes);
  });
}

kernelc_status kernelc_read(const kernelc_buffer* buffer, size_t offset, void* destination, size_t bytes) {
  return on_device([&] {
    if (const auto part = required(buffer, "buffer")->memory.slice(offset, bytes); bytes != 0)
      mem_copy(required(destination, "destination"), part.data(), bytes);
  });
}

kernelc_status kernelc_allocate_pinned(size_t bytes, void** made) {
  if (made != nullptr)
    *made = nullptr;
  return on_device([&] {
    required(made, "the result's address");
    *made = mem_alloc_pinned(bytes);
  });
}

kernelc_status kernelc_free_pinned(void* memory) {
  return memory == nullptr ? KERNELC_OK : on_device([&] { mem_free(memory); });
}

kernelc_status kernelc_trim(size_t* freed_bytes) {
  return holding_context([&] {
    const std::size_t freed = mem_trim();
    if (freed_bytes != nullptr)
      *freed_bytes = freed;
  });
}
