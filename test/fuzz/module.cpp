// Decoding never reads out of bounds, and what it accepts survives another round.
#include "format/encoding.hpp"

#include <cstdlib>

using namespace kernelc::detail::format;

namespace {

void check(std::string_view bytes) {
  std::string problem;
  const std::optional<module> decoded = decode(bytes, problem);
  if (decoded.has_value() != problem.empty())
    std::abort();
  if (!decoded)
    return;
  const std::string canonical = encode(*decoded);
  const std::optional<module> again = decode(canonical, problem);
  if (!again || encode(*again) != canonical)
    std::abort();
}

/// The body of a module that has one of everything.
std::string make_seed() {
  module value;
  value.types.resize(2);
  value.types[1].kind = type_kind::vector;
  value.types[1].element = 0;
  value.types[1].fields.push_back({"member", 0, 0});
  value.classes.push_back({1, 16, "1A", 0});
  value.anchors.push_back({2, 1});
  kernel& entry = value.kernels.emplace_back();
  entry.arguments_size = 8;
  entry.parameters.push_back({"v", 1});
  compiled_kernel& code = value.targets.emplace_back().kernels.emplace_back();
  code.accesses.resize(2);
  code.entries = {{entry_kind::merged,
                   "k",
                   0,
                   {{1, 0, 8, 0}},
                   8,
                   no_offset,
                   {true, true, {1}},
                   {launch_extent::grid_x, 4}},
                  {}};
  return encode(value).substr(seal("").size());
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  check(input);
  for (std::uint32_t read_as = 1; read_as <= version; ++read_as)
    check(seal(input, read_as));
  // As edits to a valid module, the input reaches the checks that follow parsing.
  static const std::string seed = make_seed();
  std::string edited = seed;
  for (std::size_t at = 0; at + 1 < size && at < 16; at += 2)
    edited[data[at] % edited.size()] = input[at + 1];
  check(seal(edited));
  return 0;
}
