// Writes the program of a chain: one instruction for each operation, and one more where its first operand is
// not in the accumulator.
#include "builtin.hpp"
#include "fusion.hpp"

#include <array>
#include <bit>
#include <cassert>

namespace kernelc::detail {
namespace {

using source_kind = operand_source::kind;

operand_source number_source(const plan_node& fill) {
  const auto& options = fill.signature.options<plans::fill_options>();
  operand_source source{.from = source_kind::number};
  builtin::with_type(options.type.dtype, [&]<class T> {
    source.word =
        std::bit_cast<builtin::bits_of<builtin::working<T>>>(builtin::widen(static_cast<T>(options.number)));
  });
  return source;
}

/// The operands in the order that suits the machine, which is with `in_accumulator` first. The same one
/// twice, for a function of one element.
std::pair<const plan_node*, const plan_node*> ordered_operands(const plan_node& node,
                                                               const plan_node* in_accumulator) {
  const plan_node* first = node.operands.front().get();
  const plan_node* second = node.operands.back().get();
  const bool commutes = node.definition->function == element_function::add ||
                        node.definition->function == element_function::multiply;
  return commutes && second == in_accumulator ? std::pair(second, first) : std::pair(first, second);
}

class translator {
public:
  translator(const std::vector<const plan_node*>& chain,
             const std::function<const void*(const plan_node&)>& address_of)
      : address_of_(address_of) {
    for (const plan_node* node : chain) {
      for (const auto& operand : node->operands)
        if (const auto computed = last_reader_.find(operand.get()); computed != last_reader_.end())
          computed->second = node;
      last_reader_.emplace(node, nullptr);
    }
    for (std::size_t index = 0; index < chain.size(); ++index) {
      compute(*chain[index]);
      if (index + 1 < chain.size() && !is_used_up_by(*chain[index], *chain[index + 1]))
        save(*chain[index]);
    }
  }

  [[nodiscard]] element_program upload() const {
    return {buffer<instruction>(instructions_), buffer<builtin::strided_axis>(axes_), slots_used_};
  }

private:
  /// Whether `next` takes the value from the accumulator, and nothing reads it later.
  [[nodiscard]] bool is_used_up_by(const plan_node& value, const plan_node& next) const {
    return last_reader_.at(&value) == &next && ordered_operands(next, &value).first == &value;
  }

  void compute(const plan_node& node) {
    const plans::dtype type = node.needs.result.dtype;
    instruction step{.function = *node.definition->function, .type = type};
    if (is_number(node)) {
      step.operand = number_source(node);
    } else {
      const auto [first, second] = ordered_operands(node, accumulator_);
      if (first != accumulator_)
        instructions_.push_back({.operand = source_of(*first, node), .type = builtin::working_dtype(type)});
      accumulator_ = first;
      if (node.operands.size() == 2)
        step.operand = source_of(*second, node);
    }
    instructions_.push_back(step);
    accumulator_ = &node;
    for (const plan_node*& held : slots_)
      if (held != nullptr && last_reader_.at(held) == &node)
        held = nullptr;
  }

  void save(const plan_node& node) {
    const std::uint8_t slot = slot_of(nullptr);
    slots_[slot] = &node;
    instructions_.back().saved_to = slot;
    slots_used_ = std::max(slots_used_, slot + 1U);
  }

  [[nodiscard]] std::uint8_t slot_of(const plan_node* node) const {
    const auto found = std::ranges::find(slots_, node);
    assert(found != slots_.end() && "`fuse` keeps a chain within the slots");
    return static_cast<std::uint8_t>(found - slots_.begin());
  }

  operand_source source_of(const plan_node& operand, const plan_node& reader) {
    if (&operand == accumulator_)
      return {.from = source_kind::accumulator};
    if (last_reader_.contains(&operand))
      return {.from = source_kind::slot, .slot = slot_of(&operand)};
    return is_number(operand) ? number_source(operand) : array_source(operand, reader.needs.result);
  }

  operand_source array_source(const plan_node& array, const plans::tensor_type& read_as) {
    const builtin::index_map map = builtin::broadcast_map(array.needs.result.shape, read_as.shape);
    std::span<const builtin::strided_axis> axes = map.axes();
    while (!axes.empty() && axes.back().stride == 0)
      axes = axes.first(axes.size() - 1);

    operand_source source{.from = source_kind::scattered,
                          .stored_as = array.needs.result.dtype,
                          .rank = static_cast<std::uint8_t>(axes.size()),
                          .first_axis = static_cast<std::uint32_t>(axes_.size()),
                          .word = reinterpret_cast<std::uintptr_t>(address_of_(array))};
    if (array.needs.result.size() == read_as.size() && source.word % 16 == 0)
      source.from = source_kind::dense;
    else if (axes.empty() || axes[0].extent % operand_source::run_length == 0)
      source.from = source_kind::runs;
    axes_.insert(axes_.end(), axes.begin(), axes.end());
    return source;
  }

  const std::function<const void*(const plan_node&)>& address_of_;
  std::unordered_map<const plan_node*, const plan_node*> last_reader_; ///< Of each operation of the chain.
  const plan_node* accumulator_ = nullptr;
  std::array<const plan_node*, max_slots> slots_{};
  unsigned slots_used_ = 0;
  std::vector<instruction> instructions_;
  std::vector<builtin::strided_axis> axes_;
};

} // namespace

element_program translate_chain(const std::vector<const plan_node*>& chain,
                                const std::function<const void*(const plan_node&)>& address_of) {
  return translator(chain, address_of).upload();
}

} // namespace kernelc::detail
