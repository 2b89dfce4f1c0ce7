// What tuning has found, kept on disk for later runs.
#pragma once

#include "cuda/tuning/variants.hpp"

namespace kernelc::detail::cuda {

/// Nothing if there is none, or it is damaged.
std::optional<tuning_progress> stored_progress(const variant_maker& maker, const workload& launches);
/// Does nothing if the cache cannot be written.
void store_progress(const variant_maker& maker, const workload& launches, const tuning_progress& progress);

} // namespace kernelc::detail::cuda
