// An entry is named by a hash of its key, and its modification time says when it was last used. A value's
// file holds a checksum, the key and the value, and appears by a rename, so readers need no lock. A folder is
// locked through a file in it, and only one who holds that lock removes it.
#include "base/disk_cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <system_error>
#include <utility>
#include <vector>

namespace kernelc::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view entry_prefix = "kernelc-entry-";
constexpr const char* lock_name = "lock";
/// What even an empty file or folder takes on a disk. This also bounds the number of entries.
constexpr std::uint64_t smallest_size = 4096;

[[noreturn]] void fail(const char* action, const fs::path& path, int cause = errno) {
  throw fs::filesystem_error(action, path, std::error_code(cause, std::generic_category()));
}

std::string hash_of(std::string_view text) { return std::to_string(std::hash<std::string_view>{}(text)); }

std::string seal(std::string_view key, std::string_view value) {
  const std::string body = (std::to_string(key.size()) + '\n').append(key).append(value);
  return hash_of(body) + '\n' + body;
}

std::optional<std::string> unseal(std::string_view key, std::string_view bytes) {
  const std::size_t line_end = bytes.find('\n');
  if (line_end == std::string_view::npos)
    return std::nullopt;
  const std::string_view body = bytes.substr(line_end + 1);
  const std::string start = (std::to_string(key.size()) + '\n').append(key);
  if (bytes.substr(0, line_end) != hash_of(body) || !body.starts_with(start))
    return std::nullopt;
  return std::string(body.substr(start.size()));
}

/// Code is loaded from caches, so whoever can write to one can run code in this process.
bool is_private(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && status.st_uid == geteuid() && (status.st_mode & S_IWOTH) == 0;
}

void make_private_folder(const fs::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    fail("cannot create a folder", path);
  if (!is_private(path) && exists(path))
    fail("other users can write to the folder", path, EPERM);
}

void mark_used(const fs::path& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

/// Closing alone would leave the lock with a child that another thread has forked meanwhile.
void unlock(int lock) {
  flock(lock, LOCK_UN);
  close(lock);
}

/// Returns the lock, or -1 if the folder was removed meanwhile. Throws if it is busy and `how` says not to
/// wait.
int lock_folder(const fs::path& folder, int how) {
  const fs::path file = folder / lock_name;
  const int lock = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (lock < 0 && errno == ENOENT && !is_symlink(folder) && !is_symlink(file))
    return -1;
  if (lock < 0)
    fail("cannot open a lock", file);
  while (flock(lock, how) != 0) {
    if (const int cause = errno; cause != EINTR) {
      close(lock);
      fail("cannot take a lock", file, cause);
    }
  }
  struct stat held{};
  struct stat named{};
  if (fstat(lock, &held) == 0 && stat(file.c_str(), &named) == 0 && held.st_ino == named.st_ino)
    return lock;
  unlock(lock);
  return -1;
}

/// False if it is in use. The lock goes last, since from then on another process may start to fill the
/// folder.
bool remove_folder(const fs::path& folder) noexcept {
  int lock = -1;
  bool is_removed = false;
  try {
    lock = lock_folder(folder, LOCK_EX | LOCK_NB);
    if (lock < 0)
      return true;
    for (const fs::directory_entry& file : fs::directory_iterator(folder))
      if (file.path().filename() != lock_name)
        remove_all(file.path());
    remove(folder / lock_name);
    is_removed = remove(folder);
  } catch (const std::exception&) {
    is_removed = false;
  }
  if (lock >= 0)
    unlock(lock);
  return is_removed;
}

struct stored_entry {
  fs::path path;
  fs::file_time_type last_use;
  std::uint64_t bytes = smallest_size;
  bool is_folder = false;
};

/// Nothing if another process is removing it.
std::optional<stored_entry> examine(const fs::directory_entry& item) {
  try {
    stored_entry entry{item.path(), item.last_write_time()};
    entry.is_folder = item.is_directory() && !item.is_symlink();
    if (item.is_regular_file())
      entry.bytes = std::max<std::uint64_t>(entry.bytes, item.file_size());
    if (entry.is_folder)
      for (const fs::directory_entry& file : fs::recursive_directory_iterator(item.path()))
        entry.bytes += file.is_regular_file() ? file.file_size() : 0;
    return entry;
  } catch (const fs::filesystem_error&) {
    return std::nullopt;
  }
}

} // namespace

fs::path default_cache_folder() {
  constexpr std::pair<const char*, const char*> places[] = {
      {"KERNELC_CACHE", ""}, {"XDG_CACHE_HOME", "kernelc"}, {"HOME", ".cache/kernelc"}};
  for (const auto& [variable, below] : places)
    if (const char* setting = std::getenv(variable); setting != nullptr && *setting != '\0')
      return fs::path(setting) / below;
  return {};
}

disk_cache::disk_cache(const fs::path& folder, std::uint64_t max_bytes) : max_bytes_(max_bytes) {
  std::error_code ignored;
  folder_ = absolute(folder, ignored);
  if (!folder_.has_filename())
    folder_ = folder_.parent_path();
}

fs::path disk_cache::path_of(std::string_view key) const {
  return folder_ / (std::string(entry_prefix) + hash_of(key));
}

/// The folders above it are private too, since one of them may be the folder of another cache.
void disk_cache::make_folder() const {
  fs::path above;
  for (const fs::path& part : folder_.parent_path())
    mkdir((above /= part).c_str(), S_IRWXU);
  make_private_folder(folder_);
}

std::optional<std::string> disk_cache::read(std::string_view key) const noexcept try {
  const fs::path path = path_of(key);
  if (!is_private(folder_) || !is_regular_file(path))
    return std::nullopt;
  std::string bytes(std::min<std::uint64_t>(file_size(path), max_bytes_), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  mark_used(path);
  return unseal(key, bytes);
} catch (const std::exception&) {
  return std::nullopt;
}

bool disk_cache::write(std::string_view key, std::string_view value) const noexcept try {
  const std::string bytes = seal(key, value);
  if (bytes.size() > max_bytes_)
    return false;
  make_folder();
  const fs::path path = path_of(key);
  // Named as an entry is, so that one which a dying process leaves behind is trimmed in time.
  std::string draft = path.string() + "-XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0)
    return false;
  const bool is_whole = ::write(file, bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
  if (close(file) != 0 || !is_whole || std::rename(draft.c_str(), path.c_str()) != 0) {
    unlink(draft.c_str());
    return false;
  }
  trim();
  return true;
} catch (const std::exception&) {
  return false;
}

void disk_cache::trim() const noexcept try {
  std::vector<stored_entry> entries;
  std::uint64_t total = 0;
  for (const fs::directory_entry& item : fs::directory_iterator(folder_)) {
    if (!item.path().filename().string().starts_with(entry_prefix))
      continue;
    if (std::optional<stored_entry> entry = examine(item)) {
      total += entry->bytes;
      entries.push_back(std::move(*entry));
    }
  }
  std::ranges::sort(entries, {}, &stored_entry::last_use);
  for (const stored_entry& entry : entries) {
    if (total <= max_bytes_)
      break;
    if (entry.is_folder ? remove_folder(entry.path) : unlink(entry.path.c_str()) == 0 || errno == ENOENT)
      total -= entry.bytes;
  }
} catch (const std::exception&) {
  return; // There is no folder, or it cannot be listed.
}

disk_cache::locked_folder::locked_folder(const disk_cache& cache, std::string_view key)
    : path_(cache.path_of(key)) {
  while (lock_ < 0) {
    cache.make_folder();
    if (const fs::file_status found = symlink_status(path_); exists(found) && !is_directory(found))
      unlink(path_.c_str());
    make_private_folder(path_);
    lock_ = lock_folder(path_, LOCK_EX);
  }
  mark_used(path_);
}

disk_cache::locked_folder::~locked_folder() { unlock(lock_); }

} // namespace kernelc::detail
