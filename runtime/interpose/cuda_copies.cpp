// CUDA's copies. A fault inside one cannot be served, since fetching needs a lock that the copy holds.
//
// CUDA's runtime, static or shared, and every library built on it, loads the driver with `dlopen`, asks
// `dlsym` for `cuGetProcAddress`, and asks that for the rest. So this file stands in for those two, and
// answers for each copy with a *relay*: a function that makes the host's memory ready, and calls the
// driver's. For programs that link the driver, it also defines the copies by name.
#include "interpose/pinned_range.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

namespace kernelc::interpose {
namespace {

/// No function here has more parameters, and all of them are integers or pointers.
using word = std::uintptr_t;
using arguments = std::array<word, 9>;
#define KERNELC_WORDS word a, word b, word c, word d, word e, word f, word g, word h, word i
using driver_function = int (*)(KERNELC_WORDS);
/// Calls the driver's function, with whatever has to go before and after.
using relay = int (*)(driver_function, const arguments&);

constexpr int cuda_not_initialized = 3;
constexpr std::size_t rest_of_block = ~std::size_t{0};

int call(driver_function function, const arguments& given) { return std::apply(function, given); }

template <class T>
T field(word structure, std::size_t offset) {
  T value;
  std::memcpy(&value, pointer_to(structure + offset), sizeof value);
  return value;
}

/// Takes the positions of the arguments. A device's address or an array's handle is in no large block.
template <int Destination, int Source, int Size>
int copy_bytes(driver_function function, const arguments& given) {
  const pinned_range source(pointer_to(given[Source]), given[Size], host_access::read);
  const pinned_range destination(pointer_to(given[Destination]), given[Size], host_access::write);
  return call(function, given);
}

/// For `CUDA_MEMCPY2D` and `CUDA_MEMCPY3D`. Takes the offsets of the two memory types, each of which is
/// followed by a host pointer and a unified one.
template <std::size_t Source, std::size_t Destination>
int copy_described(driver_function function, const arguments& given) {
  const auto pointer_at = [&](std::size_t type) -> const void* {
    constexpr int host_type = 1;
    constexpr int unified_type = 4;
    const int kind = given[0] != 0 ? field<int>(given[0], type) : 0;
    return kind == host_type || kind == unified_type
               ? field<const void*>(given[0], type + (kind == host_type ? 1 : 2) * sizeof(word))
               : nullptr;
  };
  const pinned_range source(pointer_at(Source), rest_of_block, host_access::read);
  const pinned_range destination(pointer_at(Destination), rest_of_block, host_access::write);
  return call(function, given);
}

/// (destinations, sources, sizes, count, ...)
int copy_batch(driver_function function, const arguments& given) {
  for (std::size_t i = 0; i < given[3] && given[0] != 0 && given[1] != 0 && given[2] != 0; ++i) {
    const auto size = field<std::size_t>(given[2], i * sizeof(word));
    expose(field<const void*>(given[1], i * sizeof(word)), size, host_access::read);
    expose(field<const void*>(given[0], i * sizeof(word)), size, host_access::write);
  }
  return call(function, given);
}

/// (count, operations, ...), where each is a `CUDA_MEMCPY3D_BATCH_OP`.
int copy_described_batch(driver_function function, const arguments& given) {
  constexpr std::size_t operation_size = 112;
  constexpr std::size_t source_pointer = 8;
  constexpr std::size_t destination_pointer = 48;
  for (std::size_t i = 0; i < given[0] && given[1] != 0; ++i) {
    const word operation = given[1] + i * operation_size;
    expose(field<const void*>(operation, source_pointer), rest_of_block, host_access::read);
    expose(field<const void*>(operation, destination_pointer), rest_of_block, host_access::write);
  }
  return call(function, given);
}

/// The copy engine reads registered memory whatever its protection, so such a block no longer stays.
int register_memory(driver_function function, const arguments& given) {
  keep_on_host(pointer_to(given[0]));
  return call(function, given);
}

void* with_relay(std::string_view name, void* function);

/// (name, where to put the function, ...)
int get_function(driver_function function, const arguments& given) {
  const int code = call(function, given);
  if (auto* result = static_cast<void**>(pointer_to(given[1])); code == 0 && result != nullptr)
    *result = with_relay(static_cast<const char*>(pointer_to(given[0])), *result);
  return code;
}

struct relayed_function {
  std::string_view name; ///< Without the suffixes of its versions.
  relay how;
};

constexpr relayed_function relayed_functions[] = {
    {"cuMemcpy", copy_bytes<0, 1, 2>},
    {"cuMemcpyAsync", copy_bytes<0, 1, 2>},
    {"cuMemcpyHtoD", copy_bytes<0, 1, 2>},
    {"cuMemcpyHtoDAsync", copy_bytes<0, 1, 2>},
    {"cuMemcpyDtoH", copy_bytes<0, 1, 2>},
    {"cuMemcpyDtoHAsync", copy_bytes<0, 1, 2>},
    {"cuMemcpyHtoA", copy_bytes<0, 2, 3>},
    {"cuMemcpyHtoAAsync", copy_bytes<0, 2, 3>},
    {"cuMemcpyAtoH", copy_bytes<0, 1, 3>},
    {"cuMemcpyAtoHAsync", copy_bytes<0, 1, 3>},
    {"cuMemcpy2D", copy_described<16, 72>},
    {"cuMemcpy2DUnaligned", copy_described<16, 72>},
    {"cuMemcpy2DAsync", copy_described<16, 72>},
    {"cuMemcpy3D", copy_described<32, 120>},
    {"cuMemcpy3DAsync", copy_described<32, 120>},
    {"cuMemcpy3DPeer", copy_described<32, 120>},
    {"cuMemcpy3DPeerAsync", copy_described<32, 120>},
    {"cuMemcpyBatchAsync", copy_batch},
    {"cuMemcpy3DBatchAsync", copy_described_batch},
    {"cuMemHostRegister", register_memory},
    {"cuGetProcAddress", get_function},
};

relay relay_for(std::string_view name) {
  const auto* found =
      std::ranges::find(relayed_functions, name.substr(0, name.find('_')), &relayed_function::name);
  return found != std::end(relayed_functions) ? found->how : nullptr;
}

// Each function of the driver's that has been asked for takes a slot, and with it the entry point of that
// slot. There is one for every version of a function, with and without per-thread streams.
constexpr std::size_t slot_count = 6 * std::size(relayed_functions);

struct slot {
  std::atomic<void*> function;
  std::atomic<relay> how;
};
constinit std::array<slot, slot_count> slots{};

template <std::size_t Slot>
int enter_slot(KERNELC_WORDS) {
  return slots[Slot].how.load()(reinterpret_cast<driver_function>(slots[Slot].function.load()),
                                {a, b, c, d, e, f, g, h, i});
}

constexpr auto entry_points = []<std::size_t... Slot>(std::index_sequence<Slot...>) {
  return std::array<driver_function, slot_count>{enter_slot<Slot>...};
}(std::make_index_sequence<slot_count>());

void* with_relay(std::string_view name, void* function) {
  const relay how = relay_for(name);
  if (how == nullptr || function == nullptr ||
      std::ranges::count(entry_points, reinterpret_cast<driver_function>(function)) != 0)
    return function;
  for (std::size_t i = 0; i < slot_count; ++i) {
    void* holder = nullptr;
    if (slots[i].function.compare_exchange_strong(holder, function) || holder == function) {
      slots[i].how = how;
      return reinterpret_cast<void*>(entry_points[i]);
    }
  }
  refuse("the CUDA driver has more versions of its copies than expected");
}

void* find_in_library(void* library, const char* name) {
  return with_relay(name, library_dlsym()(library, name));
}

/// The driver may have been loaded for one library alone, where `RTLD_NEXT` does not look.
int call_by_name(std::atomic<void*>& known, const char* name, const arguments& given) {
  if (known == nullptr)
    if (void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD))
      known = find_in_library(driver, name);
  return known != nullptr ? call(reinterpret_cast<driver_function>(known.load()), given)
                          : cuda_not_initialized;
}

} // namespace

/// Says which function answers a call of `dlsym`.
extern "C" [[gnu::used]] symbol_finder kernelc_choose_dlsym(void* library, const char* name) {
  const bool is_relayed = library != RTLD_NEXT && library != RTLD_DEFAULT && relay_for(name) != nullptr;
  return is_relayed ? find_in_library : library_dlsym();
}

// The C library's `dlsym` searches from where its caller lies, so it has to be jumped to.
__asm__(R"(
  .pushsection .text
  .weak dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
  endbr64
  sub $24, %rsp
  .cfi_adjust_cfa_offset 24
  mov %rdi, (%rsp)
  mov %rsi, 8(%rsp)
  call kernelc_choose_dlsym
  mov (%rsp), %rdi
  mov 8(%rsp), %rsi
  add $24, %rsp
  .cfi_adjust_cfa_offset -24
  jmp *%rax
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");

#define KERNELC_BY_NAME(name)                                                                                \
  KERNELC_REPLACE(int, name, KERNELC_WORDS) {                                                                \
    static constinit std::atomic<void*> known = nullptr;                                                     \
    return call_by_name(known, #name, {a, b, c, d, e, f, g, h, i});                                          \
  }
// The suffixes are those for per-thread default streams.
#define KERNELC_WAITING_COPY(name) KERNELC_BY_NAME(name) KERNELC_BY_NAME(name##_ptds)
#define KERNELC_ENQUEUED_COPY(name) KERNELC_BY_NAME(name) KERNELC_BY_NAME(name##_ptsz)

KERNELC_WAITING_COPY(cuMemcpy)
KERNELC_WAITING_COPY(cuMemcpyHtoD_v2)
KERNELC_WAITING_COPY(cuMemcpyDtoH_v2)
KERNELC_WAITING_COPY(cuMemcpyHtoA_v2)
KERNELC_WAITING_COPY(cuMemcpyAtoH_v2)
KERNELC_WAITING_COPY(cuMemcpy2D_v2)
KERNELC_WAITING_COPY(cuMemcpy2DUnaligned_v2)
KERNELC_WAITING_COPY(cuMemcpy3D_v2)
KERNELC_WAITING_COPY(cuMemcpy3DPeer)
KERNELC_ENQUEUED_COPY(cuMemcpyAsync)
KERNELC_ENQUEUED_COPY(cuMemcpyHtoDAsync_v2)
KERNELC_ENQUEUED_COPY(cuMemcpyDtoHAsync_v2)
KERNELC_ENQUEUED_COPY(cuMemcpyHtoAAsync_v2)
KERNELC_ENQUEUED_COPY(cuMemcpyAtoHAsync_v2)
KERNELC_ENQUEUED_COPY(cuMemcpy2DAsync_v2)
KERNELC_ENQUEUED_COPY(cuMemcpy3DAsync_v2)
KERNELC_ENQUEUED_COPY(cuMemcpy3DPeerAsync)
KERNELC_ENQUEUED_COPY(cuMemcpyBatchAsync)
KERNELC_ENQUEUED_COPY(cuMemcpyBatchAsync_v2)
KERNELC_ENQUEUED_COPY(cuMemcpy3DBatchAsync)
KERNELC_ENQUEUED_COPY(cuMemcpy3DBatchAsync_v2)
KERNELC_BY_NAME(cuMemHostRegister_v2)
KERNELC_BY_NAME(cuGetProcAddress)
KERNELC_BY_NAME(cuGetProcAddress_v2)

} // namespace kernelc::interpose
