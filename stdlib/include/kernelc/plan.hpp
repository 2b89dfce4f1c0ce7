// Graphs of array operations, built once and replayed.
#pragma once

#include <kernelc/plans/builtins.hpp>
#include <kernelc/plans/operation.hpp>
#include <kernelc/plans/value.hpp>
#include <kernelc/stream.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace kernelc::plans {

/// An input and its data, which is a contiguous range in host or device memory. The range is not copied.
class binding {
public:
  template <class Range>
  binding(const value& input, const Range& range) : input_(input), elements_(detail::elements_of(range)) {}

private:
  friend class plan;
  value input_;
  detail::plan_elements elements_;
};

/// All that its outputs are computed from, with memory assigned and the launches captured as a graph. It
/// belongs to the device that was current when it was made, and serves one thread at a time.
class plan {
public:
  explicit plan(const std::vector<value>& outputs);
  plan(plan&&) noexcept;
  plan& operator=(plan&&) noexcept;
  ~plan();

  /// Copies a contiguous range, in host or device memory, to an input. It stays until it is set again.
  template <class Range>
  void set(const value& input, const Range& range) {
    set_elements(input, detail::elements_of(range));
  }

  /// Runs on the current stream and waits.
  void run();
  /// The same, after a `set` of each of these inputs.
  void run(const std::vector<binding>& inputs) {
    for (const binding& given : inputs)
      set_elements(given.input_, given.elements_);
    run();
  }
  /// Errors surface when the stream is synchronised. `set`, `get` and later runs wait for this one.
  void run_async(const stream& on = current_stream());

  /// A host copy of an output, as of the last run.
  template <element T>
  [[nodiscard]] std::vector<T> get(const value& output) const {
    std::vector<T> result(output.type().size());
    copy_out(output, dtype_of<T>, result.data());
    return result;
  }

  /// The device memory of an input or an output, for kernels to use in place. An input then counts as set.
  template <element T>
  [[nodiscard]] std::span<T> data(const value& which) {
    return {static_cast<T*>(expose(which, dtype_of<T>)), which.type().size()};
  }

  /// The device memory that the plan allocated, which leaves out constants.
  [[nodiscard]] std::size_t bytes() const;

private:
  struct state;
  [[nodiscard]] state& self() const;
  void set_elements(const value& input, detail::plan_elements elements);
  void copy_out(const value& output, dtype type, void* destination) const;
  void* expose(const value& which, dtype type);

  std::unique_ptr<state> state_;
};

/// Computes a value once, from the given inputs.
template <element T>
std::vector<T> evaluate(const value& output, const std::vector<binding>& inputs = {}) {
  plan once({output});
  once.run(inputs);
  return once.get<T>(output);
}

/// Computes several values of one element type in a single run, so what they share is computed once.
template <element T>
std::vector<std::vector<T>> evaluate(const std::vector<value>& outputs,
                                     const std::vector<binding>& inputs = {}) {
  plan once(outputs);
  once.run(inputs);
  std::vector<std::vector<T>> results;
  results.reserve(outputs.size());
  for (const value& output : outputs)
    results.push_back(once.get<T>(output));
  return results;
}

/// The same with an element type for each output: `auto [y, n] = evaluate<float, int>({...}, {...})`.
template <element... Ts>
  requires(sizeof...(Ts) > 1)
std::tuple<std::vector<Ts>...> evaluate(const std::vector<value>& outputs,
                                        const std::vector<binding>& inputs = {}) {
  if (outputs.size() != sizeof...(Ts))
    throw plan_error("evaluate was given " + std::to_string(sizeof...(Ts)) + " element types, but " +
                     std::to_string(outputs.size()) + " outputs");
  plan once(outputs);
  once.run(inputs);
  auto next = outputs.begin();
  return {once.get<Ts>(*next++)...}; // Braces evaluate from left to right.
}

} // namespace kernelc::plans
