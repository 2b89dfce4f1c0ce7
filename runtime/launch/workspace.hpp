// All the vectors of a launch, kept by each thread so that its next launch allocates nothing.
#pragma once

#include "base/thread_cache.hpp"
#include "launch/directions.hpp"
#include "launch/effects.hpp"
#include "launch/launch_blocks.hpp"
#include "launch/launch_memo.hpp"
#include "launch/launch_residents.hpp"
#include "launch/statics.hpp"
#include "marshal/find/visited_set.hpp"
#include "marshal/move/image.hpp"
#include "residency/tracked/unfinished_launch.hpp"

#include <memory>
#include <vector>

namespace kernelc::detail {

struct workspace {
  std::vector<std::byte> argument_block;
  std::vector<address_range> lent;
  std::vector<address_range> outputs;
  statics variables;
  object_graph graph;
  visited_set visited;
  effects uses;
  directions ways;
  std::vector<reached_resident> residents;
  launch_blocks::lists blocks;
  image layout;
  std::vector<std::byte> staging;
  std::vector<std::byte> parameters;
  std::vector<std::byte> before; ///< See `write_back::remember`.
  memo_ring memos;
  upload_throttle throttle;
};

class workspace_lease {
public:
  workspace_lease() : held_(thread_cache<workspace>::take()) {
    if (!held_)
      held_ = std::make_unique<workspace>();
  }
  workspace_lease(const workspace_lease&) = delete;
  workspace_lease& operator=(const workspace_lease&) = delete;
  ~workspace_lease() {
    // Fresh pages cost more than a walk does, so a large one is kept for as long as launches need it.
    constexpr std::size_t always_kept = std::size_t{64} << 20;
    const workspace& work = *held_;
    if (work.graph.capacity_bytes() + work.before.capacity() + work.staging.capacity() <= always_kept ||
        (work.graph.pieces.size() >= work.graph.pieces.capacity() / 4 &&
         work.layout.staged_size() >= work.staging.size() / 4))
      thread_cache<workspace>::keep(std::move(held_));
  }

  workspace& operator*() const { return *held_; }

private:
  std::unique_ptr<workspace> held_;
};

} // namespace kernelc::detail
