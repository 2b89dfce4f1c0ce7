// The parts of the C interface that need CUDA, against the stand-in for the driver.
#include "fake_driver/control.hpp"

#include <kernelc/device.hpp>
#include <kernelc/kernelc.h>

#include <dlfcn.h>
#include <gtest/gtest.h>

namespace {

struct application {
  void* context;
  void* stream;
};

TEST(CInterface, RunsPtxInTheApplicationsContextAndStream) {
  void* driver = dlopen(KERNELC_FAKE_DRIVER_DIR "/libcuda.so.1", RTLD_NOW);
  ASSERT_NE(driver, nullptr) << dlerror();
  fake_driver::control& fake =
      *reinterpret_cast<fake_driver::control* (*)()>(dlsym(driver, "fake_driver_control"))();
  setenv("KERNELC_DEVICE", "cuda", 1);
  fake.on_launch = [](const fake_driver::launch& launch) -> std::function<void()> {
    return [target = *static_cast<int**>(launch.parameters[0]),
            number = *static_cast<int*>(launch.parameters[1])] { *target = number; };
  };

  // Not on the default device, so the stream is accepted only if the context hook is honoured.
  const kernelc::stream theirs = [] {
    const kernelc::device_scope second(1);
    return kernelc::stream();
  }();
  application own{theirs.device().native_handle(), theirs.native_handle()};
  const kernelc_hooks hooks{[](void* user) { return static_cast<application*>(user)->context; },
                            [](void* user) { return static_cast<application*>(user)->stream; }, &own};
  ASSERT_EQ(kernelc_set_hooks(&hooks), KERNELC_OK);

  kernelc_module* code = nullptr;
  kernelc_buffer* memory = nullptr;
  ASSERT_EQ(
      kernelc_load_ptx(".version 7.8\n.visible .entry store(.param .u64 a, .param .u32 b) { ret; }", &code),
      KERNELC_OK)
      << kernelc_last_error();
  ASSERT_EQ(kernelc_allocate(sizeof(int), &memory), KERNELC_OK);
  const int zero = 0;
  ASSERT_EQ(kernelc_write(memory, 0, &zero, sizeof zero), KERNELC_OK);

  const int number = 42;
  const kernelc_config one{{1, 1, 1}, {1, 1, 1}, 0};
  kernelc_argument arguments[] = {kernelc_buffer_argument(memory), {KERNELC_VALUE, &number, sizeof number}};
  ASSERT_EQ(kernelc_run_async(code, "store", &one, arguments, 2), KERNELC_OK) << kernelc_last_error();
  // The stand-in's memory is the host's, and its work runs only when its stream is waited for.
  const int* stored = static_cast<const int*>(arguments[0].data);
  EXPECT_EQ(*stored, 0);
  theirs.synchronize();
  EXPECT_EQ(*stored, 42);
  EXPECT_EQ(kernelc::current_device().index(), 0);

  EXPECT_EQ(kernelc_run(code, "store", &one, arguments, 1), KERNELC_INVALID_ARGUMENT);
  EXPECT_EQ(kernelc_run(code, "absent", &one, arguments, 2), KERNELC_NOT_FOUND);
  arguments[0].data = &number;
  EXPECT_EQ(kernelc_run(code, "store", &one, arguments, 2), KERNELC_MARSHAL_ERROR);
  EXPECT_EQ(kernelc_free(memory), KERNELC_OK);
  EXPECT_EQ(kernelc_unload(code), KERNELC_OK);
  EXPECT_EQ(kernelc_set_hooks(nullptr), KERNELC_OK);
}

} // namespace
