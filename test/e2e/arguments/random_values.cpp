// Random nested values take the same random mutations on the host and on the device, and must end equal.
// An argument sets the number of seeds.
// RUN: %kernelc %s %asan -o %t.asan
// RUN: %cpu %t.asan
// RUN: %if gpu || bundle %{ %kernelc %s -o %t %}
// RUN: %if gpu || bundle %{ %gpu %t %}
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <array>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <valarray>
#include <variant>
#include <vector>

namespace gpu = kernelc;

namespace {

struct dice {
  std::uint64_t state;

  unsigned below(std::size_t limit) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return static_cast<unsigned>((state >> 33) % limit);
  }
};

struct value {
  std::string text;
  std::u32string wide;
  std::vector<int> numbers;
  std::vector<bool> bits;
  std::deque<long> queue;
  std::list<std::string> names;
  std::forward_list<short> chain;
  std::map<std::string, std::vector<int>> index;
  std::multiset<int> bag;
  std::unordered_map<int, std::string> table;
  std::optional<std::string> maybe;
  std::variant<int, std::string, std::vector<int>> either;
  std::tuple<char, std::array<std::string, 2>> both;
  std::valarray<int> series;
  std::shared_ptr<std::string> shared;
  std::weak_ptr<std::string> weak;
  std::vector<std::unique_ptr<value>> children;

  bool operator==(const value& other) const {
    auto plain = [](const value& v) {
      return std::tie(v.text, v.wide, v.numbers, v.bits, v.queue, v.names, v.chain, v.index, v.bag, v.table,
                      v.maybe, v.either, v.both);
    };
    auto same = [](const auto& a, const auto& b) { return a && b ? *a == *b : !a && !b; };
    return plain(*this) == plain(other) && std::ranges::equal(series, other.series) &&
           same(shared, other.shared) && shared.use_count() == other.shared.use_count() &&
           same(weak.lock(), other.weak.lock()) && std::ranges::equal(children, other.children, same);
  }
};

/// Short strings lie within their object and long ones do not.
[[gnu::noinline]] std::string some_text(dice& roll) {
  return std::string(roll.below(32), static_cast<char>('a' + roll.below(4)));
}

value& some_node(value& root, dice& roll) {
  value* node = &root;
  while (!node->children.empty() && roll.below(3) != 0)
    node = node->children[roll.below(node->children.size())].get();
  return *node;
}

// NOLINTNEXTLINE(readability-function-cognitive-complexity)
void mutate(value& root, dice& roll) {
  value& other = some_node(root, roll);
  value& v = some_node(root, roll);
  const int number = static_cast<int>(roll.below(40));
  const bool adds = roll.below(3) != 0;
  std::string text = some_text(roll);
  switch (roll.below(20)) {
  case 0:
    return adds ? void(v.text += text) : v.text.swap(other.text);
  case 1:
    return v.wide.resize(number, U'\x1f600');
  case 2:
    return adds ? v.numbers.push_back(number) : v.numbers.swap(other.numbers);
  case 3:
    return v.bits.resize(number * 5, adds);
  case 4:
    for (int i = 0; i < 3 * number; ++i)
      adds ? (number % 2 != 0 ? v.queue.push_back(i) : v.queue.push_front(i))
           : (v.queue.empty() ? void() : v.queue.pop_front());
    return;
  case 5:
    return adds ? v.names.push_back(text)
                : (&v == &other ? v.names.reverse() : v.names.splice(v.names.end(), other.names));
  case 6:
    return adds ? v.chain.push_front(static_cast<short>(number)) : v.chain.clear();
  case 7:
    return adds ? v.index[text].push_back(number) : v.index.swap(other.index);
  case 8:
    return adds || v.bag.empty() ? void(v.bag.insert(number)) : void(v.bag.erase(v.bag.begin()));
  case 9:
    for (int key = number; key < 2 * number; key += 3)
      adds ? void(v.table[key] = text) : void(v.table.erase(key));
    return;
  case 10:
    return adds ? void(v.maybe = text) : v.maybe.reset();
  case 11:
    if (number % 3 == 0)
      return void(v.either = number);
    return adds ? void(v.either = text) : void(v.either = std::move(other.numbers));
  case 12:
    return std::get<1>(v.both)[number % 2].swap(text);
  case 13:
    return v.series.resize(number, number);
  case 14:
    return adds ? void(v.shared = std::make_shared<std::string>(text)) : v.shared.reset();
  case 15:
    return adds ? void(v.shared = other.shared) : void(v.shared && (*v.shared += 'x').empty());
  case 16:
    return adds ? void(v.weak = other.shared) : void(v.shared = other.weak.lock());
  case 17:
    if (!v.index.empty())
      v.index.erase(v.index.begin());
    return v.numbers.clear();
  default:
    if (adds || v.children.empty())
      return v.children.push_back(std::make_unique<value>());
    // A leaf only, so that no destructor recurses deeply.
    if (v.children.back()->children.empty())
      v.children.pop_back();
  }
}

void mutate_often(value& root, dice& roll, unsigned steps) {
  for (unsigned i = 0; i < steps; ++i)
    mutate(root, roll);
}

[[kernel]] void mutate_each(std::vector<value>& values, std::uint64_t seed, unsigned steps) {
  dice roll{seed + gpu::global_id()};
  mutate_often(values[gpu::global_id()], roll, steps);
}

std::vector<value> make_values(std::uint64_t seed, std::size_t count) {
  std::vector<value> values(count);
  dice roll{seed};
  for (value& one : values)
    mutate_often(one, roll, roll.below(200));
  return values;
}

} // namespace

int main(int argc, char** argv) {
  const std::uint64_t seeds = argc > 1 ? std::stoul(argv[1]) : 40;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    constexpr unsigned count = 4;
    const gpu::config shape{.grid = 1, .block = count};
    std::vector<value> expected = make_values(seed, count);
    std::vector<value> got = make_values(seed, count);
    gpu::resident kept(got);
    CHECK(kept.get() == expected);

    // Later rounds start from storage that earlier ones allocated.
    for (const unsigned steps : {1U, 0U, 60U, 5U}) {
      const std::uint64_t round_seed = seed * 1000 + steps;
      for (unsigned i = 0; i < count; ++i) {
        dice roll{round_seed + i};
        mutate_often(expected[i], roll, steps);
      }
      gpu::launch(mutate_each, shape, got, round_seed, steps);
      gpu::launch(mutate_each, shape, kept, round_seed, steps);
      if (got != expected || kept.get() != expected)
        std::fprintf(stderr, "seed %lu, %u steps\n", seed, steps);
      CHECK(got == expected);
      CHECK(kept.get() == expected);
    }
  }
}
