// Source is compiled once among all processes, and again when what it includes changes.
// UNSUPPORTED: bundle
// RUN: %kernelc %s -o %t
// RUN: %run %t %build/bin/kernelc
#include "check.hpp"

#include <kernelc/kernelc.h>
#include <kernelc/kernelc.hpp>
#include <kernelc/library.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace gpu = kernelc;
namespace fs = std::filesystem;

const std::string odd = "a b;$(touch made) #'";
const char* const source = R"(#include "number.h"
[[kernel]] void store(int& x) { x = NUMBER + sizeof(TEXT); })";

int run(const gpu::library& kernels) {
  int x = 0;
  gpu::launch(kernels.kernel<void(int&)>("store"), {}, x);
  return x - static_cast<int>(odd.size() + 1);
}

int main(int argc, char** argv) {
  CHECK_EQ(argc, 2);
  const fs::path home = fs::absolute(std::to_string(getpid()));
  fs::create_directories(home / odd);
  fs::current_path(home);
  // Leaves a byte for each run of the compiler.
  std::ofstream("counting") << "#!/bin/sh\necho >>runs\nexec \"$REAL\" \"$@\"\n";
  fs::permissions("counting", fs::perms::owner_all);
  setenv("REAL", argv[1], 1);
  setenv("KERNELC", "./counting", 1);
  setenv("KERNELC_CACHE", (odd + "/cache").c_str(), 1);
  const gpu::compile_options options{.flags = {"-I" + odd, "-DTEXT=\"" + odd + "\""}};
  std::ofstream(odd + "/number.h") << "#define NUMBER 1\n";

  for (int child = 0; child < 4; ++child)
    if (fork() == 0)
      return run(gpu::library::compile(source, options)) == 1 ? 0 : 1;
  for (int status = 0; wait(&status) > 0;)
    CHECK_EQ(status, 0);
  const gpu::library first = gpu::library::compile(source, options);
  CHECK_EQ(fs::file_size("runs"), 1);
  CHECK(!fs::exists("made"));

  std::ofstream(odd + "/number.h") << "#define NUMBER 2\n";
  CHECK_EQ(run(gpu::library::compile(source, options)), 2);
  CHECK_EQ(run(first), 1);

  for (const auto& file : fs::recursive_directory_iterator(odd))
    if (file.path().extension() == ".so")
      fs::resize_file(file, 100);
  CHECK_EQ(run(gpu::library::compile(source, options)), 2);
  CHECK_EQ(fs::file_size("runs"), 3);

  kernelc_module* from_c = nullptr;
  const char* const flags[] = {options.flags[0].c_str(), options.flags[1].c_str(), nullptr};
  CHECK_EQ(kernelc_load_source(source, flags, &from_c), KERNELC_OK);
  CHECK_EQ(kernelc_unload(from_c), KERNELC_OK);
  CHECK_EQ(fs::file_size("runs"), 3);
  setenv("KERNELC_MATH_LIBRARY", "builtin", 1);
  gpu::library::compile(source, options);
  CHECK_EQ(fs::file_size("runs"), 4);
  CHECK_EQ(kernelc_load_source("?", nullptr, &from_c), KERNELC_COMPILE_ERROR);

  CHECK_THROWS(gpu::compile_error, "source.cpp:2:9: error: use of undeclared identifier 'oops'",
               gpu::library::compile("\nint x = oops;"));
  CHECK_THROWS(gpu::compile_error, "cannot find the compiler 'absent'",
               gpu::library::compile(source, {.compiler = "absent"}));
  CHECK_THROWS(gpu::compile_error, "cannot use the cache",
               gpu::library::compile(source, {.cache_folder = "runs/cache"}));
  fs::permissions(odd, fs::perms::all);
  CHECK_THROWS(gpu::compile_error, "other users can write",
               gpu::library::compile(source, {.cache_folder = odd}));
}
