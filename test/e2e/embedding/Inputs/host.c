/* A C program that embeds kernelc. Usage: host LIBRARY */
#include <kernelc/kernelc.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect(int line, kernelc_status got, kernelc_status wanted, const char* text) {
  if (got == wanted && strstr(kernelc_last_error(), text) != NULL)
    return;
  fprintf(stderr, "line %d: status %d, not %d; last error: %s\n", line, got, wanted, kernelc_last_error());
  abort();
}
#define OK(...) expect(__LINE__, (__VA_ARGS__), KERNELC_OK, "")
#define FAILS(status, text, ...) expect(__LINE__, (__VA_ARGS__), status, text)
#define CHECK(condition) OK((condition) ? KERNELC_OK : KERNELC_ERROR)
#define VALUE(x) {KERNELC_VALUE, &(x), sizeof(x)}
#define MEMORY(x) {KERNELC_MEMORY, &(x), sizeof(x)}

static const kernelc_config one = {{1, 1, 1}, {1, 1, 1}, 0};
static const kernelc_config warp = {{1, 1, 1}, {32, 1, 1}, 0};
static const float three = 3;
static const float x[3] = {1, 2, 3};

static void host_memory_travels(kernelc_module* kernels) {
  float y[3] = {0};
  const kernelc_argument spans[] = {VALUE(three), MEMORY(x), MEMORY(y)};
  OK(kernelc_run(kernels, "scale", &warp, spans, 3));
  CHECK(y[0] == 3 && y[2] == 9);
  FAILS(KERNELC_MARSHAL_ERROR, "y", kernelc_run_async(kernels, "scale", &warp, spans, 3));
}

static void buffers_and_wrapped_pointers(kernelc_module* kernels) {
  kernelc_buffer *owner, *wrapped;
  OK(kernelc_allocate(4 * sizeof(float), &owner));
  char* memory = (char*)kernelc_buffer_argument(owner).data;
  OK(kernelc_wrap(memory + sizeof(float), sizeof x, &wrapped));
  const kernelc_argument spans[] = {VALUE(three), MEMORY(x), kernelc_buffer_argument(wrapped)};
  OK(kernelc_run_async(kernels, "scale", &warp, spans, 3));
  OK(kernelc_synchronize());
  void* detached = NULL;
  OK(kernelc_detach(wrapped, &detached));
  CHECK(detached == memory + sizeof(float));
  float last = 0;
  OK(kernelc_read(owner, 3 * sizeof(float), &last, sizeof last));
  CHECK(last == 9);

  const struct {
    int first;
    double second;
  } terms = {1, 0.5};
  const int more = 10;
  double total = 0;
  OK(kernelc_write(owner, 0, &more, sizeof more));
  const kernelc_argument mixed[] = {VALUE(terms), kernelc_buffer_argument(owner), MEMORY(total)};
  OK(kernelc_run(kernels, "ns::combine", &one, mixed, 3));
  CHECK(total == 111.5);

  FAILS(KERNELC_ERROR, "16", kernelc_read(owner, 13, &last, sizeof last));
  FAILS(KERNELC_INVALID_ARGUMENT, "kernelc_wrap", kernelc_detach(owner, &detached));
  FAILS(KERNELC_ERROR, "overrun", kernelc_wrap(memory, (size_t)1 << 40, &wrapped));
  CHECK(wrapped == NULL);
  FAILS(KERNELC_OUT_OF_MEMORY, "", kernelc_allocate((size_t)1 << 55, &wrapped));
  OK(kernelc_free(owner));
}

static void mistakes_are_codes(kernelc_module* kernels) {
  const int code = 1;
  const double wide = 1;
  const kernelc_config too_wide = {{1, 1, 1}, {2048, 1, 1}, 0};
  const kernelc_argument good[] = {VALUE(code), VALUE(code)};
  const kernelc_argument wrong_size[] = {VALUE(wide)};
  const kernelc_argument wrong_kind[] = {MEMORY(code), VALUE(code)};
  const kernelc_argument ragged[] = {VALUE(three), MEMORY(x), {KERNELC_MEMORY, x, 5}};
  FAILS(KERNELC_NOT_FOUND, "'absent'", kernelc_run(kernels, "absent", &one, NULL, 0));
  FAILS(KERNELC_INVALID_ARGUMENT, "takes 1 argument", kernelc_run(kernels, "fail", &one, good, 2));
  FAILS(KERNELC_INVALID_ARGUMENT, "'code'", kernelc_run(kernels, "fail", &one, wrong_size, 1));
  FAILS(KERNELC_INVALID_ARGUMENT, "KERNELC_VALUE", kernelc_run(kernels, "fail", &one, wrong_kind, 1));
  FAILS(KERNELC_INVALID_ARGUMENT, "'y'", kernelc_run(kernels, "scale", &one, ragged, 3));
  FAILS(KERNELC_INVALID_ARGUMENT, "C cannot", kernelc_run(kernels, "append<int>", &one, wrong_kind, 2));
  FAILS(KERNELC_INVALID_ARGUMENT, "overloaded", kernelc_run(kernels, "twice", &one, wrong_kind, 1));
  FAILS(KERNELC_INVALID_ARGUMENT, "null", kernelc_run(NULL, "fail", &one, good, 1));
  FAILS(KERNELC_LAUNCH_ERROR, "1024", kernelc_run(kernels, "fail", &too_wide, good, 1));
  FAILS(KERNELC_KERNEL_ERROR, "asked to fail", kernelc_run(kernels, "fail", &one, good, 1));
  OK(kernelc_run_async(kernels, "fail", &one, good, 1));
  FAILS(KERNELC_KERNEL_ERROR, "asked to fail", kernelc_synchronize());
  FAILS(KERNELC_ERROR, "absent.so", kernelc_load_library("absent.so", &kernels));
}

static const char ptx[] = ".version 7.8\n.target sm_75\n.address_size 64\n"
                          ".visible .entry store(.param .u64 target, .param .u32 number) {\n"
                          "  .reg .u64 a; .reg .u32 v;\n"
                          "  ld.param.u64 a, [target]; ld.param.u32 v, [number]; st.u32 [a], v; ret;\n}\n";

struct application {
  void *context, *stream;
  int asked;
};
static void* context_hook(void* user) { return ((struct application*)user)->context; }
static void* stream_hook(void* user) {
  ++((struct application*)user)->asked;
  return ((struct application*)user)->stream;
}

static void* driver(const char* name) { return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name); }

static void in_the_applications_context(kernelc_module* kernels) {
  struct application own = {0};
  void *current = &own, *memory = NULL, *owner = NULL;
  CHECK(((int (*)(void**, unsigned, int))driver("cuCtxCreate_v2"))(&own.context, 0, 0) == 0);
  CHECK(((int (*)(void**, unsigned))driver("cuStreamCreate"))(&own.stream, 1) == 0);
  CHECK(((int (*)(void**, size_t))driver("cuMemAlloc_v2"))(&memory, sizeof(int)) == 0);
  CHECK(((int (*)(void**))driver("cuCtxPopCurrent_v2"))(&current) == 0);
  OK(kernelc_set_hooks(&(kernelc_hooks){context_hook, stream_hook, &own}));
  mistakes_are_codes(kernels);
  host_memory_travels(kernels);
  buffers_and_wrapped_pointers(kernels);

  kernelc_module* assembly;
  kernelc_buffer *wrapped, *allocated;
  OK(kernelc_load_ptx(ptx, &assembly));
  OK(kernelc_wrap(memory, sizeof(int), &wrapped));
  int number = 42, got = 0;
  const kernelc_argument arguments[] = {kernelc_buffer_argument(wrapped), VALUE(number)};
  const kernelc_argument on_host[] = {MEMORY(got), VALUE(number)};
  const kernelc_argument swapped[] = {VALUE(number), kernelc_buffer_argument(wrapped)};
  OK(kernelc_run(assembly, "store", &one, arguments, 2));
  OK(kernelc_read(wrapped, 0, &got, sizeof got));
  CHECK(got == 42 && own.asked > 0);
  FAILS(KERNELC_NOT_FOUND, "'absent'", kernelc_run(assembly, "absent", &one, arguments, 2));
  FAILS(KERNELC_MARSHAL_ERROR, "host memory", kernelc_run(assembly, "store", &one, on_host, 2));
  FAILS(KERNELC_INVALID_ARGUMENT, "store", kernelc_run(assembly, "store", &one, swapped, 2));
  OK(kernelc_detach(wrapped, NULL));
  OK(kernelc_unload(assembly));
  FAILS(KERNELC_DRIVER_ERROR, "", kernelc_load_ptx("not PTX", &assembly));

  OK(kernelc_allocate(1, &allocated));
  const int context_attribute = 1;
  CHECK(((int (*)(void**, int, const void*))driver("cuPointerGetAttribute"))(
            &owner, context_attribute, kernelc_buffer_argument(allocated).data) == 0);
  CHECK(owner == own.context);
  OK(kernelc_free(allocated));
  OK(kernelc_set_hooks(NULL));
}

static void attributes_pinned_memory_and_trimming(void) {
  int value = 0;
  OK(kernelc_attribute(1, &value));
  CHECK(value == 1024);
  OK(kernelc_attribute_by_name("warp_size", &value));
  CHECK(value == 32);
  FAILS(KERNELC_ERROR, "'absent'", kernelc_attribute_by_name("absent", &value));

  void* pinned;
  kernelc_buffer* buffer;
  size_t freed = 0;
  OK(kernelc_trim(NULL));
  OK(kernelc_allocate_pinned(1 << 20, &pinned));
  OK(kernelc_allocate(1 << 20, &buffer));
  OK(kernelc_write(buffer, 0, memset(pinned, 1, 1 << 20), 1 << 20));
  OK(kernelc_free(buffer));
  OK(kernelc_free_pinned(pinned));
  FAILS(KERNELC_ERROR, "already freed", kernelc_free_pinned(pinned));
  OK(kernelc_trim(&freed));
  CHECK(freed >= 2 << 20);
  OK(kernelc_trim(&freed));
  CHECK(freed == 0);
}

struct lock {
  int taken, released;
};
static void* take_context(void* user) {
  struct lock* lock = user;
  CHECK(lock->taken++ == lock->released);
  return NULL;
}
static void release_context(void* user, void* context) {
  struct lock* lock = user;
  CHECK(context == NULL && ++lock->released == lock->taken);
}

static void the_context_is_released_after_each_call(kernelc_module* kernels) {
  struct lock lock = {0, 0};
  struct application own = {0};
  kernelc_hooks_v2 earlier, now;
  OK(kernelc_set_hooks(&(kernelc_hooks){context_hook, NULL, &own}));
  OK(kernelc_exchange_hooks(&(kernelc_hooks_v2){take_context, NULL, &lock, release_context}, &earlier));
  CHECK(earlier.context == context_hook && earlier.user == &own && earlier.release_context == NULL);
  OK(kernelc_synchronize());
  FAILS(KERNELC_NOT_FOUND, "'absent'", kernelc_run(kernels, "absent", &one, NULL, 0));
  OK(kernelc_trim(NULL));
  CHECK(lock.released == 3);

  OK(kernelc_exchange_hooks(&earlier, NULL));
  OK(kernelc_get_hooks(&now));
  CHECK(now.context == context_hook && now.user == &own);
  OK(kernelc_exchange_hooks(NULL, NULL));
  OK(kernelc_get_hooks(&now));
  CHECK(now.context == NULL);
}

static void cuda_only_parts_say_so(void) {
  kernelc_module* assembly;
  struct application own = {&own, NULL, 0};
  FAILS(KERNELC_ERROR, "CUDA", kernelc_load_ptx(ptx, &assembly));
  OK(kernelc_set_hooks(&(kernelc_hooks){context_hook, NULL, &own}));
  FAILS(KERNELC_ERROR, "CUDA", kernelc_synchronize());
  OK(kernelc_set_hooks(NULL));
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  kernelc_module* kernels;
  OK(kernelc_load_library(argv[1], &kernels));
  mistakes_are_codes(kernels);
  host_memory_travels(kernels);
  buffers_and_wrapped_pointers(kernels);
  attributes_pinned_memory_and_trimming();
  the_context_is_released_after_each_call(kernels);
  const char* device = getenv("KERNELC_DEVICE");
  if (device != NULL && strcmp(device, "cpu") == 0)
    cuda_only_parts_say_so();
  else
    in_the_applications_context(kernels);
  OK(kernelc_unload(kernels));
  CHECK(dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) == NULL);
  return 0;
}
