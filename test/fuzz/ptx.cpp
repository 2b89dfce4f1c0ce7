// Any text can be searched for entries and rewritten, and a variant keeps its entry's parameters.
#include "cuda/ptx/approximations.hpp"
#include "cuda/ptx/calls.hpp"
#include "cuda/ptx/reshape.hpp"
#include "cuda/ptx/rounding.hpp"
#include "cuda/ptx/variant.hpp"

#include <cstdlib>

using namespace kernelc::detail::cuda::ptx;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  pin_approximations(pin_rounding(text));
  without_noreturn(text);
  const outline module(text);
  if (module.entries().empty())
    return 0;
  const entry& first = module.entries().front();
  const assumptions assumed{
      {{0, 0x8000000000000080}, {1, 7}, {2, ~0ULL}}, kernelc::dim3{32, 2}, 64, size % 2 != 0};
  if (!make_variant(text, module.entries().back().name, assumed))
    std::abort();
  const std::optional<variant> changed = make_variant(text, first.name, assumed);
  const outline kept(changed.value().text);
  if (kept.entries().empty() || kept.entries().front().parameter_sizes != first.parameter_sizes)
    std::abort();
  if (const std::string alone = module.extract(first.name); has_independent_threads(alone, first.name))
    reshape_blocks(alone, first.name, {32, 2}, {8, 8});
  return 0;
}
