// `__nv_atomic_load_n` and its relatives, which take a memory order. Each is Clang's builtin of the same
// name, and so holds for the widest scope, whichever is asked for.
#pragma once

#include <type_traits>

enum {
  __NV_ATOMIC_RELAXED = __ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME = __ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE = __ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE = __ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL = __ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST = __ATOMIC_SEQ_CST,
};

enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM,
};

#define KERNELC_DETAIL_ORDERED                                                                               \
  template <class T, class Value = std::remove_cv_t<T>>                                                      \
  [[gnu::always_inline]] inline

KERNELC_DETAIL_ORDERED void __nv_atomic_load(T* address, std::type_identity_t<Value>* result, int order,
                                             int /*scope*/ = 0) {
  __atomic_load(address, result, order);
}
KERNELC_DETAIL_ORDERED void __nv_atomic_store(T* address, std::type_identity_t<Value>* value, int order,
                                              int /*scope*/ = 0) {
  __atomic_store(address, value, order);
}
KERNELC_DETAIL_ORDERED void __nv_atomic_exchange(T* address, Value* value, Value* old, int order,
                                                 int /*scope*/ = 0) {
  __atomic_exchange(address, value, old, order);
}
KERNELC_DETAIL_ORDERED bool __nv_atomic_compare_exchange(T* address, Value* expected, Value* value,
                                                         bool /*is_weak*/, int success, int failure,
                                                         int /*scope*/ = 0) {
  return __atomic_compare_exchange(address, expected, value, false, success, failure);
}

KERNELC_DETAIL_ORDERED Value __nv_atomic_load_n(T* address, int order, int /*scope*/ = 0) {
  Value result;
  __atomic_load(address, &result, order);
  return result;
}
KERNELC_DETAIL_ORDERED void __nv_atomic_store_n(T* address, std::type_identity_t<Value> value, int order,
                                                int /*scope*/ = 0) {
  __atomic_store(address, &value, order);
}
KERNELC_DETAIL_ORDERED Value __nv_atomic_exchange_n(T* address, std::type_identity_t<Value> value, int order,
                                                    int /*scope*/ = 0) {
  Value old;
  __atomic_exchange(address, &value, &old, order);
  return old;
}
KERNELC_DETAIL_ORDERED bool __nv_atomic_compare_exchange_n(T* address, Value* expected,
                                                           std::type_identity_t<Value> value,
                                                           bool /*is_weak*/, int success, int failure,
                                                           int /*scope*/ = 0) {
  return __atomic_compare_exchange(address, expected, &value, false, success, failure);
}

#define KERNELC_DETAIL_UPDATE(name)                                                                          \
  KERNELC_DETAIL_ORDERED Value __nv_atomic_fetch_##name(T* address, std::type_identity_t<Value> value,       \
                                                        int order, int /*scope*/ = 0) {                      \
    return __atomic_fetch_##name(address, value, order);                                                     \
  }                                                                                                          \
  KERNELC_DETAIL_ORDERED void __nv_atomic_##name(T* address, std::type_identity_t<Value> value, int order,   \
                                                 int /*scope*/ = 0) {                                        \
    __atomic_fetch_##name(address, value, order);                                                            \
  }

KERNELC_DETAIL_UPDATE(add)
KERNELC_DETAIL_UPDATE(sub)
KERNELC_DETAIL_UPDATE(and)
KERNELC_DETAIL_UPDATE(or)
KERNELC_DETAIL_UPDATE(xor)
KERNELC_DETAIL_UPDATE(min)
KERNELC_DETAIL_UPDATE(max)

#undef KERNELC_DETAIL_UPDATE
#undef KERNELC_DETAIL_ORDERED

[[gnu::always_inline]] inline void __nv_atomic_thread_fence(int order, int /*scope*/ = 0) {
  __atomic_thread_fence(order);
}
