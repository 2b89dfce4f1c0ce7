// Each addition overwrites the brackets that close the file, and ends with new ones. Processes agree through
// locks on two bytes: a writer holds the first exclusively, and all that have the file open share the second.
#include "launch/timeline_file.hpp"

#include <kernelc/error.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <ctime>
#include <system_error>
#include <utility>

namespace kernelc::detail {
namespace {

constexpr std::string_view opening = "{\"traceEvents\":[\n";
constexpr std::string_view closing = "\n]}\n";
constexpr off_t writer_byte = 0;
constexpr off_t users_byte = 1;

/// Zero for a launch that comes even before the runtime's own initialisation.
const timespec process_start = []() noexcept {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return now;
}();

bool set_lock(int descriptor, int command, short type, off_t byte) {
  flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1, .l_pid = 0};
  return TEMP_FAILURE_RETRY(fcntl(descriptor, command, &range)) == 0;
}

class writer_lock {
public:
  explicit writer_lock(int descriptor) : descriptor_(descriptor) {
    set_lock(descriptor, F_OFD_SETLKW, F_WRLCK, writer_byte);
  }
  writer_lock(const writer_lock&) = delete;
  writer_lock& operator=(const writer_lock&) = delete;
  ~writer_lock() { set_lock(descriptor_, F_OFD_SETLK, F_UNLCK, writer_byte); }

private:
  int descriptor_;
};

bool write_at(int descriptor, std::string_view text, off_t offset) {
  while (!text.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(pwrite(descriptor, text.data(), text.size(), offset));
    if (written <= 0)
      return false;
    text.remove_prefix(static_cast<std::size_t>(written));
    offset += written;
  }
  return true;
}

/// Whether an earlier run left what the file holds. This process counts as a user from here on.
bool is_left_over(int descriptor) {
  const bool is_in_use = !set_lock(descriptor, F_OFD_SETLK, F_WRLCK, users_byte) && errno == EAGAIN;
  set_lock(descriptor, F_OFD_SETLK, F_RDLCK, users_byte);
  struct stat facts{};
  fstat(descriptor, &facts);
  const bool is_recent =
      process_start.tv_sec != 0 && std::pair(facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec) >
                                       std::pair(process_start.tv_sec, process_start.tv_nsec);
  return !is_in_use && !is_recent;
}

/// The length of the character that `text` starts with, or zero if that is not valid UTF-8.
std::size_t utf8_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(first));
  if (length == 0)
    return 1;
  if (length == 1 || length > 4 || length > text.size())
    return 0;
  char32_t code = first & 0x7fU >> length;
  for (const unsigned char next : text.substr(1, length - 1)) {
    if (std::countl_one(next) != 1)
      return 0;
    code = code << 6 | (next & 0x3fU);
  }
  constexpr std::array<char32_t, 5> smallest_of_length{0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= smallest_of_length[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

} // namespace

timeline_file::timeline_file(const std::string& path)
    : path_(path), descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  const std::string first_event = R"({"name":"process_name","ph":"M","pid":)" + std::to_string(getpid()) +
                                  R"(,"args":{"name":"kernelc"}})";
  int problem = errno;
  if (descriptor_ >= 0) {
    const writer_lock lock(descriptor_);
    if ((!is_left_over(descriptor_) || ftruncate(descriptor_, 0) == 0) && append(first_event))
      return;
    problem = errno;
  }
  close(descriptor_);
  throw error("KERNELC_TRACE: cannot write " + path + ": " + std::generic_category().message(problem));
}

timeline_file::~timeline_file() { close(descriptor_); }

void timeline_file::add(std::string_view events) {
  const std::lock_guard among_threads(mutex_);
  const writer_lock among_processes(descriptor_);
  if (!append(events) && !std::exchange(has_complained_, true))
    std::fprintf(stderr, "kernelc: launches are missing from %s: %s\n", path_.c_str(),
                 std::generic_category().message(errno).c_str());
}

/// Sets `errno` if it fails.
bool timeline_file::append(std::string_view events) const {
  const off_t size = lseek(descriptor_, 0, SEEK_END);
  const off_t end_of_events = size - static_cast<off_t>(closing.size());
  std::array<char, closing.size()> tail{};
  const bool is_trace = pread(descriptor_, tail.data(), tail.size(), end_of_events) == std::ssize(tail) &&
                        std::ranges::equal(tail, closing);
  std::string text(is_trace ? ",\n" : opening);
  text.append(events).append(closing);
  if (!is_trace)
    return size >= 0 && ftruncate(descriptor_, 0) == 0 && write_at(descriptor_, text, 0);
  if (write_at(descriptor_, text, end_of_events))
    return true;
  const int problem = errno;
  if (ftruncate(descriptor_, size) == 0)
    write_at(descriptor_, closing, end_of_events);
  errno = problem;
  return false;
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text.front());
    const std::size_t length = utf8_length(text);
    if (length == 0 || first < ' ' || first == '"' || first == '\\') {
      std::array<char, 8> escape{};
      std::snprintf(escape.data(), escape.size(), "\\u%04x", length == 0 ? 0xfffdU : first);
      quoted += escape.data();
    } else {
      quoted += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return quoted + '"';
}

} // namespace kernelc::detail
