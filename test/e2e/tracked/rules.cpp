// What --track-memory promises: what stays and what moves, raw pointers, input and output, and faults.
// RUNS ALONE: it fills the GPU's memory.
// RUN: %kernelc --track-memory %s -o %t
// RUN: %run %t
// RUN: %cpu %t limits
// RUN: %gpu %t limits

// A real fault ends the process as usual, or reaches the program's handler, whenever that was installed.
// RUN: %run %t fault; test $? = 139
// RUN: %run %t early_handler; test $? = 42
// RUN: %run %t late_handler; test $? = 42

// RUN: %cpu not --crash %t hidden_pointer 2>&1 | FileCheck %s --check-prefix=HIDDEN
// HIDDEN: a kernel followed a pointer to host memory

// RUN: %cpu KERNELC_TRACE=1 %t traced 2>&1 | FileCheck %s --check-prefix=TRACE
// TRACE: add_to: up 1048576 bytes {{.*}} down 0 bytes
// TRACE-NEXT: the host fetched 65536 bytes of tracked blocks
// TRACE-NEXT: add_to: up 0 bytes
// TRACE: in all, the host fetched 65536 bytes of tracked blocks, in 1 transfers

// RUN: %if jemalloc %{ %cpu LD_PRELOAD=libjemalloc.so.2 %t %}
// RUN: %if gdb %{ %cpu gdb -nx -batch -ex run --args %t debugged 2>&1 | FileCheck %s %}
// CHECK: heap blocks do not stay on the device in this run
// CHECK: exited normally

#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <fstream>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace gpu = kernelc;

namespace {

constexpr std::size_t chunk = 64 << 10;
constexpr std::size_t count = 1 << 18; ///< Of ints: 16 chunks.
constexpr std::size_t bytes = count * sizeof(int);
/// More than a launch's small objects take.
constexpr std::size_t little = 4096;

struct traffic {
  std::size_t up, down;
};

template <class Work>
traffic moved_by(Work work) {
  const gpu::statistics before = gpu::stats();
  work();
  return {gpu::stats().bytes_to_device - before.bytes_to_device,
          gpu::stats().bytes_from_device - before.bytes_from_device};
}

[[kernel]] void add_to(std::span<int> values, int amount) {
  if (gpu::global_id() < values.size())
    values[gpu::global_id()] += amount;
}

[[kernel]] void set_first(std::span<int> values, int value) { values[0] = value; }

void add(std::span<int> values, int amount) {
  gpu::launch(add_to, gpu::cover(values.size()), values, amount);
}

void add_through(int* values, std::size_t length, int amount) {
  gpu::parallel_for(length, [=](std::size_t i) { values[i] += amount; });
}

bool are_all(std::span<const int> values, int expected) {
  return std::ranges::all_of(values, [=](int value) { return value == expected; });
}

bool is_on_cpu() { return gpu::current_device().properties().kind == gpu::device_kind::cpu; }

/// Its values are on the device alone.
std::vector<int> stale(int value, std::size_t length = count) {
  std::vector<int> values(length);
  add(values, value);
  return values;
}

void check_stays(int* values) {
  std::fill_n(values, count, 1);
  const traffic loop = moved_by([&] {
    for (int step = 0; step < 5; ++step) {
      add({values, count}, 1);
      add_through(values, count, 1);
    }
  });
  CHECK(loop.up >= bytes && loop.up < bytes + little && loop.down == 0);
  CHECK(are_all({values, count}, 11));
}

void blocks_stay_however_they_were_allocated() {
  std::vector<int> vector(count);
  check_stays(vector.data());
  check_stays(std::make_unique<int[]>(count).get());
  void* aligned = nullptr;
  CHECK_EQ(posix_memalign(&aligned, 4096, bytes), 0);
  for (void* block :
       {std::malloc(bytes), std::calloc(count, sizeof(int)), std::aligned_alloc(64, bytes), aligned}) {
    check_stays(static_cast<int*>(block));
    std::free(block);
  }

  std::vector<int> least(chunk / sizeof(int));
  CHECK_EQ(moved_by([&] { add(least, 1); }).down, 0);
  std::vector<int> smaller(least.size() - 1);
  CHECK_EQ(moved_by([&] { add(smaller, 1); }).down, chunk - sizeof(int));
}

void only_the_part_around_an_access_moves() {
  std::vector<int> values = stale(3);
  CHECK_EQ(moved_by([&] { CHECK_EQ(values[count / 2], 3); }).down, chunk);
  CHECK(moved_by([&] { add(values, 1); }).up < little);
  CHECK_EQ(moved_by([&] { values[5] = 10; }).down, chunk);
  const traffic after_write = moved_by([&] { add(values, 1); });
  CHECK(after_write.up >= chunk && after_write.up < chunk + little);
  CHECK(values[5] == 11 && values[6] == 5 && values.back() == 5);

  // An output does not go up, and the rest of its first and last chunk is kept.
  std::vector<int> target(count, 7);
  std::span middle = std::span(target).subspan(101, count - 202);
  CHECK(moved_by([&] { gpu::launch(set_first, {.grid = 1, .block = 1}, gpu::out(middle), 1); }).up <
        2 * chunk + little);
  CHECK(target[100] == 7 && target[101] == 1 && target[count - 101] == 7);
  // The same launch without `out` needs the contents.
  std::ranges::fill(target, 8);
  gpu::launch(set_first, {.grid = 1, .block = 1}, middle, 1);
  CHECK_EQ(target[count / 2], 8);
}

[[kernel]] void rearrange(std::vector<int>& grown, std::vector<int>& moved, std::vector<int>& left,
                          std::vector<int>& right, const int*& found) {
  grown.push_back(grown.back() + 1);
  moved.push_back(9);
  left.swap(right);
  found = &left[17];
}

void kernels_change_containers_that_stay() {
  std::vector<int> grown;
  grown.reserve(2 * count);
  grown.resize(count);
  add(grown, 1);
  std::vector<int> moved = stale(2), left = stale(3), right = stale(4);
  const int* const right_storage = right.data();
  const int* found = nullptr;
  gpu::launch(rearrange, {.grid = 1, .block = 1}, grown, moved, left, right, found);
  CHECK(grown.size() == count + 1 && grown.back() == 2 && grown.front() == 1);
  CHECK(moved.back() == 9 && are_all(std::span(moved).first(count), 2));
  CHECK(left.data() == right_storage && found == &left[17] && are_all(left, 4) && are_all(right, 3));
}

void rows_and_fixed_places_are_current() {
  std::vector<std::vector<int>> rows = {{}, {}, {3}};
  rows[0] = stale(1);
  rows[1] = stale(2);
  std::vector<int> offsets = stale(10);
  const traffic launch =
      moved_by([&] { gpu::parallel_for(rows.size(), [&](std::size_t i) { rows[i].back() += offsets[0]; }); });
  CHECK(launch.up < little && launch.down < little);
  CHECK(rows[0].back() == 11 && rows[1].back() == 12 && rows[2].back() == 13 && rows[1].front() == 2);

  // A resident and a buffer take the current values.
  CHECK(are_all(gpu::resident(stale(5)).get(), 5));
  CHECK(are_all(gpu::buffer<int>(stale(6)).to_vector(), 6));
}

struct node {
  node* next;
  int* values;
  int* never_set;
};

struct c_job {
  const char* name;
  int* values;
};

struct shape {
  virtual ~shape() = default;
  virtual int area() const = 0;
};
struct square : shape {
  std::vector<int> side = {3};
  int area() const override { return side[0] * side[0]; }
};

void a_struct_of_arrays_counts_only_those_that_are_used() {
  struct grid {
    int amount;
    int *in, *out, *unused;
  };
  std::vector<int> in(count, 1);
  std::vector<int> out(count);
  std::vector<int> unused(count);
  const auto owner = std::make_unique<grid>(grid{2, in.data(), out.data(), unused.data()});
  grid* const arrays = owner.get();
  const auto step = [=] {
    gpu::parallel_for(count, [=](std::size_t i) { arrays->out[i] = arrays->in[i] + arrays->amount; });
  };
  CHECK(moved_by(step).up < 2 * bytes + little);
  CHECK_EQ(moved_by([&] { CHECK(are_all(in, 1)); }).down, 0);
  CHECK(are_all(out, 3));
  std::swap(arrays->in, arrays->out);
  arrays->amount = 4;
  step();
  CHECK(are_all(in, 7));
}

void raw_pointers_bring_their_blocks() {
  const auto small = std::make_unique<int[]>(10);
  int* const end = small.get() + 10;
  gpu::parallel_for(10, [=](int i) { end[-1 - i] = i; });
  add_through(small.get() + 8, 2, 10);
  CHECK(small[0] == 9 && small[8] == 11 && small[9] == 10);

  std::vector<int> large = stale(1);
  node* list = nullptr;
  for (int i = 0; i < 1000; ++i) {
    list = new node{list, i % 2 == 0 ? &large[i] : new int(i), nullptr};
    std::memset(&list->never_set, 0x5a, sizeof list->never_set);
  }
  gpu::parallel_for(1, [&](int) {
    for (node* item = list; item != nullptr; item = item->next)
      *item->values += 1;
    list = list->next;
  });
  CHECK(list->values == &large[998] && large[998] == 2 && large[999] == 1 && *list->next->values == 998);

  // Spare capacity holds no objects, nor does the count before an array.
  std::vector<std::string> words = {"a", std::string(100, 'b'), std::string(200, 'c')};
  words.pop_back();
  auto* const tables = new std::unique_ptr<square>[3];
  tables[1] = std::make_unique<square>();
  const shape* const base = tables[1].get();
  gpu::parallel_for(1, [=, first = words.data()](int) {
    first[0] = first[1] + char('0' + base->area() - tables[1]->side[0]);
  });
  CHECK_EQ(words[0], std::string(100, 'b') + "6");
  delete[] tables;

  const auto shared = std::make_shared<std::unique_ptr<int>>(new int(1));
  gpu::parallel_for(1, [owner = shared.get(), bytes = static_cast<void*>(large.data())](int) {
    **owner += *static_cast<int*>(bytes);
  });
  CHECK_EQ(**shared, 3);

  int local = 0;
  const auto job = std::make_unique<c_job>("name", large.data());
  gpu::parallel_for(count, [work = job.get()](std::size_t i) { work->values[i] = work->name[1]; });
  CHECK(are_all(large, 'a'));
  for (void* elsewhere :
       {static_cast<void*>(&local), mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)}) {
    job->values = static_cast<int*>(elsewhere) + (elsewhere != &local ? count / 2 : 0);
    CHECK_THROWS(gpu::marshal_error, "values points to host memory",
                 gpu::parallel_for(1, [work = job.get()](int) { ++*work->values; }));
  }
  // A pointer to a block that has been freed is left over, and no error.
  job->values = new int[5000];
  delete[] job->values;
  gpu::parallel_for(count, [&, work = job.get()](std::size_t i) { large[i] = work->name[0]; });
  CHECK(are_all(large, 'n'));
  CHECK_THROWS(gpu::marshal_error, "does not travel, since it lies on the stack", add_through(&local, 1, 1));
}

void an_unchanged_structure_is_not_sent_again() {
  constexpr int row_count = 200;
  std::vector<int> cells(count), result(count);
  int** rows = static_cast<int**>(std::calloc(row_count + 1, sizeof(int*)));
  std::vector<std::shared_ptr<std::vector<int>>> weights;
  for (int i = 0; i < row_count; ++i) {
    rows[i] = &cells[i];
    rows[i][0] = i;
    weights.push_back(std::make_shared<std::vector<int>>(30, 1));
  }
  int length = row_count;
  const auto step = [&] {
    const traffic launch = moved_by([&] {
      gpu::parallel_for(
          count, [&](std::size_t i) { result[i] = *rows[i % length] * weights[i % row_count]->back(); });
    });
    CHECK_EQ(result[7], *rows[7] * weights[7]->back());
    CHECK_EQ(result[length - 1], *rows[length - 1] * weights[(length - 1) % row_count]->back());
    return launch.up;
  };
  // Each step is at the same depth of the stack, so its closure has the same address.
  const auto last_of = [&](int steps) {
    while (--steps != 0)
      step();
    return step();
  };
  const bool keeps = std::getenv("KERNELC_EMULATE_GPU") != nullptr || !is_on_cpu();
  CHECK(last_of(5) == 0 || !keeps);
  weights[7]->back() = 2;
  CHECK(last_of(1) == 30 * sizeof(int) || !keeps);
  weights[7]->push_back(3);
  last_of(5);
  rows[7] = rows[9];
  last_of(5);
  // The table may well grow where it is.
  rows = static_cast<int**>(std::realloc(rows, row_count * sizeof(int*)));
  last_of(5);
  rows = static_cast<int**>(std::realloc(rows, (row_count + 1) * sizeof(int*)));
  rows[length++] = rows[3];
  CHECK(last_of(5) == 0 || !keeps);
  std::free(rows);
}

void smart_pointers_to_arrays_travel() {
  for (const std::size_t length : {std::size_t{5}, count}) {
    const auto unique = std::make_unique<int[]>(length);
    const std::shared_ptr<int[]> joined = std::make_shared<int[]>(length, 2);
    const std::shared_ptr<int[]> apart(new int[length]());
    std::shared_ptr<int[]> copy;
    for (int step = 0; step < 2; ++step)
      gpu::parallel_for(length, [&](std::size_t i) {
        apart[i] += unique[i] += ++joined[i];
        if (i == 0)
          copy = joined;
      });
    CHECK(are_all({apart.get(), length}, 10) && copy == joined && joined.use_count() == 2);
  }
  CHECK_THROWS(gpu::marshal_error, "which a resident cannot hold", gpu::resident(std::make_unique<int[]>(1)));
}

void input_and_output_work() {
  std::FILE* const file = std::tmpfile();
  const int descriptor = fileno(file);
  std::vector<int> target = stale(-1);
  const auto arrives = [&](int value) {
    add(target, 1);
    return are_all(target, value + 1) && (add(target, -100), true);
  };
  CHECK_EQ(write(descriptor, stale(1).data(), bytes), bytes);
  CHECK(pread(descriptor, target.data(), bytes, 0) == bytes && arrives(1));

  std::vector<int> source = stale(2);
  const iovec from{source.data(), bytes}, to{target.data(), bytes};
  CHECK(pwritev(descriptor, &from, 1, 0) == bytes && preadv(descriptor, &to, 1, 0) == bytes && arrives(2));

  std::rewind(file);
  CHECK_EQ(std::fwrite(stale(3).data(), sizeof(int), count, file), count);
  std::rewind(file);
  CHECK(std::fread(target.data(), sizeof(int), count, file) == count && arrives(3));

  const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
  CHECK(std::ofstream(path).write(reinterpret_cast<const char*>(stale(4).data()), bytes).flush().good());
  CHECK(std::ifstream(path).read(reinterpret_cast<char*>(target.data()), bytes).good() && arrives(4));
  std::fclose(file);

  std::FILE* const buffered = std::fopen("/dev/zero", "r");
  source = stale(1);
  CHECK_EQ(std::setvbuf(buffered, reinterpret_cast<char*>(source.data()), _IOFBF, bytes), 0);
  CHECK(std::fgetc(buffered) == 0 && std::fclose(buffered) == 0);

  int ends[2];
  CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  std::jthread sender([&] { CHECK_EQ(send(ends[0], stale(5).data(), bytes, 0), bytes); });
  CHECK(recv(ends[1], target.data(), bytes, MSG_WAITALL) == bytes && arrives(5));

  // A system call that the C library does not make needs `to_host`.
  source = stale(6);
  CHECK_EQ(syscall(SYS_write, ends[0], source.data(), sizeof(int)), -1);
  gpu::to_host(source);
  CHECK_EQ(syscall(SYS_write, ends[0], source.data(), sizeof(int)), sizeof(int));
  gpu::to_host(&target[1], sizeof(int));
  CHECK(syscall(SYS_read, ends[1], &target[1], sizeof(int)) == sizeof(int) && target[1] == 6);
}

void a_read_that_is_under_way_loses_nothing() {
  constexpr int steps = 20;
  std::vector<int> values(count);
  int ends[2];
  CHECK_EQ(pipe(ends), 0);
  {
    const std::jthread reader([&] {
      for (int& value : std::span(values).last(steps))
        CHECK_EQ(read(ends[0], &value, sizeof value), sizeof value);
    });
    for (int step = 0; step < steps; ++step) {
      CHECK_EQ(write(ends[1], &steps, sizeof steps), sizeof steps);
      add_through(values.data(), count - steps, 1);
    }
  }
  CHECK(are_all(values, steps));
}

[[gnu::noinline]] void* checked_malloc(std::size_t size) {
  void* const block = std::malloc(size);
  CHECK(block != nullptr);
  return block;
}

void a_new_block_is_ordinary_for_other_code() {
  traffic step{};
#pragma nounroll
  for (int i = 0; i < 3; ++i) {
    auto* const temporary = static_cast<int*>(checked_malloc(bytes));
    step = moved_by([&] { add_through(temporary, count, 1); });
    std::free(temporary);
  }
  CHECK(step.up < little);
  auto* const text = static_cast<char*>(checked_malloc(bytes));
  CHECK(getcwd(text, bytes) != nullptr);
  std::free(text);
}

void a_signal_handler_may_touch_a_block() {
  static std::vector<int> values(count);
  static volatile int highest = 0;
  std::signal(SIGALRM, [](int) { highest = std::max(int{highest}, values[1]); });
  ualarm(300, 300);
  int steps = 0;
  for (; steps < 50 || highest == 0; ++steps)
    add(values, 1);
  ualarm(0, 0);
  CHECK(are_all(values, steps));
}

void a_child_sees_the_current_values() {
  std::vector<int> values = stale(8);
  const pid_t child = fork();
  if (child == 0) {
    values[0] = 0;
    _exit(are_all(std::span(values).subspan(1), 8) ? 0 : 1);
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  add(values, 1);
  CHECK(are_all(values, 9));
}

void the_drivers_copies_see_the_current_values() {
  if (is_on_cpu())
    return;
  using copy_function = int(void*, const void*, std::size_t);
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  auto* const upload = reinterpret_cast<copy_function*>(dlsym(driver, "cuMemcpyHtoD_v2"));
  auto* const download = reinterpret_cast<copy_function*>(dlsym(driver, "cuMemcpyDtoH_v2"));
  gpu::buffer<int> between(count);
  std::vector<int> source = stale(1), target = stale(2);
  CHECK(upload(between.data(), source.data(), bytes) == 0 &&
        download(target.data(), between.data(), bytes) == 0);
  add(target, 2);
  CHECK(are_all(target, 3));
}

void streams_and_clocks_wait_where_they_must() {
  std::vector<int> values(count);
  const gpu::stream other;
  for (int step = 0; step < 20; ++step) {
    gpu::launch_async(other, add_to, gpu::cover(count), values, 1);
    add(values, 1);
  }
  static_cast<void>(std::chrono::steady_clock::now());
  CHECK(gpu::current_stream().is_done());
  CHECK(are_all(values, 40));

  // A launch still ends after the work that was enqueued before it.
  std::vector<int, gpu::pinned_allocator<int>> pinned(count);
  const gpu::buffer<int> source(values);
  gpu::mem_copy_async(pinned.data(), source.data(), bytes, gpu::current_stream());
  add(values, 1);
  CHECK_EQ(pinned.back(), 40);
}

void a_failed_kernel_leaves_its_writes_in_blocks_that_stay() {
  std::vector<int> large(count), small(1);
  CHECK_THROWS(gpu::kernel_error, "", gpu::parallel_for(1, [&](int) {
                 large[7] = small[0] = 1;
                 large.at(count + small.size()) = 0;
               }));
  CHECK(large[7] == 1 && small[0] == 0);
}

void blocks_are_resized_and_used_again() {
  auto* values = static_cast<int*>(std::calloc(count, sizeof(int)));
  int expected = 0;
  for (const std::size_t length : {count + 1, 4 * count, count, std::size_t{10}}) {
    add_through(values, 10, 1);
    values = static_cast<int*>(std::realloc(values, length * sizeof(int)));
    values[length - 1] = ++expected;
    CHECK(are_all({values, 10}, expected));
  }
  std::free(values);

  // A temporary that only kernels use soon moves nothing, and is still zero each time.
  std::vector<int> total = stale(0);
  traffic step{};
  for (int i = 0; i < 4; ++i)
    step = moved_by([&] {
      auto* const scratch = static_cast<int*>(std::calloc(count, sizeof(int)));
      add_through(scratch, count, 1);
      gpu::parallel_for(count, [&](std::size_t k) { total[k] += scratch[k]; });
      std::free(scratch);
    });
  CHECK(step.up < little && step.down == 0 && are_all(total, 4));
}

void threads_touch_one_block_at_once() {
  std::vector<int> values(8 * count);
  for (int round = 1; round <= 3; ++round) {
    add(values, 1);
    std::vector<std::jthread> threads;
    for (std::size_t first = 0; first < 8; ++first)
      threads.emplace_back([&, first] {
        for (std::size_t i = first; i < values.size(); i += 8)
          CHECK_EQ(values[i]++, 2 * round - 1);
      });
  }
}

/// Its destructor runs after the runtime's handlers.
struct checked_at_exit {
  std::vector<int> values;
  ~checked_at_exit() { CHECK(are_all(values, 12)); }
} at_exit;

void the_least_recently_used_block_makes_room() {
  constexpr std::size_t size = 32 << 20;
  std::vector<int> first = stale(1, size / sizeof(int)), second = stale(2, size / sizeof(int));
  gpu::mem_trim();
  const gpu::buffer<char> rest(gpu::current_device().memory().free - size / 2);
  add(first, 1);
  std::vector<int> third;
  CHECK(moved_by([&] { third = stale(3, size / sizeof(int)); }).down >= size);
  CHECK(moved_by([&] { add(first, 1); }).up < little);
  CHECK_EQ(moved_by([&] { CHECK(are_all(second, 2)); }).down, 0);
  add(second, 1);
  CHECK(are_all(first, 3) && are_all(second, 3) && are_all(third, 3));
}

/// Each block that stays between two that do not is a mapping of its own.
void many_blocks_leave_mappings_for_the_program() {
  std::vector<std::unique_ptr<int[]>> blocks(80'000);
  for (std::unique_ptr<int[]>& block : blocks)
    block.reset(new int[chunk / sizeof(int)]);
  for (std::size_t i = 0; i < blocks.size(); i += 2)
    gpu::launch(set_first, {.grid = 1, .block = 1}, gpu::out(std::span(blocks[i].get(), chunk / sizeof(int))),
                int(i));
  for (std::size_t i = 0; i < blocks.size(); i += 100)
    CHECK_EQ(blocks[i][0], i);
  std::jthread([] {}).join();
}

[[noreturn]] void fault_after_fetching() {
  CHECK(are_all(stale(1), 1));
  static volatile int* volatile nowhere = nullptr;
  *nowhere = 1;
  std::abort();
}

} // namespace

int main(int argument_count, char** arguments) {
  const std::string_view mode = argument_count > 1 ? arguments[1] : "";
  if (mode == "late_handler")
    stale(1);
  if (mode.ends_with("_handler"))
    std::signal(SIGSEGV, [](int) { _exit(42); });
  if (mode.ends_with("_handler") || mode == "fault")
    fault_after_fetching();
  if (mode == "hidden_pointer") {
    const std::vector<int> values = stale(1);
    gpu::parallel_for(1,
                      [hidden = std::uintptr_t(values.data())](int) { ++*reinterpret_cast<int*>(hidden); });
  }
  if (mode == "traced") {
    std::vector<int> values = stale(1);
    add(values, values[0]);
    return 0;
  }
  if (mode == "debugged")
    return are_all(stale(1), 1) ? 0 : 1;
  if (mode == "limits") {
    the_least_recently_used_block_makes_room();
    many_blocks_leave_mappings_for_the_program();
    return 0;
  }

  blocks_stay_however_they_were_allocated();
  only_the_part_around_an_access_moves();
  kernels_change_containers_that_stay();
  rows_and_fixed_places_are_current();
  a_struct_of_arrays_counts_only_those_that_are_used();
  raw_pointers_bring_their_blocks();
  an_unchanged_structure_is_not_sent_again();
  smart_pointers_to_arrays_travel();
  input_and_output_work();
  a_read_that_is_under_way_loses_nothing();
  a_new_block_is_ordinary_for_other_code();
  a_child_sees_the_current_values();
  the_drivers_copies_see_the_current_values();
  streams_and_clocks_wait_where_they_must();
  a_failed_kernel_leaves_its_writes_in_blocks_that_stay();
  blocks_are_resized_and_used_again();
  threads_touch_one_block_at_once();
  a_signal_handler_may_touch_a_block();
  at_exit.values = stale(12);
}
