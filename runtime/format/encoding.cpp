// The bytes are a header {magic, version, total size, checksum of the body} and a body, which the reader of
// that version parses.
#include "format/encoding.hpp"

#include "format/validation.hpp"
#include "format/versions.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace kernelc::detail::format {
namespace {

struct header {
  char magic[4];
  std::uint32_t version;
  std::uint64_t size;
  std::uint64_t checksum;
};
constexpr char magic[4] = {'K', 'R', 'N', 'C'};

/// By version, from 1.
constexpr std::array readers{read_version_1, read_version_2};
static_assert(readers.size() == version);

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

/// What is wrong with the header, or an empty text.
std::string read_header(std::string_view bytes, header& head) {
  if (bytes.size() < sizeof(header))
    return "it is truncated: only " + std::to_string(bytes.size()) + " bytes are there";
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

std::string seal(std::string_view body, std::uint32_t body_version) {
  header head{{}, body_version, sizeof(header) + body.size(), checksum(body)};
  std::memcpy(head.magic, magic, sizeof magic);
  return std::string(reinterpret_cast<const char*>(&head), sizeof head).append(body);
}

std::string encode(const module& value) { return seal(write_version_2(value)); }

std::optional<module> decode(std::string_view bytes, std::string& problem) {
  header head{};
  problem = read_header(bytes, head);
  if (!problem.empty())
    return std::nullopt;
  std::optional<module> result = readers[head.version - 1](bytes.substr(sizeof head));
  problem = result ? find_inconsistency(*result) : "its contents cannot be parsed";
  if (problem.empty())
    return result;
  problem = "it is damaged: " + problem;
  return std::nullopt;
}

} // namespace kernelc::detail::format
