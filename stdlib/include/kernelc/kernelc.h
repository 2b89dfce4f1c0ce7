/* The C interface, for applications and language bindings that load kernels and run them by name. Any thread
 * may call any function, and none throws. */
#ifndef KERNELC_KERNELC_H
#define KERNELC_KERNELC_H

/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-identifier-naming) */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kernelc_status {
  KERNELC_OK = 0,
  KERNELC_ERROR = 1, /* Any other cause, such as a file that cannot be loaded. */
  KERNELC_INVALID_ARGUMENT = 2,
  KERNELC_NOT_FOUND = 3, /* No kernel has that name. */
  KERNELC_COMPILE_ERROR = 4,
  KERNELC_LAUNCH_ERROR = 5,
  KERNELC_MARSHAL_ERROR = 6,
  KERNELC_OUT_OF_MEMORY = 7,
  KERNELC_KERNEL_ERROR = 8,
  KERNELC_DRIVER_ERROR = 9
} kernelc_status;

/* The text of this thread's last failure, valid until its next one. */
const char* kernelc_last_error(void);

/* The application's own CUDA context and stream. Each hook may be null, and is asked at each call of this
 * interface, on the calling thread. CUDA only. */
typedef struct kernelc_hooks {
  void* (*context)(void* user); /* A CUcontext, or null for the current device's primary context. */
  void* (*stream)(void* user);  /* A CUstream of that context; null is CUDA's null stream. */
  void* user;
} kernelc_hooks;

/* Copies the hooks, for all threads. Null removes them. */
kernelc_status kernelc_set_hooks(const kernelc_hooks* hooks);

/* The same hooks, and one more. */
typedef struct kernelc_hooks_v2 {
  void* (*context)(void* user);
  void* (*stream)(void* user);
  void* user;
  /* Follows each call of `context`, with its answer, when the function that asked is about to return. */
  void (*release_context)(void* user, void* context);
} kernelc_hooks_v2;

/* Sets `hooks`, or removes them if that is null, and in the same step stores the earlier ones in `earlier`,
 * unless that is null. */
kernelc_status kernelc_exchange_hooks(const kernelc_hooks_v2* hooks, kernelc_hooks_v2* earlier);
kernelc_status kernelc_get_hooks(kernelc_hooks_v2* hooks);

/* Any CUdevice_attribute of the device in use, by its number or by a name such as "warp_size". */
kernelc_status kernelc_attribute(int number, int* value);
kernelc_status kernelc_attribute_by_name(const char* name, int* value);

typedef struct kernelc_module kernelc_module;

/* A shared library that kernelc built. */
kernelc_status kernelc_load_library(const char* path, kernelc_module** loaded);
/* C++ source, compiled by an installed kernelc through the disk cache. `flags` is null, or ends with a null.
 */
kernelc_status kernelc_load_source(const char* source, const char* const* flags, kernelc_module** loaded);
/* PTX text. CUDA only. */
kernelc_status kernelc_load_ptx(const char* ptx, kernelc_module** loaded);
/* Takes null too. Work that was enqueued from the module must have ended. */
kernelc_status kernelc_unload(kernelc_module* loaded);

typedef struct kernelc_config {
  unsigned grid[3];
  unsigned block[3];
  size_t shared_bytes;
} kernelc_config;

typedef enum kernelc_argument_kind {
  KERNELC_VALUE = 0, /* For a parameter taken by value: `data` points to that value. */
  KERNELC_MEMORY = 1 /* For a span, a pointer or a reference: `data` is the memory that it refers to. */
} kernelc_argument_kind;

typedef struct kernelc_argument {
  kernelc_argument_kind kind;
  const void* data;
  size_t bytes;
} kernelc_argument;

/* Returns when the kernel has ended and host memory that it wrote is back. */
kernelc_status kernelc_run(kernelc_module* loaded, const char* name, const kernelc_config* config,
                           const kernelc_argument* arguments, size_t count);
/* Only enqueues; the kernel's failure is the result of `kernelc_synchronize`. */
kernelc_status kernelc_run_async(kernelc_module* loaded, const char* name, const kernelc_config* config,
                                 const kernelc_argument* arguments, size_t count);
kernelc_status kernelc_synchronize(void);

typedef struct kernelc_buffer kernelc_buffer;

kernelc_status kernelc_allocate(size_t bytes, kernelc_buffer** made);
/* The range stays the caller's. On a GPU it must be device memory; the CPU device takes any. */
kernelc_status kernelc_wrap(void* device_pointer, size_t bytes, kernelc_buffer** made);
/* Ends a buffer made by `kernelc_wrap` and gives its pointer back; `device_pointer` may be null. */
kernelc_status kernelc_detach(kernelc_buffer* buffer, void** device_pointer);
/* Ends any buffer, and frees its memory unless it was wrapped. Takes null too. */
kernelc_status kernelc_free(kernelc_buffer* buffer);
/* The buffer's device memory, ready to be passed. */
kernelc_argument kernelc_buffer_argument(const kernelc_buffer* buffer);
/* Copy `bytes` at `offset` within the buffer, after the stream's work. Complete on return. */
kernelc_status kernelc_write(kernelc_buffer* buffer, size_t offset, const void* source, size_t bytes);
kernelc_status kernelc_read(const kernelc_buffer* buffer, size_t offset, void* destination, size_t bytes);

/* Page-locked host memory, aligned to 256 bytes; null for no bytes. */
kernelc_status kernelc_allocate_pinned(size_t bytes, void** made);
/* Takes null too. */
kernelc_status kernelc_free_pinned(void* memory);
/* Gives the memory that the pools hold unused back to the system. `freed_bytes` may be null. */
kernelc_status kernelc_trim(size_t* freed_bytes);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size,readability-identifier-naming) */

#endif
