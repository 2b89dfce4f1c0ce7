#include <any>
#include <functional>
#include <memory>
#include <string>
#include <vector>

std::function<int(int)> make_lookup(std::vector<int> table) {
  return [table = std::move(table), calls = 0](int index) mutable { return table[index] + 100 * ++calls; };
}

std::any make_label() { return std::string(40, 'x'); }

// Callbacks for the host alone. Destroying a `session`, or completing a `box<hidden>`, would be an error here.
struct hidden;
struct session {
  std::unique_ptr<hidden> state;
};
template <class T>
struct box {
  T value;
};

std::function<bool()> make_callback(const std::shared_ptr<session>& open, box<hidden>* spare) {
  if (spare != nullptr)
    return [spare] { return spare != nullptr; };
  return [open] { return open != nullptr; };
}
