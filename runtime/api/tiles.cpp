// The host's part of <kernelc/tiles.hpp>.
#include <kernelc/detail/tiles/checks.hpp>
#include <kernelc/error.hpp>

namespace kernelc::detail::tiles {

void reject(const char* reason) { throw error(reason); }
void reject_alone(const char* reason) { throw error(reason); }

} // namespace kernelc::detail::tiles
