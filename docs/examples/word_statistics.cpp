// Word statistics over an unordered_map<string, ...>. The map and the lines go to the device as they are.
//
//   kernelc -O2 word_statistics.cpp -o word_statistics && ./word_statistics [FILE]
#include <kernelc/kernelc.hpp>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <limits>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace gpu = kernelc;

struct usage {
  int count = 0;
  int first_line = std::numeric_limits<int>::max();

  bool operator==(const usage&) const = default;
};

using vocabulary = std::unordered_map<std::string, usage>;

/// Calls `use` on each run of letters, in lower case.
template <class Use>
void for_each_word(std::string_view line, Use use) {
  std::string word;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    const char lower = i < line.size() ? static_cast<char>(line[i] | ' ') : ' ';
    if (lower >= 'a' && lower <= 'z') {
      word += lower;
    } else if (!word.empty()) {
      use(word);
      word.clear();
    }
  }
}

std::vector<std::string> sample_text() {
  std::vector<std::string> lines;
  for (int bottles = 999; bottles > 0; --bottles) {
    const std::string noun = bottles == 1 ? " bottle" : " bottles";
    lines.push_back(std::to_string(bottles) + noun + " of lemonade on the wall.");
    lines.emplace_back(bottles % 7 == 0 ? "Uncharacteristically, one falls down." : "Take one down.");
  }
  return lines;
}

int main(int argc, char** argv) {
  std::vector<std::string> lines;
  if (argc > 1) {
    std::ifstream file(argv[1]);
    if (!file) {
      std::perror(argv[1]);
      return 1;
    }
    for (std::string line; std::getline(file, line);)
      lines.push_back(line);
  } else {
    lines = sample_text();
  }

  // Threads cannot insert into one map at the same time, on any device, so the keys are collected first. The
  // host counts too, to check the result.
  vocabulary words, expected;
  for (std::size_t i = 0; i < lines.size(); ++i)
    for_each_word(lines[i], [&](const std::string& word) {
      words.try_emplace(word);
      usage& seen = expected[word];
      seen = {seen.count + 1, std::min(seen.first_line, static_cast<int>(i + 1))};
    });

  const gpu::resident text(lines); // Sent once, for both loops.
  gpu::parallel_for(lines.size(), [&](std::size_t i) {
    for_each_word((*text)[i], [&](const std::string& word) {
      usage& seen = words.at(word);
      gpu::atomic_add(seen.count, 1);
      gpu::atomic_min(seen.first_line, static_cast<int>(i + 1));
    });
  });

  // Of words that are equally long this keeps the first, since the reduction keeps its operands in order.
  auto longer = [](const std::string& a, const std::string& b) { return b.size() > a.size() ? b : a; };
  const std::string longest = gpu::transform_reduce(lines.size(), std::string(), longer, [&](std::size_t i) {
    std::string best;
    for_each_word((*text)[i], [&](const std::string& word) { best = longer(best, word); });
    return best;
  });

  std::vector<std::pair<std::string, usage>> ranked(words.begin(), words.end());
  std::ranges::sort(ranked, [](const auto& a, const auto& b) {
    return a.second.count != b.second.count ? a.second.count > b.second.count : a.first < b.first;
  });
  std::printf("%zu lines, %zu different words, the longest being \"%s\"\n", lines.size(), words.size(),
              longest.c_str());
  for (std::size_t i = 0; i < std::min<std::size_t>(ranked.size(), 10); ++i)
    std::printf("%8d  %-20s first on line %d\n", ranked[i].second.count, ranked[i].first.c_str(),
                ranked[i].second.first_line);
  return words == expected ? 0 : 1;
}
