#include <any>
#include <functional>
#include <string>
#include <vector>

std::function<int(int)> make_lookup(std::vector<int> table) {
  return [table = std::move(table), calls = 0](int index) mutable { return table[index] + 100 * ++calls; };
}

std::any make_label() { return std::string(40, 'x'); }
