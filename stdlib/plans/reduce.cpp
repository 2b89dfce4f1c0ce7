// Reductions over any set of axes. In each pass a thread folds up to `fan_in` elements, until one is left for
// each result. That needs no barrier or atomic, groups the same way on every run and device, and keeps the
// rounding error of a sum logarithmic. Between passes, 16-bit elements are floats.
#include "builtin.hpp"

namespace kernelc::detail::builtin {
namespace {

enum class reduction : std::uint8_t { sum, mean, product, min, max };

constexpr std::size_t fan_in = 32;

struct pass {
  index_map start;  ///< Of each result's elements.
  index_map within; ///< Of each element, from that start.
  std::size_t results;
  std::size_t count;   ///< Elements for each result.
  bool lanes_are_fast; ///< Neighbouring threads share a result, since its elements are neighbours in memory.

  /// Threads for each result. Each writes one element for the next pass.
  [[nodiscard]] std::size_t lanes() const { return count <= fan_in ? 1 : divide_up(count, fan_in); }

  [[nodiscard]] pass next() const {
    return {index_map({results}, {lanes_are_fast ? lanes() : 1}),
            index_map({lanes()}, {lanes_are_fast ? 1 : results}), results, lanes(), lanes_are_fast};
  }
};

template <class T>
T combine(reduction kind, T a, T b) {
  using ring = wrapping<T>;
  switch (kind) {
  case reduction::min:
    return smaller(a, b);
  case reduction::max:
    return larger(a, b);
  case reduction::product:
    return static_cast<T>(static_cast<ring>(a) * static_cast<ring>(b));
  default:
    return static_cast<T>(static_cast<ring>(a) + static_cast<ring>(b));
  }
}

template <class From, class T = working<From>>
[[kernel]] void reduce_pass(reduction kind, pass layout, T divisor, std::span<const From> x,
                            dtype folded_type, std::span<std::byte> folded) {
  const std::size_t i = global_id();
  const std::size_t lanes = layout.lanes();
  if (i >= layout.results * lanes)
    return;
  const std::size_t lane = layout.lanes_are_fast ? i % lanes : i / layout.results;
  const std::size_t result = layout.lanes_are_fast ? i / lanes : i % layout.results;
  T total = kind == reduction::product ? 1 : 0;
  if (layout.count != 0) {
    const std::size_t start = layout.start(result);
    total = widen(x[start + layout.within(lane)]);
    for (std::size_t k = lane + lanes; k < layout.count; k += lanes)
      total = combine(kind, total, widen(x[start + layout.within(k)]));
  }
  if constexpr (!std::is_integral_v<T>)
    total /= divisor;
  with_stored_type<T>(folded_type, [&]<class Stored> {
    reinterpret_cast<Stored*>(folded.data())[i] = static_cast<Stored>(total);
  });
}

std::vector<bool> reduced_axes(const signature& applied) {
  const std::vector<int>& axes = applied.options<plans::reduce_options>().axes;
  std::vector<bool> reduced(applied.operands[0].shape.size(), axes.empty());
  for (const int axis : axes) {
    const std::size_t resolved = resolve_axis(axis, reduced.size());
    require(!reduced[resolved], "an axis is given twice");
    reduced[resolved] = true;
  }
  return reduced;
}

pass first_pass(const signature& applied) {
  const shape& extents = applied.operands[0].shape;
  const shape strides = dense_strides(extents);
  const std::vector<bool> reduced = reduced_axes(applied);
  // Index 0 collects the axes that stay, and index 1 the others.
  shape part_extents[2];
  shape part_strides[2];
  std::size_t sizes[2] = {1, 1};
  bool lanes_are_fast = true;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const int part = reduced[axis] ? 1 : 0;
    part_extents[part].push_back(extents[axis]);
    part_strides[part].push_back(strides[axis]);
    sizes[part] *= extents[axis];
    if (extents[axis] > 1)
      lanes_are_fast = reduced[axis];
  }
  return {index_map(part_extents[0], part_strides[0]), index_map(part_extents[1], part_strides[1]), sizes[0],
          sizes[1], lanes_are_fast};
}

requirements check(reduction kind, const signature& applied) {
  applied.expect_operands(1);
  const tensor_type& x = applied.operands[0];
  if (kind == reduction::mean)
    require_real(x.dtype);
  const std::vector<bool> reduced = reduced_axes(applied);
  requirements needs{.result = {x.dtype, {}}};
  for (std::size_t axis = 0; axis < x.shape.size(); ++axis) {
    if (!reduced[axis])
      needs.result.shape.push_back(x.shape[axis]);
    else if (applied.options<plans::reduce_options>().keep_axes)
      needs.result.shape.push_back(1);
  }
  pass layout = first_pass(applied);
  require(layout.count != 0 || kind == reduction::sum || kind == reduction::product,
          "it is not defined over no elements");
  for (; layout.lanes() > 1; layout = layout.next())
    needs.scratch_bytes += tensor_type{working_dtype(x.dtype), needs.result.shape}.bytes() * layout.lanes();
  return needs;
}

template <class From>
void enqueue_passes(reduction kind, const invocation& call, const pass& layout, std::size_t count,
                    std::span<const From> x, std::span<std::byte> scratch) {
  using T = working<From>;
  if (layout.lanes() == 1) {
    const T divisor = kind == reduction::mean ? static_cast<T>(count) : T{1};
    launch_async(call.stream, reduce_pass<From>, cover(layout.results), kind, layout, divisor, x,
                 call.result_type.dtype, result_as<std::byte>(call));
    return;
  }
  const std::span<T> folded(reinterpret_cast<T*>(scratch.data()), layout.results * layout.lanes());
  launch_async(call.stream, reduce_pass<From>, cover(folded.size()), kind, layout, T{1}, x,
               plans::dtype_of<T>, std::as_writable_bytes(folded));
  enqueue_passes<T>(kind, call, layout.next(), count, folded, scratch.subspan(folded.size_bytes()));
}

void enqueue(reduction kind, const invocation& call) {
  const pass first = first_pass(call.signature);
  with_type(call.result_type.dtype, [&]<class T> {
    enqueue_passes(kind, call, first, first.count, call.operand<T>(0), call.scratch);
  });
}

plans::operation make_reduction(reduction kind) {
  return {[kind](const signature& applied) { return check(kind, applied); },
          [kind](const invocation& call) { enqueue(kind, call); }};
}

} // namespace

void add_reductions(table& operations) {
  operations.emplace_back("sum", make_reduction(reduction::sum));
  operations.emplace_back("mean", make_reduction(reduction::mean));
  operations.emplace_back("product", make_reduction(reduction::product));
  operations.emplace_back("min", make_reduction(reduction::min));
  operations.emplace_back("max", make_reduction(reduction::max));
}

} // namespace kernelc::detail::builtin
