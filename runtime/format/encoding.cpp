// The bytes are a header {magic, version, total size, checksum of the body} and a body, which lists every
// member of the module in order: integers in LEB128, texts and lists after their length. One function per
// structure serves both the writer and the reader, so that the two cannot drift apart.
#include "format/encoding.hpp"

#include "format/validation.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <type_traits>

namespace kernelc::detail::format {
namespace {

struct header {
  char magic[4];
  std::uint32_t version;
  std::uint64_t size;
  std::uint64_t checksum;
};
constexpr char magic[4] = {'K', 'R', 'N', 'C'};

template <class T, class Plain>
concept maybe_const = std::is_same_v<std::remove_const_t<T>, Plain>;

void members(auto& io, maybe_const<field> auto& v) { io(v.name, v.offset, v.type, v.is_const, v.is_mutable); }
void members(auto& io, maybe_const<type> auto& v) {
  io(v.kind, v.name, v.size, v.align, v.fields, v.element, v.element_is_const, v.count, v.node_size,
     v.node_offset, v.allocator, v.tag_offset, v.tag_size, v.is_dynamic, v.allocates_itself, v.trait,
     v.construct, v.destroy, v.reason);
}
void members(auto& io, maybe_const<dynamic_class> auto& v) {
  io(v.vtable, v.vtable_size, v.rtti_name, v.type);
}
void members(auto& io, maybe_const<anchor> auto& v) { io(v.function, v.type); }
void members(auto& io, maybe_const<parameter> auto& v) { io(v.name, v.type, v.offset, v.global, v.guard); }
void members(auto& io, maybe_const<access> auto& v) {
  io(v.parent, v.offset, v.reads, v.writes, v.stores, v.escapes, v.deep_reads, v.deep_writes, v.copied,
     v.copied_writes);
}
void members(auto& io, maybe_const<input> auto& v) {
  io(v.source, v.offset, v.size, v.position, v.is_specializable);
}
void members(auto& io, maybe_const<entry> auto& v) {
  io(v.symbol, v.inputs, v.inputs_size, v.block_address_position, v.aligned);
}
void members(auto& io, maybe_const<merged_entry> auto& v) { io(v.symbol, v.threads, v.extent); }
void members(auto& io, maybe_const<needs> auto& v) {
  io(v.can_fail, v.allocates, v.cooperates, v.shared_bytes);
}
void members(auto& io, maybe_const<kernel> auto& v) {
  io(v.name, v.function, v.parameters, v.block_size, v.block_align, v.failure_offset, v.heap_offset,
     v.accesses, v.general, v.tuned, v.merged, v.gpu, v.cpu, v.needs_stack, v.stores_pointers, v.is_straight,
     v.max_threads, v.signature);
}
void members(auto& io, maybe_const<image> auto& v) { io(v.architecture, v.is_exact, v.ptx, v.cubin); }
void members(auto& io, maybe_const<module> auto& v) {
  io(v.source, v.is_linked, v.types, v.classes, v.anchors, v.functions, v.host_owner_vtable, v.kernels,
     v.images);
}

class writer {
public:
  explicit writer(std::string& bytes) : bytes_(bytes) {}
  void operator()(const auto&... values) { (put(values), ...); }

private:
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_class_v<T>) {
      members(*this, value);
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
      members(*this, value);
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

/// Each step is a bijection of the state, so a change within any one word always shows.
std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t state = bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, std::min<std::size_t>(8, bytes.size() - at));
    state = (state ^ word) * 0x9e3779b97f4a7c15;
    state ^= state >> 29;
  }
  return state;
}

std::string check_header(std::string_view bytes) {
  if (bytes.size() < sizeof(header))
    return "it is truncated: only " + std::to_string(bytes.size()) + " bytes are there";
  header head{};
  std::memcpy(&head, bytes.data(), sizeof head);
  if (std::memcmp(head.magic, magic, sizeof magic) != 0 || head.version == 0)
    return "it is damaged: it does not start as a kernelc module does";
  if (head.version > version)
    return "it was made by a newer kernelc (format version " + std::to_string(head.version) +
           "; this runtime reads up to " + std::to_string(version) + "), so link the newer runtime";
  if (head.size > bytes.size())
    return "it is truncated: " + std::to_string(bytes.size()) + " of " + std::to_string(head.size) +
           " bytes are there";
  if (head.size < bytes.size() || head.checksum != checksum(bytes.substr(sizeof head)))
    return "it is damaged: its checksum does not match";
  return {};
}

} // namespace

std::string seal(std::string_view body) {
  header head{{}, version, sizeof(header) + body.size(), checksum(body)};
  std::memcpy(head.magic, magic, sizeof magic);
  return std::string(reinterpret_cast<const char*>(&head), sizeof head).append(body);
}

std::string encode(const module& value) {
  std::string body;
  writer{body}(value);
  return seal(body);
}

std::optional<module> decode(std::string_view bytes, std::string& problem) {
  problem = check_header(bytes);
  if (!problem.empty())
    return std::nullopt;
  module result;
  reader body(bytes.substr(sizeof(header)));
  body(result);
  problem = body.is_complete() ? find_inconsistency(result) : "its contents cannot be parsed";
  if (problem.empty())
    return result;
  problem = "it is damaged: " + problem;
  return std::nullopt;
}

} // namespace kernelc::detail::format
