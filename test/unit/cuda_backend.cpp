// The CUDA back end against the stand-in for the driver.
#include "cuda/driver.hpp"
#include "device/foreign_capture.hpp"
#include "device/stream_state.hpp"
#include "fake_driver/control.hpp"
#include "format/encoding.hpp"
#include "module/registry.hpp"

#include <kernelc/buffer.hpp>
#include <kernelc/detail/specialization.hpp>
#include <kernelc/error.hpp>
#include <kernelc/graph.hpp>
#include <kernelc/module.hpp>
#include <kernelc/occupancy.hpp>

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sanitizer/lsan_interface.h>
#include <sys/wait.h>

#include <cstring>
#include <filesystem>
#include <numeric>
#include <optional>
#include <thread>

namespace {

using namespace kernelc;
using detail::cuda::driver;
namespace format = detail::format;

const std::string ptx = R"(.version 7.8
.visible .entry add(.param .u64 add_param_0, .param .u32 add_param_1)
{
  .reg .b32 %r<3>;
  ld.param.u32 %r1, [add_param_1];
  ret;
}
)";

void* library() { return dlopen(KERNELC_FAKE_DRIVER_DIR "/libcuda.so.1", RTLD_NOW); }
fake_driver::control& fake() {
  return *reinterpret_cast<fake_driver::control* (*)()>(dlsym(library(), "fake_driver_control"))();
}

/// The text of the `Error` that `action` throws.
template <class Error, class Action>
std::string thrown(Action action) {
  try {
    action();
  } catch (const Error& failure) {
    return failure.what();
  }
  return "nothing was thrown";
}
#define EXPECT_ERROR(type, text, ...)                                                                        \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, text, thrown<type>([&] { __VA_ARGS__; }))

void add(int*, int) {}

format::target gpu_target(unsigned architecture, const std::string& text, const std::string& cubin = "",
                          bool is_exact = false) {
  format::target target{format::target_kind::gpu, architecture, is_exact, text, cubin, {{}}};
  format::entry& entry = target.kernels[0].entries.emplace_back();
  entry.symbol = "add";
  entry.inputs = {{0, 0, 8, 0, false}, {0, 8, 4, 8, true}};
  entry.inputs_size = 12;
  return target;
}

/// Registers `add`, which adds its second argument to the integer at its first.
class test_kernel {
public:
  explicit test_kernel(const std::function<void(format::module&)>& change = [](format::module&) {}) {
    format::module module;
    format::kernel& kernel = module.kernels.emplace_back();
    kernel.name = "add";
    kernel.function = symbol_.key;
    kernel.arguments_size = 16;
    module.targets = {gpu_target(75, ptx)};
    change(module);
    bytes_ = format::encode(module);
    record_ = {bytes_.data(), bytes_.size(), &symbol_, &symbol_ + 1, nullptr, 0};
    __kernelc_register(&record_);
    fake().on_launch = [this](const fake_driver::launch& launch) -> std::function<void()> {
      last_text = launch.module_text;
      return [target = *static_cast<int**>(launch.parameters[0]),
              amount = *static_cast<int*>(launch.parameters[1])] { *target += amount; };
    };
  }
  ~test_kernel() { __kernelc_unregister(&record_); }

  void enqueue(const stream& on, int* target, int amount, config shape = {}, std::size_t position = 0) const {
    const struct {
      int* target;
      int amount;
    } block{target, amount};
    const detail::registered_kernel& kernel = detail::find_kernel(symbol_.address).module.kernels[position];
    detail::stream_state& stream = detail::state_of(on);
    const format::target& code = stream.device.native().target_for(kernel.module);
    stream.launch({&kernel, &code, &kernel.compiled_for(code).entries.back(), shape,
                   std::as_bytes(std::span(&block, 1))});
  }

  std::string last_text;

private:
  const detail::host_symbol symbol_{0x8000000000000010, reinterpret_cast<const void*>(add)};
  std::string bytes_;
  detail::module_record record_{};
};

void use_fake_driver() {
  ASSERT_NE(library(), nullptr) << dlerror();
  setenv("KERNELC_DEVICE", "cuda", 1);
}

struct Cuda : testing::Test {
  void SetUp() override { use_fake_driver(); }
};

TEST_F(Cuda, FreedMemoryWaitsForWorkOnOtherStreams) {
  const test_kernel kernel;
  const stream other;
  auto first = buffer<int>::zeros(1);
  int* const address = first.data();
  kernel.enqueue(other, address, 1);
  first = {};
  const buffer<int> second(1);
  EXPECT_NE(second.data(), address);
  other.synchronize();
  EXPECT_EQ(buffer<int>(1).data(), address);
}

TEST_F(Cuda, StreamOrderedMemoryIsReusedAtOnceOnItsStreamOnly) {
  const stream first;
  const stream second;
  void* memory = mem_alloc_async(5000, first);
  mem_set_async(memory, 1, 5000, first);
  mem_free_async(memory, first);
  void* elsewhere = mem_alloc_async(5000, second);
  EXPECT_NE(elsewhere, memory);
  EXPECT_EQ(mem_alloc_async(5000, first), memory);
  mem_free(memory);
  mem_free(elsewhere);
}

TEST_F(Cuda, PoolIsGivenBackBeforeRunningOut) {
  mem_trim();
  const std::size_t room = std::exchange(fake().free_bytes, 1'500'000);
  {
    const buffer<char> left_in_the_pool(1'000'000);
  }
  EXPECT_GT(current_device().memory().cached, 0U);
  EXPECT_NO_THROW(buffer<char>{1'400'000});
  EXPECT_ERROR(out_of_memory, "1600000 bytes on cuda:0", buffer<char>{1'600'000});
  fake().free_bytes = room;
}

TEST_F(Cuda, LargeCopiesAreStagedInBoundedMemory) {
  for (const std::size_t count : {70'001, 300'001, 9'000'001}) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    buffer<int> copy(values);
    for (int round = 0; count < 1'000'000 && round < 150; ++round)
      mem_copy_async(copy.data(), values.data(), copy.size_bytes(), current_stream());
    EXPECT_TRUE(copy.to_vector() == values) << count;
  }
  EXPECT_LE(fake().peak_pinned_bytes, std::size_t{128} << 20);
}

TEST_F(Cuda, EachDeviceHasItsOwnMemoryAndCode) {
  test_kernel kernel;
  ASSERT_EQ(device_count(), 2);
  buffer<int> first(std::vector{5});
  kernel.enqueue(current_stream(), first.data(), 1);
  const graph on_first([&] { kernel.enqueue(current_stream(), first.data(), 1); });
  current_stream().synchronize();
  buffer<int> second;
  {
    const device_scope scope(1);
    EXPECT_EQ(current_device().name(), "Fake 1");
    second = first.clone();
    kernel.enqueue(current_stream(), second.data(), 10);
    EXPECT_ERROR(error, "captured on cuda:0, but the stream is on cuda:1", on_first.run());
  }
  EXPECT_EQ(detail::classify(second.data()).device, &detail::state_of(device(1)));
  EXPECT_EQ(second.to_vector()[0], 16);
  EXPECT_EQ(first.to_vector()[0], 6);
  EXPECT_ERROR(error, "no device 2", set_device(2));
}

TEST_F(Cuda, CallersContextIsRestoredOrUsed) {
  const device primary = current_device();
  void* const own = reinterpret_cast<void* (*)()>(dlsym(library(), "fake_driver_other_context"))();
  driver.cuCtxSetCurrent(own);
  buffer<int>::zeros(4).to_vector();
  void* after = nullptr;
  driver.cuCtxGetCurrent(&after);
  EXPECT_EQ(after, own);

  void* native = nullptr;
  driver.cuStreamCreateWithPriority(&native, 1, -2);
  EXPECT_ERROR(error, "another device or context", stream::wrap(native));
  EXPECT_TRUE(device::from_context(primary.native_handle()) == primary);
  {
    const device_scope scope(device::from_context(own));
    const stream wrapped = stream::wrap(native);
    EXPECT_EQ(wrapped.priority(), 2);
    EXPECT_FALSE(wrapped.is_blocking());
    EXPECT_EQ(wrapped.native_handle(), native);
  }
  driver.cuStreamDestroy(native);
  driver.cuCtxSetCurrent(nullptr);
}

TEST_F(Cuda, BoundContextStaysCurrent) {
  std::thread([] {
    const device second(1);
    second.bind_to_thread();
    const buffer<int> on_first(1);
    void* current = nullptr;
    driver.cuCtxGetCurrent(&current);
    EXPECT_EQ(current, second.native_handle());
    EXPECT_EQ(second.native_device(), 1);
    EXPECT_EQ(second.attribute("multiprocessor_count"), 10);
    EXPECT_EQ(current_device().index(), 0);
  }).join();
}

TEST_F(Cuda, ForeignMemoryIsFreedOnlyIfAdopted) {
  buffer<int>::zeros(1);
  mem_trim();
  const int before = fake().allocations;
  void* foreign = nullptr;
  driver.cuMemAlloc(&foreign, 40);
  auto* elements = static_cast<int*>(foreign);
  buffer<int>::borrow(elements + 1, 9);
  EXPECT_ERROR(error, "overrun", buffer<int>::borrow(elements + 1, 10));
  EXPECT_EQ(buffer<int>::adopt(elements, 10).release(), elements);
  EXPECT_EQ(fake().allocations, before + 1);
  buffer<int>::adopt(elements, 10);
  mem_trim();
  EXPECT_EQ(fake().allocations, before);
}

TEST_F(Cuda, ForeignMemoryMayStartWhereABufferEnds) {
  alignas(256) static char arena[2048];
  buffer<int>::zeros(1);
  mem_trim();
  fake().next_address = arena;
  buffer<char> own(1024);
  EXPECT_EQ(detail::classify(own.end()).size, 1024U);
  fake().next_address = own.end();
  void* foreign = nullptr;
  driver.cuMemAlloc(&foreign, 512);
  EXPECT_EQ(detail::classify(foreign).base, foreign);
  EXPECT_NO_THROW(buffer<char>::borrow(own.end(), 512));
  EXPECT_NO_THROW(buffer<char>::adopt(own.end(), 512));
}

TEST_F(Cuda, NothingCanStartWhereABuffersSpareRoomEnds) {
  alignas(256) static char arena[2048];
  buffer<int>::zeros(1);
  mem_trim();
  fake().next_address = arena;
  const buffer<char> own(1000);
  EXPECT_EQ(detail::classify(own.end()).size, 1000U);
  // The pool does not take this for the buffer's end, and the driver's allocation covers it.
  EXPECT_EQ(detail::classify(arena + 1024).size, 1025U);
}

TEST_F(Cuda, NewestTargetThatRunsIsLoaded) {
  auto target = buffer<int>::zeros(1);
  const auto chosen = [&](const std::vector<format::target>& targets) {
    test_kernel kernel([&](format::module& module) { module.targets = targets; });
    kernel.enqueue(current_stream(), target.data(), 1);
    return kernel.last_text.substr(ptx.size());
  };
  EXPECT_EQ(chosen({gpu_target(75, ptx + "75"), gpu_target(80, ptx + "80"), gpu_target(90, ptx + "90")}),
            "80");
  EXPECT_EQ(chosen({gpu_target(75, ptx + "75"), gpu_target(86, ".version 8.5\n" + ptx, "", true)}), "75");
  EXPECT_EQ(chosen({gpu_target(80, ptx + "80", ptx + "cubin")}), "cubin");
  EXPECT_EQ(chosen({gpu_target(75, ptx + "75", ptx + "cubin")}), "75");
  EXPECT_EQ(chosen({gpu_target(80, ptx + "80", "rejected")}), "80");
  EXPECT_ERROR(driver_error, "--gpu-arch=sm_86", chosen({gpu_target(80, ptx, "", true)}));
  EXPECT_EQ(chosen({gpu_target(80, ptx + "\n.target sm_80f", "", true)}), "\n.target sm_80f");
  EXPECT_ERROR(driver_error, "compiled for sm_75f",
               chosen({gpu_target(75, ptx + "\n.target sm_75f", "", true)}));
  EXPECT_ERROR(driver_error, "too new for this driver, which supports CUDA 11.8",
               chosen({gpu_target(80, ".version 99")}));
  EXPECT_ERROR(driver_error, "missing .version", chosen({gpu_target(80, "nonsense")}));
  EXPECT_EQ(fake().modules, 0);
}

TEST_F(Cuda, EntryIsCompiledAloneUnlessItCouldStoreAConstantsAddress) {
  auto target = buffer<int>::zeros(1);
  for (const bool stores_pointers : {false, true}) {
    for (const std::string used : {"table", "nothing"}) {
      test_kernel kernel([&](format::module& module) {
        format::target& code = module.targets[0];
        code.ptx =
            ".version 7.8 .global .b8 table[4]; .entry add(.param .u64 a, .param .u32 b) { mov.u64 %rd1, " +
            used + "; } .entry other() { mov.u64 %rd1, table; }";
        code.kernels[0].stores_pointers = stores_pointers;
        code.kernels[0].entries.insert(code.kernels[0].entries.begin(), code.kernels[0].entries[0])->symbol =
            "other";
      });
      kernel.enqueue(current_stream(), target.data(), 1);
      EXPECT_EQ(kernel.last_text.find("other") != std::string::npos, stores_pointers && used == "table");
    }
  }
}

TEST_F(Cuda, OtherKernelsOfAFileAreCompiledBehindTheFirst) {
  test_kernel kernel([](format::module& module) {
    module.kernels.push_back(module.kernels[0]);
    module.kernels[1].function += 16;
    format::target& code = module.targets[0];
    code.kernels.push_back(code.kernels[0]);
    code.kernels[1].entries[0].symbol = "second";
    code.ptx += ".visible .entry second(.param .u64 a, .param .u32 b) { ret; }";
  });
  auto target = buffer<int>::zeros(1);
  kernel.enqueue(current_stream(), target.data(), 1);
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "second", kernel.last_text);
  detail::wait_for_specialization();
  const int compiled = fake().compilations;
  kernel.enqueue(current_stream(), target.data(), 1, {}, 1);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "second", kernel.last_text);
  EXPECT_EQ(fake().compilations, compiled);
}

TEST_F(Cuda, NewerDriversCompileLibrariesWhichHoldUpNoLaunch) {
  const int version = std::exchange(fake().version, 12000);
  auto target = buffer<int>::zeros(1);
  // Whichever call fails, the code is loaded some other way or the launch says so, and nothing leaks.
  for (long failing_call = 0; failing_call < 12; ++failing_call) {
    const test_kernel kernel;
    const int blocking_before = fake().compilations_that_block;
    fake().fail_in = failing_call;
    const std::string failure =
        thrown<driver_error>([&] { kernel.enqueue(current_stream(), target.data(), 0); });
    fake().fail_in = 0;
    EXPECT_TRUE(!fake().failed_call.starts_with("cuLibrary") || failure == "nothing was thrown") << failure;
    kernel.enqueue(current_stream(), target.data(), 1);
    EXPECT_EQ(target.to_vector()[0], failing_call + 1);
    EXPECT_TRUE(failing_call != 0 || fake().compilations_that_block == blocking_before);
    detail::wait_for_specialization();
  }
  EXPECT_ERROR(driver_error, "missing .version", test_kernel([](format::module& module) {
                                                   module.targets[0].ptx = "nonsense";
                                                 }).enqueue(current_stream(), target.data(), 1));
  EXPECT_EQ(fake().modules, 0);
  fake().version = version;
}

TEST_F(Cuda, MachineCodeGetsNoVariantThatCouldFoldAnApproximation) {
  auto target = buffer<int>::zeros(1);
  for (const bool has_cubin : {false, true}) {
    std::string text = ptx;
    text.insert(text.rfind("ret;"), "cvt.rn.f32.s32 %f1, %r1; ex2.approx.f32 %f2, %f1;");
    const test_kernel kernel(
        [&](format::module& module) { module.targets = {gpu_target(80, text, has_cubin ? text : "")}; });
    for (int launch = 0; launch < 4; ++launch) {
      kernel.enqueue(current_stream(), target.data(), 17);
      detail::wait_for_specialization();
      EXPECT_EQ(kernel.last_text.find("%pinned") == std::string::npos, has_cubin);
    }
    EXPECT_EQ(kernel.last_text.find("0x11;") == std::string::npos, has_cubin);
  }
}

TEST_F(Cuda, LaunchGetsTheRegistersStackAndSharedMemoryThatItNeeds) {
  fake().max_threads = 384;
  test_kernel kernel([](format::module& module) { module.targets[0].kernels[0].needs.stack = true; });
  auto target = buffer<int>::zeros(1);
  kernel.enqueue(current_stream(), target.data(), 1, {.block = 384, .shared_bytes = 90'000});
  EXPECT_EQ(kernel.last_text, ptx);
  EXPECT_EQ(fake().stack_size, 8192U);
  kernel.enqueue(current_stream(), target.data(), 1, {.block = {32, 32}});
  EXPECT_PRED_FORMAT2(testing::IsSubstring, ".maxntid 1024", kernel.last_text);
  EXPECT_EQ(occupancy(add, 256).blocks_per_device, 40);
  fake().max_threads = 1024;
}

TEST_F(Cuda, BlockOfThreeWarpgroupsKeepsAllItsRegisters) {
  fake().max_threads = 256;
  const test_kernel kernel;
  auto target = buffer<int>::zeros(1);
  kernel.enqueue(current_stream(), target.data(), 1, {.block = 384});
  EXPECT_PRED_FORMAT2(testing::IsSubstring, ".maxntid 384", kernel.last_text);
  fake().max_threads = 1024;
}

TEST_F(Cuda, LinkedCodeGetsTheStackThatTheDriverDoesNotReport) {
  const auto stack_with_calls = [](int calls) {
    std::string body = ".local .b8 __local_depot0[5000];\n";
    for (int call = 0; call < calls; ++call)
      body += "call.uni other;\n";
    const test_kernel kernel([&](format::module& module) {
      module.targets[0].ptx.insert(ptx.find("ret;"), body);
      module.targets[0].kernels[0].needs.stack = true;
    });
    auto target = buffer<int>::zeros(1);
    mem_trim();
    kernel.enqueue(current_stream(), target.data(), 1);
    EXPECT_EQ(target.to_vector()[0], 1);
    return fake().stack_size;
  };
  EXPECT_EQ(stack_with_calls(48), 8192 + 5000 + 1024U);
  EXPECT_EQ(stack_with_calls(47), 8192U);
}

TEST_F(Cuda, StacksFitTheRecursionAndAreGivenBack) {
  const test_kernel kernel([](format::module& module) {
    module.targets[0].kernels[0].needs = {
        .stack = true, .stack_level_bytes = 300, .stack_margin_bytes = 1000};
  });
  auto target = buffer<int>::zeros(1);
  const auto launch = [&] { kernel.enqueue(current_stream(), target.data(), 1); };
  mem_trim();
  launch();
  EXPECT_EQ(fake().stack_size, 64 * 300 + 1000U);
  mem_trim();
  EXPECT_EQ(fake().stack_size, 1024U);
  {
    const graph recursive(launch);
    mem_trim();
    EXPECT_EQ(fake().stack_size, 64 * 300 + 1000U);
  }
  fake().stack_size = 50'000; // The application's own choice.
  mem_trim();
  EXPECT_EQ(std::exchange(fake().stack_size, 1024), 50'000U);
}

TEST_F(Cuda, ForeignGraphKeepsMemoryUntilItIsGone) {
  const stream captured({.blocking = false});
  auto target = buffer<int>::zeros(1);
  const std::size_t used = current_device().memory().used;
  void* made = nullptr;
  driver.cuStreamBeginCapture(captured.native_handle(), 0);
  mem_set_async(target.data(), 1, sizeof(int), captured);
  driver.cuStreamEndCapture(captured.native_handle(), &made);
  target = {};
  mem_trim();
  EXPECT_EQ(current_device().memory().used, used);
  driver.cuGraphDestroy(made);
  mem_trim();
  EXPECT_LT(current_device().memory().used, used);
}

TEST_F(Cuda, MemoryFreedDuringAForeignCaptureWaitsForEarlierWork) {
  const test_kernel kernel;
  for (const bool wrapper_outlives_capture : {true, false}) {
    auto target = buffer<int>::zeros(1);
    int* const address = target.data();
    mem_trim();
    void* native = nullptr;
    driver.cuStreamCreateWithPriority(&native, detail::cuda::stream_non_blocking, 0);
    std::optional wrapped = stream::wrap(native);
    kernel.enqueue(*wrapped, address, 1);
    driver.cuStreamBeginCapture(native, 0);
    target = {};
    if (!wrapper_outlives_capture)
      wrapped.reset();
    EXPECT_NE(buffer<int>(1).data(), address);
    void* made = nullptr;
    driver.cuStreamEndCapture(native, &made);
    EXPECT_NE(buffer<int>(1).data(), address);
    mem_trim(); // AddressSanitizer sees it if this frees the memory before the kernel has run.
    EXPECT_EQ(current_device().memory().cached, 0U);
    wrapped.reset();
    driver.cuGraphDestroy(made);
    driver.cuStreamDestroy(native);
  }
}

TEST_F(Cuda, OnlyRecurringArgumentsAreSpecializedAndOnlySoMany) {
  test_kernel kernel;
  auto target = buffer<int>::zeros(1);
  const auto launch = [&](int amount) {
    kernel.enqueue(current_stream(), target.data(), amount);
    detail::wait_for_specialization();
    return kernel.last_text;
  };
  for (int amount = 100; amount < 200; ++amount)
    launch(amount);
  EXPECT_EQ(fake().modules, 1);
  const int blocking_before = fake().compilations_that_block;
  for (int round = 0; round < 4; ++round)
    launch(17);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "mov.b32 %r1, 0x11;", launch(17));
  EXPECT_EQ(launch(18), ptx);
  for (int round = 0; round < 4500; ++round)
    launch(round / 300);
  EXPECT_EQ(fake().modules, 13);
  EXPECT_EQ(fake().compilations_that_block, blocking_before);
}

/// A kernel whose launches take a millisecond, but for those of its first entry and those in smaller blocks.
class Tuning : public Cuda {
protected:
  Tuning() {
    setenv("KERNELC_CACHE", cache.c_str(), 1);
    fake().is_slow = false;
  }
  ~Tuning() override {
    std::filesystem::remove_all(cache);
    fake().is_slow = true;
  }

  static void add_entries(format::module& module) {
    format::target& code = module.targets[0];
    code.ptx += ".visible .entry quick(.param .u64 a, .param .u32 b) { ret; }";
    std::vector<format::entry>& entries = code.kernels[0].entries;
    entries[0].kind = format::entry_kind::tuned;
    entries.insert(entries.begin(), entries[0])->symbol = "quick";
  }

  void load(const std::function<void(format::module&)>& change = add_entries) {
    kernel.reset();
    kernel.emplace(change);
    fake().on_launch = [this, run = fake().on_launch](const fake_driver::launch& launch) {
      EXPECT_EQ(launch.blocks * launch.block_threads, 1024U * 256);
      last = launch.name + " " + std::to_string(launch.block_threads);
      fake().milliseconds += (launch.name == "quick" ? 0.8 : 1) * (launch.block_threads == 128 ? 0.9 : 1);
      return run(launch);
    };
  }

  /// Returns whether the launch was one of an unsettled search.
  bool launch(const stream& on = current_stream()) {
    const std::uint64_t before = detail::launches_while_tuning();
    kernel->enqueue(on, target.data(), 1, {1024, 256});
    detail::wait_for_specialization();
    return detail::launches_while_tuning() != before;
  }

  /// Returns the number of launches.
  int settle() {
    launch();
    int launches = 2;
    while (launch() && launches < 1000)
      ++launches;
    return launches;
  }

  const std::filesystem::path cache =
      std::filesystem::temp_directory_path() / ("kernelc-tuning-" + std::to_string(getpid()));
  std::optional<test_kernel> kernel;
  std::string last;
  buffer<int> target = (use_fake_driver(), buffer<int>::zeros(1));
};

TEST_F(Tuning, KeepsTheFastestAndRemembersIt) {
  load();
  const int events = fake().events;
  const int launches = settle();
  EXPECT_LT(launches, 200);
  EXPECT_EQ(last, "quick 128");
  EXPECT_EQ(fake().events, events);
  EXPECT_EQ(target.to_vector()[0], launches);

  load();
  EXPECT_FALSE(launch());
  EXPECT_EQ(last, "quick 128");
  EXPECT_EQ(fake().modules, 2);

  for (const auto& file : std::filesystem::directory_iterator(cache / "tuning"))
    resize_file(file, file.file_size() - 1);
  load();
  EXPECT_GT(settle(), 3);
  EXPECT_EQ(last, "quick 128");
}

TEST_F(Tuning, AKernelThatMayReorderSumsKeepsItsEntry) {
  load([](format::module& module) {
    add_entries(module);
    module.targets[0].kernels[0].may_reorder_math = true;
  });
  settle();
  EXPECT_EQ(last, "add 128");
}

TEST_F(Tuning, NeverWaitsForALaunch) {
  load();
  fake().is_slow = true;
  for (int count = 0; count < 100; ++count)
    launch();
  EXPECT_EQ(*target.data(), 0);
}

TEST_F(Tuning, NothingIsLoadedWhileAKernelMayBeWaiting) {
  load([](format::module& module) {
    std::string& text = module.targets[0].ptx;
    text.insert(text.find("ret;"), "ld.volatile.global.u32 %r2, [%r1]; ");
  });
  fake().is_slow = true;
  const stream waiting;
  const auto enqueue = [&] { kernel->enqueue(waiting, target.data(), 1, {1024, 256}); };
  enqueue();
  enqueue();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  enqueue();
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "ld.param", kernel->last_text);

  waiting.synchronize();
  detail::wait_for_specialization();
  enqueue();
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "ld.param", kernel->last_text);
  waiting.synchronize();
  EXPECT_EQ(target.to_vector()[0], 4);
}

TEST_F(Tuning, GraphsGetTheBestSoFarAndAreNotTimed) {
  load();
  const stream captured({.blocking = false});
  for (launch(); launch() && last != "quick 256";) {
  }
  void* made = nullptr;
  driver.cuStreamBeginCapture(captured.native_handle(), 0);
  for (int count = 0; count < 100; ++count) {
    const detail::foreign_capture_scope scope(detail::state_of(captured));
    launch(captured);
    EXPECT_EQ(last, "add 256");
  }
  driver.cuStreamEndCapture(captured.native_handle(), &made);
  driver.cuGraphDestroy(made);
  settle();
  EXPECT_EQ(last, "quick 128");
}

TEST_F(Tuning, AGridThatWasResidentStaysSo) {
  fake().active_blocks = [](const std::string& text) { return text == ptx ? 103 : 102; };
  load([](format::module& module) { module.targets[0].kernels[0].needs.cooperates = true; });
  for (int count = 0; count < 60; ++count) {
    launch();
    EXPECT_EQ(kernel->last_text, ptx);
  }
  fake().active_blocks = nullptr;
}

TEST_F(Cuda, UnreadableModuleNamesTheCause) {
  const std::string bytes = format::encode({});
  const detail::module_record record{bytes.data(), bytes.size() - 1, nullptr, nullptr, nullptr, 0};
  __kernelc_register(&record);
  EXPECT_ERROR(error, "truncated", occupancy(add, 1));
  __kernelc_unregister(&record);
  EXPECT_ERROR(launch_error, "not a kernel", occupancy(add, 1));
}

TEST_F(Cuda, HardwareFaultSaysWhatToDo) {
  const stream faulted;
  fake().failure = detail::cuda::error_illegal_address;
  fake().fail_in = 1;
  const std::string text = thrown<driver_error>([&] { faulted.synchronize(); });
  for (const char* part : {"(700)", "restart", "--check"})
    EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text);
}

TEST_F(Cuda, WatchdogIsNotTakenForABadIndex) {
  const stream ended;
  fake().failure = detail::cuda::error_launch_timeout;
  fake().fail_in = 1;
  const std::string text = thrown<driver_error>([&] { ended.synchronize(); });
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "watchdog", text);
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "index", text);
}

/// Runs `action` in a process that has not used a device yet, and returns its exit status.
int in_new_process(const std::function<int()>& action) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0)
    _exit(action());
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST(CudaStart, FallsBackOnlyWithoutAGpuAndOnlyIfAllowed) {
  use_fake_driver();
  enum { on_cpu, on_first_gpu, on_second_gpu, driver_failed, refused };
  const auto outcome = [](const char* setting, int init_result) {
    return in_new_process([&]() -> int {
      setenv("KERNELC_DEVICE", setting, 1);
      fake().init_result = init_result;
      try {
        return current_device().kind() == device_kind::cpu ? on_cpu : on_first_gpu + current_device().index();
      } catch (const driver_error&) {
        return driver_failed;
      } catch (const error&) {
        return refused;
      }
    });
  };
  EXPECT_EQ(outcome("", 0), on_first_gpu);
  EXPECT_EQ(outcome("cuda:1", 0), on_second_gpu);
  EXPECT_EQ(outcome("cuda:2", 0), driver_failed);
  EXPECT_EQ(outcome("cpu", 999), on_cpu);
  EXPECT_EQ(outcome("", detail::cuda::error_no_device), on_cpu);
  EXPECT_EQ(outcome("", detail::cuda::error_stub_library), on_cpu);
  EXPECT_EQ(outcome("", 999), driver_failed);
  EXPECT_EQ(outcome("cuda", detail::cuda::error_no_device), driver_failed);
  EXPECT_EQ(outcome("gpu", 0), refused);
}

/// Uses every part of the back end, and says whether the result is right.
bool use_everything() {
  const test_kernel kernel;
  const stream work({.priority = 1});
  buffer<int> values(std::vector<int>(70'000, 1));
  event start;
  event stop;
  start.record(work);
  detail::state_of(work).failure_address();
  kernel.enqueue(work, values.data(), 2, {.shared_bytes = 60'000});
  const graph twice([&] { kernel.enqueue(work, values.data(), 4); });
  twice.run_async(work);
  module::from_ptx(ptx).function("add").launch_async(work, {}, values, 8);
  stop.record(work);
  current_stream().join(work);
  return values.to_vector()[0] == 15 && elapsed_ms(start, stop) > 0 && work.is_done();
}

TEST(CudaWarmUp, KernelsAreCompiledWhileTheDeviceStarts) {
  use_fake_driver();
  fake().version = 12000;
  const test_kernel kernel;
  auto target = buffer<int>::zeros(1);
  detail::wait_for_specialization();
  EXPECT_EQ(fake().compilations, 1);
  kernel.enqueue(current_stream(), target.data(), 1);
  EXPECT_EQ(target.to_vector()[0], 1);
  EXPECT_EQ(fake().compilations, 1);
}

TEST(CudaFaults, EachCallFailsInTurn) {
  use_fake_driver();
  setenv("KERNELC_SPECIALIZE", "0", 1);
  enum { passed, no_call_left, wrong_result, wrong_exception, not_usable, leaked };
  const auto attempt = [](long call) -> int {
    int outcome = passed;
    // On a thread, whose default stream then goes too.
    std::thread([&] {
      fake().failure = call % 2 == 0 ? 999 : detail::cuda::error_out_of_memory;
      fake().fail_in = call;
      try {
        outcome = use_everything() ? passed : wrong_result;
      } catch (const out_of_memory&) {
        outcome = call % 2 != 0 ? passed : wrong_exception;
      } catch (const driver_error& failure) {
        outcome = failure.code() == 999 || fake().failed_call == "cuInit" ? passed : wrong_exception;
      }
      if (fake().fail_in.exchange(0) != 0)
        outcome = no_call_left;
      if (!use_everything())
        outcome = not_usable;
    }).join();
    mem_trim();
    // Events are kept for fences.
    const bool leaks = fake().allocations + fake().streams + fake().graphs + fake().modules != 0 ||
                       fake().events > 8 || (call % 16 < 2 && __lsan_do_recoverable_leak_check() != 0);
    return leaks ? leaked : outcome;
  };
  long call = 1;
  for (int outcome = passed; outcome != no_call_left; ++call) {
    outcome = in_new_process([&] { return attempt(call); });
    ASSERT_TRUE(outcome == passed || outcome == no_call_left) << "outcome " << outcome << " at call " << call;
  }
  EXPECT_GT(call, 100);
}

} // namespace
