// Structures as bytes: integers in LEB128, texts and lists after their length, and members in the order that
// `Layout::members` lists them. That one list serves both the writer and the reader, so they cannot drift
// apart.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace kernelc::detail::format {

template <class T, class Plain>
concept maybe_const = std::is_same_v<std::remove_const_t<T>, Plain>;

template <class Layout>
class writer {
public:
  explicit writer(std::string& bytes) : bytes_(bytes) {}
  void operator()(const auto&... values) { (put(values), ...); }

private:
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_class_v<T>) {
      Layout::members(*this, value);
    } else {
      auto rest = static_cast<std::uint64_t>(value);
      for (; rest >= 0x80; rest >>= 7)
        bytes_ += static_cast<char>(rest | 0x80);
      bytes_ += static_cast<char>(rest);
    }
  }
  // The terminator keeps the bytes that follow out of what `strings` shows as the PTX.
  void put(const std::string& text) {
    put(text.size());
    bytes_ += text;
    bytes_ += '\0';
  }
  template <class T>
  void put(const std::vector<T>& list) {
    put(list.size());
    for (const T& element : list)
      put(element);
  }

  std::string& bytes_;
};

template <class Layout>
class reader {
public:
  explicit reader(std::string_view bytes) : rest_(bytes) {}
  void operator()(auto&... values) { (get(values), ...); }
  bool is_complete() const { return !failed_ && rest_.empty(); }

private:
  std::uint64_t number(std::uint64_t limit) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; !failed_ && shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) {
        failed_ = value > limit;
        return failed_ ? 0 : value;
      }
    }
    failed_ = true;
    return 0;
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_class_v<T>)
      Layout::members(*this, value);
    else if constexpr (std::is_enum_v<T>)
      value = static_cast<T>(number(static_cast<std::uint64_t>(T::last)));
    else if constexpr (std::is_signed_v<T>)
      value = static_cast<T>(number(std::numeric_limits<std::uint64_t>::max()));
    else
      value = static_cast<T>(number(std::numeric_limits<T>::max()));
  }
  void get(std::string& text) {
    const std::size_t size = number(rest_.size());
    failed_ = failed_ || size >= rest_.size() || rest_[size] != '\0';
    if (failed_)
      return;
    text = rest_.substr(0, size);
    rest_.remove_prefix(size + 1);
  }
  template <class T>
  void get(std::vector<T>& list) {
    // Grows as elements are read, so that a false length cannot ask for memory.
    for (std::uint64_t left = number(rest_.size()); left != 0 && !failed_; --left)
      get(list.emplace_back());
  }

  std::string_view rest_;
  bool failed_ = false;
};

} // namespace kernelc::detail::format
