// Any text can be searched for entries and rewritten, and a variant keeps its entry's parameters.
#include "cuda/code/ptx.hpp"

#include <cstdlib>

using namespace kernelc::detail::cuda::ptx;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::vector<entry> entries = find_entries(text);
  if (entries.empty())
    return 0;
  const assumptions assumed{{{0, 0x8000000000000080}, {1, 7}, {2, ~0ULL}}, kernelc::dim3{32, 2}, 64};
  if (!make_variant(text, entries.back().name, assumed))
    std::abort();
  const std::optional<variant> first = make_variant(text, entries.front().name, assumed);
  const std::vector<entry> kept = find_entries(first.value().text);
  if (kept.empty() || kept.front().parameter_sizes != entries.front().parameter_sizes)
    std::abort();
  return 0;
}
