// The objects that a resident's shared pointers had on the host.
//
// Their control blocks came up as stand-ins, which have counts but know no object, so the host keeps a list
// of what each owns. When a kernel has dropped the last owner, the host ends the object as the launch ends:
// it releases the shared and weak pointers in it, which may end further objects.
#pragma once

#include "marshal/find/owner_walker.hpp"
#include "marshal/object_graph.hpp"

#include <map>
#include <optional>
#include <span>

namespace kernelc::detail {

/// By segment: the use through which a stand-in owns all of that segment, where exactly one does. The root
/// has none.
std::map<index, shared_use> find_shared_segments(const object_graph& graph);

/// For a merged graph of host objects. A copy has only its own owners, so this makes each stand-in count the
/// pointers of the graph alone; plus one use, if they cannot be what keeps its object alive.
void count_only_own_uses(object_graph& graph);

/// What the stand-in owns, if that is known.
std::optional<shared_object> find_shared_object(address stand_in);

/// Ends the objects of those stand-ins that have lost their last use.
void end_orphans(std::span<const address> stand_ins, const walk_subject& subject, device_view& view,
                 stream_state& stream);

} // namespace kernelc::detail
