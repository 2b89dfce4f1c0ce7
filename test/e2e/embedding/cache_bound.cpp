// The cache of compiled source drops what was used least recently.
// UNSUPPORTED: bundle
// RUN: echo 'char ballast[1 << 20] = {1}; [[kernel]] void k() {}' > ballast.cpp
// RUN: %kernelc -shared -fPIC ballast.cpp -o ballast.so
// RUN: %kernelc %s -o %t
// RUN: %cpu env KERNELC_CACHE=cache KERNELC_CACHE_SIZE=2600K %t
#include "check.hpp"

#include <kernelc/library.hpp>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

namespace fs = std::filesystem;

bool is_compiled(const char* source) {
  std::this_thread::sleep_for(std::chrono::milliseconds(20)); // File times advance in steps.
  const kernelc::library loaded = kernelc::library::compile(source, {.compiler = "./compiler"});
  return fs::remove("ran");
}

int main() {
  // Stands in for kernelc, whose fifth argument is the source, and whose last ones are `RULE -MT x -o OUTPUT`.
  std::ofstream("compiler")
      << "#!/bin/bash\n"
         "touch ran; cp ballast.so \"${@: -1}\"; echo \"library: $5\" > \"${@: -5:1}\"\n";
  fs::permissions("compiler", fs::perms::owner_all);

  CHECK(is_compiled("a") && is_compiled("b") && !is_compiled("a"));
  CHECK(is_compiled("c"));
  CHECK(!is_compiled("a") && !is_compiled("c") && is_compiled("b"));

  std::uintmax_t total = 0;
  for (const auto& file : fs::recursive_directory_iterator("cache"))
    total += file.is_regular_file() ? file.file_size() : 0;
  CHECK(total <= 2600 * 1024);
}
