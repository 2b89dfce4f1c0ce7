// Compiles source by running an installed kernelc, so that the runtime links no LLVM.
#include "embed/cache_entry.hpp"
#include "embed/process.hpp"

#include <kernelc/library.hpp>

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <utility>

namespace kernelc {
namespace {

namespace fs = std::filesystem;

std::string setting(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

std::string installed_with_runtime() {
  Dl_info runtime{};
  if (dladdr(reinterpret_cast<void*>(&setting), &runtime) == 0 || runtime.dli_fname == nullptr)
    return {};
  const fs::path file = runtime.dli_fname;
  if (!file.filename().string().starts_with("libkernelc.so"))
    return {};
  return detail::find_program(file.parent_path() / "../bin/kernelc");
}

fs::path find_compiler(const compile_options& options) {
  const std::string named = options.compiler.empty() ? setting("KERNELC") : options.compiler;
  std::string found = named.empty() ? installed_with_runtime() : detail::find_program(named);
  if (named.empty() && found.empty())
    found = detail::find_program("kernelc");
  if (found.empty())
    throw compile_error("cannot find the compiler '" + (named.empty() ? "kernelc" : named) +
                        "': put kernelc on PATH, or set KERNELC to its path");
  return found;
}

/// The key in the cache. It has all that the compiler takes from its surroundings, but for the files it
/// reads.
std::string describe_request(const fs::path& compiler, std::string_view source,
                             const compile_options& options) {
  // Flags may hold relative paths.
  std::string request = compiler.string() + '\0' + (options.flags.empty() ? "" : fs::current_path().string());
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH",
                               "CONDA_PREFIX", "KERNELC_HOST_COMPILER", "KERNELC_MATH_LIBRARY"})
    request += '\0' + setting(variable);
  for (const char* program : {"g++", "nvcc"})
    request += '\0' + detail::find_program(program);
  request += '\0' + std::to_string(options.flags.size());
  for (const std::string& flag : options.flags) {
    if (flag.find('\0') != std::string::npos)
      throw compile_error("a compiler flag holds a null character");
    request += '\0' + flag;
  }
  return (request + '\0').append(source);
}

/// The prerequisites of the one rule in a makefile that Clang wrote.
std::vector<std::string> parse_rule(std::string_view rule) {
  std::vector<std::string> paths;
  std::string path;
  for (std::size_t at = rule.find(':'); at != std::string_view::npos && ++at < rule.size();) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$")
      path += rule[++at];
    else if (pair != "\\\n" && rule[at] != ' ' && rule[at] != '\n')
      path += rule[at];
    else if (!path.empty())
      paths.push_back(std::exchange(path, {}));
  }
  return paths;
}

std::vector<std::string> find_dependencies(const fs::path& compiler, const fs::path& rule,
                                           const compile_options& options) {
  std::vector<std::string> paths = parse_rule(detail::read_if_present(rule));
  paths.push_back(compiler);
  paths.push_back(compiler.parent_path() / "../lib/kernelc/support.bc");
  paths.push_back(compiler.parent_path() / "../lib/kernelc/math.bc");
  for (const std::string& flag : options.flags) {
    const std::string path = flag.starts_with('@') ? flag.substr(1) : flag;
    if (std::error_code ignored; fs::is_regular_file(path, ignored))
      paths.push_back(path);
  }
  return paths;
}

fs::path build(detail::cache_entry& entry, const fs::path& compiler, std::string_view source,
               const compile_options& options) {
  fs::path output = entry.reset();
  const fs::path input = entry.folder() / "source.cpp";
  const fs::path rule = entry.folder() / "source.d";
  const fs::path log = entry.folder() / "log";
  detail::write_file(input, source);
  const fs::file_time_type started = last_write_time(input);

  // Bound symbolically, so that a function of the same name in the program does not stand in for a kernel.
  std::vector<std::string> command = {compiler, "-shared", "-fPIC", "-O2", "-Wl,-Bsymbolic-functions", input};
  command.insert(command.end(), options.flags.begin(), options.flags.end());
  command.insert(command.end(), {"-MD", "-MF", rule, "-MT", "library", "-o", output});
  std::string failure = detail::run_program(std::move(command), log);
  if (failure.empty() && !exists(output))
    failure = "wrote no library";
  if (!failure.empty())
    throw compile_error(compiler.string() + " " + failure + "\n" + detail::read_if_present(log));

  // With several sources the rule is only the last one's, and what the others read is not known.
  if (const std::vector<std::string> read = find_dependencies(compiler, rule, options); read.front() == input)
    entry.commit(output, read, started);
  return output;
}

} // namespace

library library::compile(std::string_view source, const compile_options& options) {
  try {
    const fs::path compiler = find_compiler(options);
    detail::cache_entry entry(options.cache_folder, describe_request(compiler, source, options));
    const fs::path cached = entry.find();
    // Opened while the entry is locked, since another process may replace the file afterwards.
    return open(cached.empty() ? build(entry, compiler, source, options) : cached);
  } catch (const fs::filesystem_error& cause) {
    if (cause.code() == std::errc::operation_not_permitted)
      throw compile_error("other users can write to the cache folder '" + cause.path1().string() +
                          "': set KERNELC_CACHE to a folder of your own");
    throw compile_error(std::string("cannot use the cache of compiled kernels: ") + cause.what());
  }
}

} // namespace kernelc
