// A folder of results that are worth keeping between runs. Any number of processes may use one at once. When
// it outgrows its bound, the entries that were used least recently go.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace kernelc::detail {

/// `$KERNELC_CACHE`, else `kernelc` in `$XDG_CACHE_HOME` or `~/.cache`. Empty if none of those is set.
std::filesystem::path default_cache_folder();

/// An entry is either a value, which is read and written whole, or a `locked_folder`. Whatever else is in the
/// folder is neither counted nor removed.
class disk_cache {
public:
  /// Touches nothing yet. With an empty `folder`, no value is ever found.
  disk_cache(const std::filesystem::path& folder, std::uint64_t max_bytes);

  /// Nothing if the value is missing or damaged, or if another user could have written it.
  std::optional<std::string> read(std::string_view key) const noexcept;
  /// Replaces the value in one step, and trims. False if the folder cannot be written.
  bool write(std::string_view key, std::string_view value) const noexcept;
  /// Removes entries until the rest is within the bound, but no folder that is locked.
  void trim() const noexcept;

  /// An entry that this thread has to itself, among all processes, for as long as the object lives. Keys
  /// whose hashes collide share one, so the caller keeps the key in it. The file named `lock` must stay.
  class locked_folder {
  public:
    /// Makes the folder if need be, waits for it, and counts as a use. Throws `filesystem_error`, with
    /// `errc::operation_not_permitted` if other users can write to the cache.
    locked_folder(const disk_cache& cache, std::string_view key);
    locked_folder(const locked_folder&) = delete;
    locked_folder& operator=(const locked_folder&) = delete;
    ~locked_folder();

    const std::filesystem::path& path() const noexcept { return path_; }

  private:
    std::filesystem::path path_;
    int lock_ = -1;
  };

private:
  std::filesystem::path path_of(std::string_view key) const;
  void make_folder() const;

  std::filesystem::path folder_;
  std::uint64_t max_bytes_;
};

} // namespace kernelc::detail
