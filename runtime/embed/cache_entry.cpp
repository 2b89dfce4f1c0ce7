// An entry is a folder named by a hash of the request. Its manifest holds the whole request, so a collision
// is only a miss, and then the path and stamp of the library and of each file that it was made from, each
// ended by a null. The manifest is written last, by a rename, so a process that dies leaves a miss too.
#include "embed/cache_entry.hpp"

#include <kernelc/library.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <sstream>
#include <system_error>
#include <utility>

namespace kernelc::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno(const char* action, const fs::path& path) {
  throw fs::filesystem_error(action, path, std::error_code(errno, std::generic_category()));
}

fs::path default_folder() {
  constexpr std::pair<const char*, const char*> places[] = {
      {"KERNELC_CACHE", ""}, {"XDG_CACHE_HOME", "kernelc"}, {"HOME", ".cache/kernelc"}};
  for (const auto& [variable, below] : places)
    if (const char* setting = std::getenv(variable); setting != nullptr && *setting != '\0')
      return fs::path(setting) / below;
  throw compile_error("there is no folder for the cache of compiled kernels: set KERNELC_CACHE");
}

// Code is loaded from the cache, so whoever can write there can run code in this process.
void make_private_folder(const fs::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    throw_errno("cannot create a folder", path);
  struct stat status{};
  if (stat(path.c_str(), &status) != 0)
    throw_errno("cannot examine a folder", path);
  if (status.st_uid != geteuid() || (status.st_mode & S_IWOTH) != 0)
    throw compile_error("other users can write to the cache folder '" + path.string() +
                        "': set KERNELC_CACHE to a folder of your own");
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
    : request_(std::move(request)) {
  fs::path root = absolute(cache_folder.empty() ? default_folder() : fs::path(cache_folder));
  if (!root.has_filename())
    root = root.parent_path();
  create_directories(root.parent_path());
  make_private_folder(root);
  folder_ = root / std::to_string(std::hash<std::string>{}(request_));
  make_private_folder(folder_);

  const fs::path lock_file = folder_ / "lock";
  lock_ = open(lock_file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (lock_ < 0)
    throw_errno("cannot open a lock", lock_file);
  while (flock(lock_, LOCK_EX) != 0) {
    if (const int cause = errno; cause != EINTR) {
      close(lock_);
      errno = cause;
      throw_errno("cannot take a lock", lock_file);
    }
  }
}

cache_entry::~cache_entry() {
  // Closing alone would leave the lock with a child that another thread has forked meanwhile.
  flock(lock_, LOCK_UN);
  close(lock_);
}

fs::path cache_entry::find() const {
  const std::string manifest = read_if_present(folder_ / "manifest");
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
  return library.parent_path() == folder_ && library.extension() == ".so" ? library : fs::path();
}

fs::path cache_entry::reset() const {
  for (const fs::directory_entry& file : fs::directory_iterator(folder_))
    if (file.path().filename() != "lock")
      remove_all(file.path());
  // dlopen would answer a name that it knows with the old library.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return folder_ / ("kernels-" + std::to_string(now) + ".so");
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
  write_file(folder_ / "manifest.new", manifest);
  rename(folder_ / "manifest.new", folder_ / "manifest");
}

} // namespace kernelc::detail
