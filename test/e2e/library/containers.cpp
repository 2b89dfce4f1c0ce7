// Containers that a thread makes and changes, which reach the support library's tree, list and hashing.
// RUN: %kernelc %s -o %t
// RUN: %run %t

#include "same_on_device.hpp"

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>

struct scrambler {
  std::size_t state;
  unsigned operator()(unsigned bound) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return static_cast<unsigned>(state >> 33) % bound;
  }
};

/// The black height, or -1 if a rule of red-black trees is broken. Order alone would not show that.
int black_height(const std::_Rb_tree_node_base* node, bool parent_is_red) {
  if (node == nullptr)
    return 0;
  const bool is_red = node->_M_color == std::_S_red;
  const int left = black_height(node->_M_left, is_red);
  if (left < 0 || left != black_height(node->_M_right, is_red) || (is_red && parent_is_red))
    return -1;
  return left + (is_red ? 0 : 1);
}

std::vector<int> trees(std::size_t seed) {
  scrambler next{seed};
  std::multiset<int> set;
  std::vector<int> seen;
  for (int step = 0; step < 400; ++step) {
    const auto key = static_cast<int>(next(60));
    if (next(400) > static_cast<unsigned>(step))
      set.insert(key);
    else if (const auto found = set.lower_bound(key); found != set.end())
      set.erase(found);
    seen.push_back(black_height(set.end()._M_node->_M_parent, true) < 0 ? -1
                   : set.empty()                                        ? 0
                                                                        : *set.begin() * 100 + *set.rbegin());
    if (step % 50 == 0)
      seen.insert(seen.end(), set.rbegin(), set.rend());
  }
  seen.insert(seen.end(), set.begin(), set.end());
  return seen;
}

/// The order of iteration shows both the hash and the bucket counts.
std::vector<std::string> hash_tables(std::size_t seed) {
  scrambler next{seed};
  std::unordered_map<std::string, int> counts;
  counts.max_load_factor(0.5F + static_cast<float>(seed % 3));
  if (seed % 2 == 0)
    counts.reserve(seed);
  for (int step = 0; step < 200; ++step)
    ++counts[std::string(next(20), static_cast<char>(200 + next(9))) + "x"];
  std::vector<std::string> keys = {std::string(counts.bucket_count(), '.')};
  for (const auto& [key, count] : counts)
    keys.push_back(key + static_cast<char>('0' + count));
  return keys;
}

std::list<int> sequences(std::size_t seed) {
  scrambler next{seed};
  std::deque<int> queue;
  for (int step = 0; step < 300; ++step)
    next(2) == 0 ? queue.push_back(step) : queue.push_front(step);
  std::list<int> a(queue.begin(), queue.begin() + seed % 40), b(queue.end() - seed % 7, queue.end());
  a.sort();
  a.swap(b);
  b.reverse();
  a.splice(a.begin(), b);
  a.remove_if([](int x) { return x % 5 == 0; });
  return a;
}

long owners(std::size_t i) {
  auto shared = std::make_shared<std::wstring>(i % 30, L'x');
  const std::weak_ptr<std::wstring> weak = shared;
  const auto length = static_cast<long>((*weak.lock() + L"yz").find(L'z'));
  shared.reset();
  return 2 * length + weak.expired();
}

int main() {
  check_same("trees", 64, [](std::size_t i) { return trees(i); });
  check_same("hash tables", 64, [](std::size_t i) { return hash_tables(i); });
  check_same("sequences", 64, [](std::size_t i) { return sequences(i); });
  check_same("owners", 64, [](std::size_t i) { return owners(i); });
  check_same("a whole map", 8, [](std::size_t i) {
    return std::map<std::string, std::vector<int>>{{"short", {1, 2}},
                                                   {std::string(40 + i, 'k'), std::vector<int>(i, 3)}};
  });
}
