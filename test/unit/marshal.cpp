// The parts of marshalling, one by one, on type tables that are written by hand. Host memory plays the device's.
#include "launch/directions.hpp"
#include "marshal/find/copy_walker.hpp"
#include "marshal/find/end_pointers.hpp"
#include "marshal/find/owner_walker.hpp"
#include "marshal/find/return_walker.hpp"
#include "marshal/find/send_walker.hpp"
#include "marshal/move/image.hpp"
#include "residency/root_shadow.hpp"

#include <kernelc/error.hpp>
#include <kernelc/stream.hpp>

#include <gtest/gtest.h>

#include <array>
#include <memory>
#include <span>
#include <vector>

namespace kernelc::detail {
namespace {

using enum format::type_kind;

struct sample {
  std::vector<int> owned{1, 2, 3};
  std::span<int> viewed{};
  int* raw = nullptr;
  std::shared_ptr<int> counted{};
};

enum type_ids : format::type_id { int_id, vector_id, span_id, pointer_id, shared_id, sample_id };
constexpr address stand_in_vtable = 0x5000;

/// Its kernel takes two spans, and reads through the first and writes through the second.
format::module sample_module() {
  format::module module;
  auto add = [&](format::type_kind kind, std::size_t size) -> format::type& {
    format::type& added = module.types.emplace_back();
    added.kind = kind;
    added.size = size;
    added.align = std::min(size, sizeof(address));
    added.element = kind == bytes || kind == record ? format::no_type : int_id;
    return added;
  };
  add(bytes, sizeof(int));
  add(vector, sizeof(sample::owned));
  add(span, sizeof(sample::viewed));
  add(pointer, sizeof(address));
  add(shared, sizeof(sample::counted));
  add(record, sizeof(sample)).fields = {{"owned", offsetof(sample, owned), vector_id},
                                        {"viewed", offsetof(sample, viewed), span_id},
                                        {"raw", offsetof(sample, raw), pointer_id},
                                        {"counted", offsetof(sample, counted), shared_id}};
  module.host_owner_vtable = stand_in_vtable;

  format::kernel& kernel = module.kernels.emplace_back();
  kernel.parameters = {{"from", span_id, 0}, {"to", span_id, 16}};
  kernel.arguments_size = 32;
  format::compiled_kernel& code = module.targets.emplace_back().kernels.emplace_back();
  code.accesses = {{}, {.reads = true}, {.offset = 16, .writes = true, .stores = true}};
  code.entries.emplace_back();
  return module;
}

class Marshal : public testing::Test {
protected:
  void send(const void* root, const type_table* type) {
    send_walker walk(subject, {.device = stream.device}, graph, visited);
    walk.add_root(address_of(root), type);
    walk.complete();
  }
  void send(const sample& root) { send(&root, sample_type); }

  /// Lets the view read these objects, as if they were on the device.
  template <class T>
  void show(std::span<T> objects) {
    const address start = address_of(objects.data());
    view.add({start, start + objects.size_bytes()}, pointer_to(start), objects.size_bytes());
  }
  void walk_from(walker& walk, sample& root) {
    show(std::span(&root, 1));
    show(std::span(root.owned));
    walk.add_root(address_of(&root), sample_type);
    walk.run();
  }

  const slot& slot_at(const void* place) const {
    return *std::ranges::find(graph.slots, address_of(place), &slot::at);
  }
  bool has_piece_at(const void* start) const {
    return std::ranges::count(graph.pieces, address_of(start), &piece::start) != 0;
  }
  index segment_at(const void* place) const { return graph.find_segment(address_of(place)); }

  const registered_module module{sample_module(), module_record{}, nullptr};
  const schema& tables = schema::of(module);
  const type_table* const sample_type = tables.type(sample_id);
  const std::string name = "test";
  const walk_subject subject{tables, name};
  stream_state& stream = state_of(current_stream());
  device_view view{stream};
  object_graph graph;
  visited_set visited;
  std::array<int, 16> cells{};
};

TEST_F(Marshal, SendWalkerBringsWhatIsOwnedViewedOrShared) {
  const sample root{
      .viewed = std::span(cells).first(4), .raw = &cells[2], .counted = std::make_shared<int>()};
  send(root);
  EXPECT_EQ(graph.pieces[slot_at(&root.owned).target].owner, ownership::operator_new);
  EXPECT_EQ(graph.pieces[slot_at(&root.viewed).target].owner, ownership::borrowed);
  EXPECT_EQ(graph.pieces[slot_at(&root.counted).target].owner, ownership::shared);
  EXPECT_EQ(slot_at(&root.raw).target, slot_at(&root.viewed).target);
  ASSERT_EQ(graph.owners.size(), 1U);
  EXPECT_EQ(graph.owners[0].uses, 1);
}

TEST_F(Marshal, SendWalkerListsARawPointerThatLandsNowhere) {
  const sample root{.viewed = std::span(cells).first(4), .raw = &cells[5]};
  send(root);
  ASSERT_EQ(graph.strays.size(), 1U);
  EXPECT_EQ(graph.strays[0].at, address_of(&root.raw));
}

TEST_F(Marshal, ReturnWalkerFollowsOnlyOwners) {
  sample root{.viewed = cells};
  show(root.viewed);
  return_walker walk(subject, view, {}, {}, graph, visited);
  walk_from(walk, root);
  EXPECT_TRUE(has_piece_at(root.owned.data()));
  EXPECT_FALSE(has_piece_at(cells.data()));
  EXPECT_EQ(slot_at(&root.viewed).kind, slot_kind::loose);
}

TEST_F(Marshal, ReturnWalkerRefusesStorageThatTheDeviceDoesNotHave) {
  sample root;
  show(std::span(&root, 1));
  return_walker walk(subject, view, {}, {}, graph, visited);
  walk.add_root(address_of(&root), sample_type);
  EXPECT_THROW(walk.run(), marshal_error);
}

TEST_F(Marshal, CopyWalkerBringsAViewOnlyOfResidentMemory) {
  sample root{.viewed = cells};
  copy_walker of_other_memory(subject, view, graph, visited);
  walk_from(of_other_memory, root);
  EXPECT_FALSE(has_piece_at(cells.data()));

  show(root.viewed);
  copy_walker of_resident_memory(subject, view, graph, visited);
  walk_from(of_resident_memory, root);
  EXPECT_TRUE(has_piece_at(cells.data()));
}

TEST_F(Marshal, OwnerWalkerFindsWhatAStandInOwns) {
  libstdcxx::control_block stand_in{stand_in_vtable, 1, 1};
  sample root{.viewed = std::span(cells).last(4)};
  // The pointer aliases another cell than the one that its stand-in owns.
  store(pointer_to(address_of(&root.counted)),
        libstdcxx::shared_pointer{address_of(&cells[1]), address_of(&stand_in)});
  show(std::span(&stand_in, 1));
  show(std::span<int>(cells));
  const auto find_object = [&](address) {
    return shared_object{address_of(cells.data()), tables.type(int_id)};
  };
  owner_walker walk(subject, view, {}, find_object, graph, visited);
  walk_from(walk, root);
  store(pointer_to(address_of(&root.counted)), libstdcxx::shared_pointer{});
  EXPECT_TRUE(has_piece_at(cells.data()));
  EXPECT_FALSE(has_piece_at(&cells[1]));
  EXPECT_FALSE(has_piece_at(root.viewed.data()));
}

TEST_F(Marshal, VisitedSetGivesOnlyTheFreshPartsOfAnArray) {
  std::vector<address_range> fresh;
  const type_table& type = *tables.type(span_id);
  visited.cover(type, false, {160, 320}, fresh);
  visited.cover(type, false, {0, 480}, fresh);
  ASSERT_EQ(fresh.size(), 2U);
  EXPECT_TRUE(fresh[0].end == 160 && fresh[1].begin == 320);
  visited.cover(type, false, {16, 464}, fresh);
  EXPECT_TRUE(fresh.empty());
  visited.cover(type, true, {16, 464}, fresh);
  EXPECT_EQ(fresh.size(), 1U);
}

TEST_F(Marshal, OnlyAnEndWithoutProofIsDoubtful) {
  sample root{.viewed = std::span(cells).first(4), .raw = &cells[3]};
  send(root);
  EXPECT_TRUE(find_doubtful_ends(graph).empty());
  root.raw = &cells[4];
  send(root);
  const std::vector<doubtful_end> ends = find_doubtful_ends(graph);
  ASSERT_EQ(ends.size(), 1U);
  EXPECT_EQ(graph.slots[ends[0].slot].at, address_of(&root.raw));
  EXPECT_FALSE(ends[0].has_partner);
}

TEST_F(Marshal, ImageRelocatesPointers) {
  const sample root{.viewed = std::span(cells).first(4), .raw = &cells[2]};
  send(root);
  const routes ways{std::vector(graph.segments.size(), segment_route{.uploads = true}), {}};
  image layout;
  layout.lay_out(graph, ways, 1);
  layout.place(0x10000);
  std::vector<std::byte> staging(layout.staged_size());
  layout.stage(staging.data(), nullptr);
  const std::byte* staged_root = staging.data() + layout.offset(segment_at(&root));
  EXPECT_EQ(load<address>(staged_root + offsetof(sample, raw)),
            layout.device_address(segment_at(cells.data())) + (2 * sizeof(int)));
  EXPECT_EQ(load<int>(staging.data() + layout.offset(segment_at(root.owned.data()))), 1);

  root_shadow shadow;
  shadow.take(graph, layout, {staged_root, staged_root + sizeof root});
  const address raw_on_device = layout.to_device(0, address_of(&root.raw));
  EXPECT_EQ(shadow.pointer_at(raw_on_device)->target.begin, layout.device_address(segment_at(cells.data())));
  EXPECT_NE(shadow.find(raw_on_device, sizeof(address)), nullptr);
  shadow.drop();
  EXPECT_EQ(shadow.find(raw_on_device, sizeof(address)), nullptr);
}

/// Takes the sample kernel's two spans through the steps of a launch that come before any transfer.
class MarshalLaunch : public Marshal {
protected:
  void prepare(std::span<int> from, std::span<int> to, std::span<const address_range> outputs = {}) {
    arguments = {from, to};
    send(&arguments, &kernel.argument_block);
    uses.analyse(kernel, graph);
    ways.choose(kernel, kernel.code.entries.back(), graph, uses, outputs, {});
  }
  segment_route route_of(const void* place) const { return ways.chosen().segments[segment_at(place)]; }

  const prepared_kernel kernel{module.kernels[0], module.info.targets[0]};
  std::array<std::span<int>, 2> arguments;
  const std::span<int> all = cells;
  effects uses;
  directions ways;
};

TEST_F(MarshalLaunch, OverlappingPiecesAreOneSegment) {
  prepare(all.first(4), all.subspan(2, 4));
  const segment& merged = graph.segments[segment_at(cells.data())];
  EXPECT_EQ(merged.size, 6 * sizeof(int));
  EXPECT_TRUE(merged.keeps_phase && !merged.has_slots);
  EXPECT_TRUE(uses.has_overlap());
}

TEST_F(MarshalLaunch, TouchingPiecesStayApart) {
  prepare(all.first(4), all.subspan(4, 4));
  EXPECT_NE(segment_at(cells.data()), segment_at(&cells[4]));
  EXPECT_FALSE(uses.use_of(segment_at(cells.data())).is_written);
  EXPECT_TRUE(uses.use_of(segment_at(&cells[4])).is_written);
  EXPECT_FALSE(uses.has_overlap());
}

TEST_F(MarshalLaunch, OnlyWhatIsWrittenReturns) {
  prepare(all.first(4), all.last(4));
  EXPECT_TRUE(route_of(cells.data()).uploads && !route_of(cells.data()).returns);
  EXPECT_TRUE(route_of(&cells[12]).uploads && route_of(&cells[12]).returns);
  EXPECT_FALSE(route_of(&arguments).uploads);
  EXPECT_THROW(ways.refuse_returns(kernel, graph), marshal_error);
}

TEST_F(MarshalLaunch, AnOutputGoesUpOnlyIfAnotherArgumentReachesIt) {
  const address_range output{address_of(&cells[12]), address_of(cells.data() + 16)};
  prepare(all.first(4), all.last(4), {&output, 1});
  EXPECT_FALSE(route_of(&cells[12]).uploads);
  prepare(all.last(4), all.last(4), {&output, 1});
  EXPECT_TRUE(route_of(&cells[12]).uploads);
}

TEST_F(MarshalLaunch, ImageKeepsEachTransferInOneRange) {
  prepare(all.first(4), all.last(4));
  image layout;
  layout.lay_out(graph, ways.chosen(), 1);
  EXPECT_EQ(layout.returned().begin, layout.offset(segment_at(&cells[12])));
  EXPECT_EQ(layout.returned().size(), 4 * sizeof(int));
  EXPECT_EQ(layout.uploaded().begin, layout.returned().begin);
  EXPECT_EQ(layout.uploaded().end, layout.offset(segment_at(cells.data())) + (4 * sizeof(int)));
}

TEST_F(MarshalLaunch, ImageKeepsTheDistanceOfSegmentsThatKeepTheirOrder) {
  prepare(all.first(4), all.subspan(9, 4));
  routes ordered = ways.chosen();
  ordered.segments[segment_at(cells.data())].keeps_order = true;
  ordered.segments[segment_at(&cells[9])].keeps_order = true;
  image layout;
  layout.lay_out(graph, ordered, 1);
  EXPECT_EQ(layout.offset(segment_at(&cells[9])) - layout.offset(segment_at(cells.data())), 9 * sizeof(int));
}

} // namespace
} // namespace kernelc::detail
