// One entry of the disk cache of compiled source.
#pragma once

#include "base/disk_cache.hpp"

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace kernelc::detail {

/// A folder that this thread has to itself, among all processes, for as long as the object lives.
class cache_entry {
public:
  /// `request` is all that decides the result, apart from the contents of files. An empty `cache_folder`
  /// means the default.
  cache_entry(const std::string& cache_folder, std::string request);
  cache_entry(const cache_entry&) = delete;
  cache_entry& operator=(const cache_entry&) = delete;
  /// After a `reset`, removes other entries until the cache is within its bound.
  ~cache_entry();

  /// The library of the last `commit`, or nothing if that or any of its dependencies has changed.
  [[nodiscard]] std::filesystem::path find() const;
  /// Empties the entry, and names a library that no process has loaded before.
  [[nodiscard]] std::filesystem::path reset();
  /// Does nothing if a dependency changed after `started`, since the compiler may have read either version.
  void commit(const std::filesystem::path& library, const std::vector<std::string>& dependencies,
              std::filesystem::file_time_type started) const;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path(); }

private:
  std::string request_;
  disk_cache cache_;
  disk_cache::locked_folder folder_;
  bool has_grown_ = false;
};

/// Empty if there is no such file.
std::string read_if_present(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view text);

} // namespace kernelc::detail
