// An entry is a folder named by a hash of the request. Its manifest holds the whole request, so a collision
// is only a miss, and then the path and stamp of the library and of each file that it was made from, each
// ended by a null. The manifest is written last, by a rename, so a process that dies leaves a miss too.
#include "embed/cache_entry.hpp"

#include "base/settings.hpp"

#include <kernelc/library.hpp>

#include <sys/stat.h>

#include <cerrno>
#include <chrono>
#include <fstream>
#include <sstream>
#include <system_error>
#include <utility>

namespace kernelc::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno(const char* action, const fs::path& path) {
  throw fs::filesystem_error(action, path, std::error_code(errno, std::generic_category()));
}

fs::path choose_folder(const std::string& given) {
  fs::path folder = given.empty() ? default_cache_folder() : fs::path(given);
  if (folder.empty())
    throw compile_error("there is no folder for the cache of compiled kernels: set KERNELC_CACHE");
  return folder;
}

std::string stamp(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0)
    return "missing";
  // The change time, because programs can set the modification time.
  return std::to_string(status.st_size) + " " + std::to_string(status.st_ctim.tv_sec) + "." +
         std::to_string(status.st_ctim.tv_nsec);
}

std::string manifest_start(const std::string& request) {
  return std::to_string(request.size()) + "\n" + request;
}

} // namespace

std::string read_if_present(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

void write_file(const fs::path& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file)
    throw_errno("cannot write a file", path);
}

cache_entry::cache_entry(const std::string& cache_folder, std::string request)
    : request_(std::move(request)), cache_(choose_folder(cache_folder), library_cache_bytes()),
      folder_(cache_, request_) {}

cache_entry::~cache_entry() {
  if (has_grown_)
    cache_.trim();
}

fs::path cache_entry::find() const {
  const std::string manifest = read_if_present(folder() / "manifest");
  const std::string start = manifest_start(request_);
  if (!manifest.starts_with(start))
    return {};
  std::istringstream files(manifest.substr(start.size()));
  fs::path library;
  for (std::string path, recorded; std::getline(files, path, '\0');) {
    if (!std::getline(files, recorded, '\0') || recorded != stamp(path))
      return {};
    library = path;
  }
  // The library comes last, so a manifest that was cut short names none.
  return library.parent_path() == folder() && library.extension() == ".so" ? library : fs::path();
}

fs::path cache_entry::reset() {
  has_grown_ = true;
  for (const fs::directory_entry& file : fs::directory_iterator(folder()))
    if (file.path().filename() != "lock")
      remove_all(file.path());
  // dlopen would answer a name that it knows with the old library.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return folder() / ("kernels-" + std::to_string(now) + ".so");
}

void cache_entry::commit(const fs::path& library, const std::vector<std::string>& dependencies,
                         fs::file_time_type started) const {
  std::string manifest = manifest_start(request_);
  for (const std::string& path : dependencies) {
    manifest += path + '\0' + stamp(path) + '\0';
    std::error_code missing;
    if (const auto changed = fs::last_write_time(path, missing);
        !missing && changed > started && changed <= fs::file_time_type::clock::now())
      return;
  }
  manifest += library.string() + '\0' + stamp(library) + '\0';
  write_file(folder() / "manifest.new", manifest);
  rename(folder() / "manifest.new", folder() / "manifest");
}

} // namespace kernelc::detail
