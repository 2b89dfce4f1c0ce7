// The demanding kernels in a file whose host code uses much of the standard library, for its compile time.
// Both kernelc and nvcc compile it.
#include "demanding.cpp" // NOLINT(bugprone-suspicious-include)

#include <fstream>
#include <iomanip>
#include <map>
#include <numeric>
#include <random>
#include <regex>
#include <sstream>

/// Reads the lines that a benchmark prints, and gives each name's median and its spread under resampling.
std::string summarize(const std::string& path) {
  const std::regex figure(R"((\w+)\t(\S+))");
  std::map<std::string, std::vector<double>> figures;
  std::ifstream in(path);
  std::smatch parts;
  for (std::string line; std::getline(in, line);)
    if (std::regex_match(line, parts, figure))
      figures[parts[1]].push_back(std::stod(parts[2]));

  std::mt19937 random(1);
  std::ostringstream out;
  for (auto& [name, values] : figures) {
    std::uniform_int_distribution<std::size_t> any(0, values.size() - 1);
    std::vector<double> drawn(100);
    std::generate(drawn.begin(), drawn.end(), [&, &values = values] { return values[any(random)]; });
    std::sort(drawn.begin(), drawn.end());
    std::sort(values.begin(), values.end());
    out << std::setw(20) << name << ' ' << values[values.size() / 2] << ' ' << drawn[95] - drawn[5] << '\n';
  }
  return out.str();
}
