// The shapes of the cores on a GPU, chosen by timing tools/bench/algorithms.cpp on an H100. `_bytes` is how
// much of a tile each thread holds. `_blocks` is how many blocks are to fit on a multiprocessor, which bounds
// the registers.
#pragma once

namespace kernelc::detail::parallel::tuning {

inline constexpr unsigned scan_bytes = 124;
inline constexpr unsigned scan_blocks = 4;

inline constexpr unsigned select_batch_bytes = 64; ///< What a thread has in flight at once.
inline constexpr unsigned select_batches = 3;
inline constexpr unsigned select_blocks = 4;

inline constexpr unsigned by_key_bytes = 168;
inline constexpr unsigned by_key_blocks = 4;

inline constexpr unsigned radix_bytes = 208; ///< More would exceed the 64 KB that sm_75 gives a block.
inline constexpr unsigned radix_items = 36;  ///< The most keys for a thread, however small.
inline constexpr unsigned radix_blocks = 3;
inline constexpr unsigned radix_window = 2; ///< How many earlier tiles a thread looks at together.

inline constexpr unsigned merge_bytes = 112;
inline constexpr unsigned merge_blocks = 3;

} // namespace kernelc::detail::parallel::tuning
