// Per-thread state, random numbers, the two standard files, and the ways in which C code fails.
// RUN: %kernelc %s %S/Inputs/per_thread.cpp -o %t
// RUN: %run %t 2> errors > output && FileCheck %s --check-prefix=ERR < errors && FileCheck %s --check-prefix=OUT < output
// RUN: %cpu %t numbers > first && %cpu %t numbers > second
// RUN: test "$(head -1 first)" = "$(head -1 second)" && test "$(tail -1 first)" != "$(tail -1 second)"
// RUN: %cpu env KERNELC_PRINTF=1K %t flood 2>&1 | FileCheck %s --check-prefix=FLOOD
#include "check.hpp"
#include "same_on_device.hpp"

#include <kernelc/kernelc.hpp>

#include <cpuid.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <fstream>
#include <iostream>
#include <random>
#include <string>
#include <vector>

namespace gpu = kernelc;

extern thread_local std::string label;
extern thread_local int plain;

int ended = 0;
int out_of_order = 0;

struct tally {
  explicit tally(int start) : count(start) {}
  ~tally() {
    gpu::atomic_add(ended, 1);
    if (earlier != nullptr && earlier->count < 0)
      gpu::atomic_add(out_of_order, 1);
    static_cast<volatile int&>(count) = -1;
  }
  int count;
  tally* earlier = nullptr;
};

thread_local int counter = 10;
thread_local tally first(counter);
thread_local std::ofstream host_log; // No kernel could make this.

[[gnu::noinline]] int count_call() {
  thread_local tally second(0);
  second.earlier = &first;
  return ++second.count;
}

void thread_locals() {
  counter = 99;
  std::vector<int> out(1000);
  for (int launch = 0; launch < 2; ++launch) {
    gpu::parallel_for(out.size(), [&](std::size_t i) {
      ++counter;
      if (i % 2 == 0)
        return void(out[i] = counter + plain++ + int(label.size()));
      out[i] = first.count * 100;
      count_call();
      out[i] += count_call();
    });
    for (std::size_t i = 0; i < out.size(); ++i)
      CHECK_EQ(out[i], i % 2 == 0 ? 45 : 1102);
  }
  CHECK(counter == 99 && ended == 2000 && out_of_order == 0);
}

using draws = std::vector<std::array<double, 4>>;

draws draw(std::size_t count) {
  draws out(count);
  gpu::parallel_for(count, [&](std::size_t i) {
    out[i] = {std::rand() / (RAND_MAX + 1.0), std::rand() / (RAND_MAX + 1.0), drand48(),
              std::random_device()() / 0x1p32};
  });
  return out;
}

void random_numbers() {
  draws all = draw(2000);
  for (const auto& more : draw(2000))
    all.push_back(more);
  std::vector<double> sorted;
  for (std::size_t column = 0; column < 4; ++column) {
    double sum = 0;
    for (const auto& row : all) {
      sum += row[column];
      sorted.push_back(row[column]);
    }
    CHECK_NEAR(sum / double(all.size()), 0.5, 0.03); // Six standard deviations.
  }
  std::ranges::sort(sorted);
  CHECK(sorted.front() >= 0 && sorted.back() < 1);
  CHECK(std::ranges::unique(sorted).size() < 5);

  const auto seeded = [] {
    unsigned state = 7;
    unsigned short words[] = {1, 2, 3};
    srand48(42);
    return std::array<double, 6>{drand48(),      double(lrand48()),      double(mrand48()),
                                 erand48(words), double(jrand48(words)), double(rand_r(&state))};
  };
  std::array<double, 6> on_device{};
  gpu::parallel_for(1, [&](std::size_t) { on_device = seeded(); });
  CHECK(on_device == seeded());
}

void errno_and_strings() {
  const std::vector<std::string> texts{"12", "99999999999999999999", "1e999", "Ab,cd"};
  const auto examine = [&](std::size_t i) {
    errno = 0;
    (void)(i == 2 ? std::strtod(texts[i].c_str(), nullptr)
                  : double(std::strtol(texts[i].c_str(), nullptr, 10)));
    const int number = errno;
    char copy[24];
    bzero(copy, sizeof copy);
    bcopy(texts[i].data(), copy, texts[i].size());
    return std::array<long, 5>{number, ffs(copy[0]), rindex(copy, copy[1]) - index(copy, copy[0]),
                               long(std::strlen(std::strtok(copy, ","))), *std::localeconv()->decimal_point};
  };
  std::vector<std::array<long, 5>> out(texts.size());
  gpu::parallel_for(texts.size(), [&](std::size_t i) { out[i] = examine(i); });
  for (std::size_t i = 0; i < texts.size(); ++i)
    CHECK(out[i] == examine(i));
  CHECK(out[0][0] == 0 && out[1][0] == ERANGE && out[2][0] == ERANGE);

  const auto extensions = [&](std::size_t i) {
    const char* const text = texts[i].c_str();
    const std::size_t size = texts[i].size();
    char copy[32]{};
    const auto place = [](const void* found, const char* start) {
      return found != nullptr ? static_cast<const char*>(found) - start : -1;
    };
    char* rest = copy;
    return std::array<long, 10>{place(memmem(text, size, "99", 2), text),
                                place(strchrnul(text, ','), text),
                                place(rawmemchr(text, 0), text),
                                place(memccpy(copy, text, 'e', size), copy),
                                place(stpncpy(copy, text, 4), copy),
                                place(mempcpy(copy, text, size + 1), copy),
                                long(std::strlen(strsep(&rest, ",e"))),
                                place(rest, copy),
                                isascii(text[0] + 100) != 0,
                                toascii(text[0] + 100)};
  };
  check_same("glibc's extensions", texts.size(), extensions);

  bool has_features = true;
  gpu::parallel_for(1, [&](std::size_t) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    has_features = __get_cpuid(1, &a, &b, &c, &d) != 0 || __builtin_cpu_supports("sse2");
  });
  CHECK(!has_features);
}

[[kernel]] void report(int number, FILE* chosen) {
  // ERR: warning 7: 1.50
  // ERR-NEXT: plain!
  // ERR-NEXT: chosen
  std::fprintf(stderr, "warning %d: %.2f\n", number, 1.5);
  std::fputs("plain", stderr);
  std::fwrite("!\nnot this", 1, 2, stderr);
  std::fflush(stderr);
  std::fputs("chosen\n", chosen);
  // OUT: result 7 done
  std::fprintf(stdout, "result %d", number);
  std::fputc(' ', stdout);
  std::fwrite("done\n", 1, 5, stdout);
}

[[kernel]] void give_up(int how) {
  if (how == 0) {
    std::fprintf(stderr, "giving %s\n", "up");
    std::exit(3);
  }
  if (how == 5) {
    errno = ERANGE;
    std::perror("strtol");
    std::fprintf(stderr, "%s\n", strcasestr(std::strerror(EINVAL), "ARG"));
    std::abort();
  }
  if (how == 1)
    std::_Exit(-1);
  if (how == 2)
    std::quick_exit(0);
  if (how == 3) {
    std::cerr << "how is " << how << std::endl;
    std::abort();
  }
}

void files_and_failures() {
  const gpu::config one{.grid = 1, .block = 1};
  gpu::launch(report, one, 7, stderr);
  // ERR-NEXT: giving up
  CHECK_THROWS(gpu::kernel_error, ": exit(3) was called", gpu::launch(give_up, one, 0));
  CHECK_THROWS(gpu::kernel_error, "_Exit(-1) was called", gpu::launch(give_up, one, 1));
  CHECK_THROWS(gpu::kernel_error, "quick_exit(0) was called", gpu::launch(give_up, one, 2));
  CHECK_THROWS(gpu::kernel_error, "it is written with a stream", gpu::launch(give_up, one, 3));
  gpu::launch(give_up, one, 4);
  // ERR-NEXT: strtol: Numerical result out of range
  // ERR-NEXT: {{^}}argument
  CHECK_THROWS(gpu::kernel_error, "abort", gpu::launch(give_up, one, 5));
  CHECK_THROWS(gpu::kernel_error, "only to stdout and stderr", gpu::launch(report, one, 7, stdin));
}

int main(int count, char** arguments) {
  const std::string mode = count > 1 ? arguments[1] : "";
  if (mode == "numbers") {
    const auto numbers = draw(100).back();
    std::printf("%a %a\n%a\n", numbers[0], numbers[2], numbers[3]);
  } else if (mode == "flood") {
    // FLOOD: output was dropped; set KERNELC_PRINTF=1M
    gpu::launch(report, {.grid = 1, .block = 100}, 7, stderr);
  } else {
    thread_locals();
    random_numbers();
    errno_and_strings();
    files_and_failures();
  }
}
