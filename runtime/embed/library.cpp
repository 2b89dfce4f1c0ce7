// Loading a library registers its kernels with the runtime, like any others. Its own are those whose host
// function lies within it.
#include "base/demangle.hpp"
#include "embed/library_state.hpp"

#include <kernelc/library.hpp>

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace kernelc {
namespace {

void* load(const std::string& path) {
  // dlopen takes an empty name for the program itself.
  if (path.empty() || path.find('\0') != std::string::npos)
    throw error("the path of a kernel library is empty, or holds a null character");
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr)
    throw error("cannot load the kernel library '" + path + "': " + dlerror());
  return handle;
}

} // namespace

detail::library_state::library_state(const std::string& file) : path(file), handle_(load(file), dlclose) {
  void* own_map = nullptr;
  dlinfo(handle_.get(), RTLD_DI_LINKMAP, static_cast<void*>(&own_map));
  for (const listed_kernel& listed : list_kernels()) {
    Dl_info ignored{};
    void* map = nullptr;
    if (dladdr1(listed.address, &ignored, &map, RTLD_DL_LINKMAP) != 0 && map == own_map)
      kernels.push_back(listed);
  }
  if (kernels.empty())
    throw error(
        "'" + path +
        "' has no kernels. If kernelc built it from some, a template lacks an explicit instantiation, or "
        "this program does not export its runtime: link it with kernelc or with kernelc::runtime");
}

std::vector<detail::listed_kernel> detail::library_state::named(std::string_view name) const {
  std::vector<listed_kernel> found;
  for (const listed_kernel& listed : kernels)
    if (listed.kernel->info.name == name)
      found.push_back(listed);
  return found;
}

library library::open(const std::string& path) {
  return library(std::make_shared<detail::library_state>(path));
}

const detail::library_state& detail::state_of(const library& handle) {
  if (!handle.state_)
    throw error("this library was moved from");
  return *handle.state_;
}

std::vector<std::string> library::kernel_names() const {
  std::vector<std::string> names;
  for (const detail::listed_kernel& listed : detail::state_of(*this).kernels)
    names.push_back(listed.kernel->info.name);
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

const void* library::find(std::string_view name, const std::type_info& signature) const {
  const std::string subject = "kernel '" + std::string(name) + "'";
  const void* found = nullptr;
  std::string others;
  for (const detail::listed_kernel& listed : detail::state_of(*this).named(name)) {
    const std::string& actual = listed.kernel->info.signature;
    if (actual != signature.name())
      others += (others.empty() ? "" : " or ") + detail::demangle(actual.c_str());
    else if (std::exchange(found, listed.address) != nullptr)
      throw error("several files of '" + detail::state_of(*this).path + "' have a " + subject +
                  " with these parameters");
  }
  if (found != nullptr)
    return found;
  if (others.empty())
    throw error("'" + detail::state_of(*this).path + "' has no " + subject);
  throw error(subject + " is " + others + ", not " + detail::demangle(signature.name()));
}

} // namespace kernelc
