// One kernel of much code, for the time that it takes to compile and to launch for the first time.
// -DSHAPE names the struct below that makes the code, and -DSIZE says how much of it there is.
#include "measure.hpp"

#include <kernelc/kernelc.hpp>

#include <array>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <utility>

#ifdef WITH_JSON
#include <nlohmann/json.hpp>
#endif

namespace {

/// Calls `each` with the numbers below `Count`, as constants.
template <int Count, class F>
void for_each_constant(F each) {
  [&]<int... Numbers>(std::integer_sequence<int, Numbers...>) {
    (each(std::integral_constant<int, Numbers>()), ...);
  }(std::make_integer_sequence<int, Count>());
}

struct base {
  virtual ~base() = default;
  virtual unsigned apply(unsigned value) const = 0;
};

template <int Number>
struct node : base {
  explicit node(std::unique_ptr<base> below) : child(std::move(below)) {}
  unsigned apply(unsigned value) const override {
    return child ? child->apply(value) * (2 * Number + 3) : value + Number;
  }
  std::unique_ptr<base> child;
};

/// Classes that call each other virtually.
template <int Size>
struct classes {
  classes() {
    for_each_constant<Size>([&](auto number) {
      roots[number % 64] = std::make_unique<node<number>>(std::move(roots[number % 64]));
    });
  }
  unsigned operator()(unsigned seed) const { return roots[seed % std::min(Size, 64)]->apply(seed); }
  std::array<std::unique_ptr<base>, 64> roots;
};

/// A chain of functions, each of which calls the next from two places.
template <int Size>
struct depth {
  unsigned operator()(unsigned seed) const {
    if constexpr (Size == 0)
      return seed;
    else if (seed * 2654435761U >> 31 != 0)
      return depth<Size - 1>()(seed * 3 + Size) * 5 + seed;
    else
      return depth<Size - 1>()(seed ^ seed >> 3) ^ seed * Size;
  }
};

/// Loops of run-time length, one after another.
template <int Size>
struct loops {
  unsigned operator()(unsigned seed) const {
    for_each_constant<Size>([&](auto number) {
      for (std::size_t k = seed % 8; k < table.size(); ++k)
        seed = seed * (2 * number + 3) + table[k];
    });
    return seed;
  }
  std::vector<unsigned> table = std::vector<unsigned>(24, 7);
};

template <int Number>
unsigned global = Number;

template <int Size>
struct globals {
  globals() {
    for_each_constant<Size>([](auto number) { global<number> += 1; });
  }
  unsigned operator()(unsigned seed) const {
    for_each_constant<Size>([&](auto number) { seed = seed * 31 + global<number>; });
    return seed;
  }
};

template <int>
struct strings {
  unsigned operator()(unsigned seed) const {
    std::map<std::string, std::vector<std::string>> groups;
    for (unsigned k = 0; k < 8; ++k) {
      std::string word = "item " + std::to_string(seed * k % 97) + " of " + std::to_string(seed);
      word.replace(word.find("of"), 2, "among");
      groups[word.substr(0, 6)].push_back(word + ".");
    }
    std::string joined;
    for (auto& [prefix, words] : groups) {
      std::sort(words.begin(), words.end());
      words.erase(std::unique(words.begin(), words.end()), words.end());
      for (const std::string& word : words)
        joined += prefix + ": " + word + "\n";
    }
    return static_cast<unsigned>(std::hash<std::string>()(joined));
  }
};

template <int>
struct containers {
  unsigned operator()(unsigned seed) const {
    std::unordered_map<unsigned, std::set<unsigned>> neighbours;
    std::vector<std::pair<unsigned, unsigned>> edges;
    for (unsigned k = 0; k < 12; ++k)
      edges.emplace_back(seed * k % 7, (seed + k * k) % 5);
    std::sort(edges.begin(), edges.end());
    for (const auto& [from, to] : edges) {
      neighbours[from].insert(to);
      neighbours[to].insert(from);
    }
    std::vector<unsigned> degrees;
    for (const auto& [from, to] : edges) {
      neighbours.at(from).erase(to);
      degrees.push_back(static_cast<unsigned>(neighbours.at(to).size()));
    }
    std::nth_element(degrees.begin(), degrees.begin() + 6, degrees.end());
    return degrees[6] + static_cast<unsigned>(neighbours.size());
  }
};

#ifdef WITH_JSON
template <int>
struct json {
  unsigned operator()(unsigned seed) const {
    const nlohmann::json parsed = nlohmann::json::parse(text);
    return parsed.at("sizes").at(seed % 3).get<unsigned>();
  }
  std::string text = R"({"name": "cube", "sizes": [7, 2.5e2, 11]})";
};
#endif

} // namespace

#ifndef SHAPE
#define SHAPE classes
#endif
#ifndef SIZE
#define SIZE 60
#endif

int main() {
  const SHAPE<SIZE> work;
  std::vector<unsigned> results(64);
  const kernelc::buffer<int> started(1); // Starting the device is no part of a first launch.
  const auto launch = [&] {
    kernelc::parallel_for(results.size(),
                          [&](std::size_t i) { results[i] = work(static_cast<unsigned>(i)); });
  };
  bench::report("first", bench::seconds(launch));
  bench::report("second", bench::seconds(launch));
  for (unsigned i = 0; i < results.size(); ++i)
    bench::require(results[i] == work(i), "the host computes another value");
}
