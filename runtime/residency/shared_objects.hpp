// The objects that a resident's shared pointers had on the host, and how they end when a kernel drops their
// last owner.
//
// Usually their control blocks come up as stand-ins, which have counts but know no object, so the host keeps
// a list of what each owns. It ends such an object as the launch ends: it releases the shared and weak
// pointers in it, which may end further objects. Kernels thus need no code for it, and a long list takes no
// stack.
//
// That cannot run a destructor that the program wrote. Where there is one, and the compiler has found that
// device code can run it, the control blocks come up whole instead, and the kernel destroys the objects
// itself.
#pragma once

#include "marshal/find/owner_walker.hpp"
#include "marshal/object_graph.hpp"

#include <map>
#include <optional>
#include <span>
#include <vector>

namespace kernelc::detail {

/// For a merged graph of host objects: the control blocks that should travel whole, sorted.
std::vector<address> find_blocks_to_send_whole(const object_graph& graph);

/// By segment: the use through which a stand-in owns all of that segment, where exactly one does. The root
/// has none.
std::map<index, shared_use> find_shared_segments(const object_graph& graph);

/// For a merged graph of host objects. A copy has only its own owners, so this makes each control block count
/// the pointers of the graph alone; plus one use, if they cannot be what keeps its object alive.
void count_only_own_uses(object_graph& graph);

/// What the stand-in owns, if that is known.
std::optional<shared_object> find_shared_object(address stand_in);

/// Ends the objects of those stand-ins that have lost their last use. If that left out a destructor of the
/// program's own, returns its type.
[[nodiscard]] const type_table* end_orphans(std::span<const address> stand_ins, const walk_subject& subject,
                                            device_view& view, stream_state& stream);

/// Releases the shared and weak pointers in these objects, and in all that end with them. Returns as
/// `end_orphans`.
const type_table* end_objects(std::vector<shared_object> ended, const walk_subject& subject,
                              device_view& view, stream_state& stream);

} // namespace kernelc::detail
