// A trace in the JSON format that Perfetto opens. It is valid after every addition, however the program ends,
// and processes that run at the same time can share it.
#pragma once

#include <mutex>
#include <string>
#include <string_view>

namespace kernelc::detail {

class timeline_file {
public:
  /// Starts the file afresh, unless another process is writing it or has since this one started. Throws
  /// `error`.
  explicit timeline_file(const std::string& path);
  timeline_file(const timeline_file&) = delete;
  timeline_file& operator=(const timeline_file&) = delete;
  ~timeline_file();

  /// `events` are JSON objects with commas between them. If there is no room for them, says so once.
  void add(std::string_view events);

private:
  bool append(std::string_view events) const;

  const std::string path_;
  const int descriptor_;
  std::mutex mutex_;
  bool has_complained_ = false;
};

/// With its quotes. A byte that is not part of valid UTF-8, which JSON cannot hold, becomes U+FFFD.
std::string json_string(std::string_view text);

} // namespace kernelc::detail
