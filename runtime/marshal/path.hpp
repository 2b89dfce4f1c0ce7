// Names a place in the arguments as the user would: `scene.meshes[3].material`.
#pragma once

#include "marshal/device_view.hpp"
#include "marshal/object_graph.hpp"

#include <functional>
#include <string>

namespace kernelc::detail {

/// Paths cost nothing until one is needed: they are worked out from the pieces' parents and the tables.
class path_finder {
public:
  /// Gives the path of a piece that has no parent.
  using root_namer = std::function<std::string(index)>;

  /// `subject` starts each message. `view` is null for a graph of host memory.
  path_finder(const object_graph& graph, device_view* view, const std::string& subject,
              const root_namer* name_root = nullptr)
      : graph_(graph), view_(view), subject_(subject), name_root_(name_root) {}

  /// The path of the pointer or container at `location` in the piece `holder`.
  std::string path(index holder, address location) const;

  /// Throws a `marshal_error` that says "SUBJECT: PATH PROBLEM".
  [[noreturn]] void fail(index holder, address location, const std::string& problem) const;

private:
  const type_table* append_members(std::string& text, const type_table* type, address object,
                                   address location) const;
  std::size_t position_of(index child, const type_table& container) const;
  std::size_t nodes_before(address node, address wanted, bool& found) const;
  const std::byte* read(address start, std::size_t size) const;

  const object_graph& graph_;
  device_view* view_;
  const std::string& subject_;
  const root_namer* name_root_;
};

/// The alternative that the choice at `object` holds, or null.
const member* held_alternative(const type_table& choice, const std::byte* object);

} // namespace kernelc::detail
