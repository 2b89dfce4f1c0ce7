// `rand`, the `drand48` family and `std::random_device`. Each thread has its own state, which starts from its
// place in the grid and from the launch's identity.

#include <kernelc/detail/abi.hpp>

#include <cstdint>

namespace kernelc::support {
namespace {

using std::uint64_t;

/// The step and the output function of SplitMix64.
constexpr uint64_t golden_step = 0x9E3779B97F4A7C15;
uint64_t mix(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

/// The rank of the thread's block in the grid, or of the thread in its block.
uint64_t rank(int position, int extent) {
  return __kernelc_special(position) + __kernelc_special(extent) * (__kernelc_special(position + 1) +
                                                                    uint64_t{__kernelc_special(extent + 1)} *
                                                                        __kernelc_special(position + 2));
}

/// One generator's state in one thread.
class generator_state {
public:
  /// `launch` is used unless the program has given a seed.
  uint64_t& get(uint64_t launch, uint64_t generator) {
    if (!is_seeded_) {
      constexpr uint64_t largest_block = 1024;
      const uint64_t thread = rank(detail::special_block, detail::special_grid_dim) * largest_block +
                              rank(detail::special_thread, detail::special_block_dim);
      seed(mix(mix(launch * golden_step + generator) ^ thread));
    }
    return value_;
  }

  void seed(uint64_t value) {
    value_ = value;
    is_seeded_ = true;
  }

private:
  uint64_t value_ = 0;
  bool is_seeded_ = false;
};

thread_local generator_state rand_state;
thread_local generator_state rand48_state;
thread_local generator_state device_state;

/// POSIX gives this recurrence.
uint64_t step_48(uint64_t& state) { return state = (state * 0x5DEECE66D + 0xB) & 0xFFFF'FFFF'FFFF; }
uint64_t next_48() { return step_48(rand48_state.get(__kernelc_launch.number, 2)); }

uint64_t next_48(unsigned short* words) {
  uint64_t state = words[0] | uint64_t{words[1]} << 16 | uint64_t{words[2]} << 32;
  step_48(state);
  for (int i = 0; i < 3; ++i)
    words[i] = static_cast<unsigned short>(state >> 16 * i);
  return state;
}

double as_fraction(uint64_t bits) { return static_cast<double>(bits) * 0x1p-48; }
long as_unsigned(uint64_t bits) { return static_cast<long>(bits >> 17); }
long as_signed(uint64_t bits) { return static_cast<std::int32_t>(bits >> 16); }

/// How a `std::random_device` starts.
struct entropy_source {
  void* file;
  void* function;
  int descriptor;
};

} // namespace

extern "C" {

int rand() { return static_cast<int>(mix(rand_state.get(__kernelc_launch.number, 1) += golden_step) >> 33); }
void srand(unsigned seed) { rand_state.seed(mix(seed)); }
long random() { return rand(); }
void srandom(unsigned seed) { srand(seed); }

/// Gives the numbers that glibc gives: 11, 10 and 10 bits from three steps of the C standard's sample
/// generator.
int rand_r(unsigned* state) {
  unsigned result = 0;
  for (int step = 0; step < 3; ++step) {
    const unsigned bits = step == 0 ? 11 : 10;
    *state = *state * 1103515245 + 12345;
    result = result << bits | (*state >> 16 & ((1U << bits) - 1));
  }
  return static_cast<int>(result);
}

void srand48(long seed) { rand48_state.seed(uint64_t{static_cast<std::uint32_t>(seed)} << 16 | 0x330E); }
double drand48() { return as_fraction(next_48()); }
long lrand48() { return as_unsigned(next_48()); }
long mrand48() { return as_signed(next_48()); }
double erand48(unsigned short* state) { return as_fraction(next_48(state)); }
long nrand48(unsigned short* state) { return as_unsigned(next_48(state)); }
long jrand48(unsigned short* state) { return as_signed(next_48(state)); }
}

// The members of `std::random_device`, by their symbols, since <random> would bring glibc's `rand` with it.
void open_device(void* self, const void* token) __asm__(
    "_ZNSt13random_device7_M_initERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE");
void close_device(void* self) __asm__("_ZNSt13random_device7_M_finiEv");
unsigned read_device(void* self) __asm__("_ZNSt13random_device9_M_getvalEv");
double entropy_of_device(const void* self) __asm__("_ZNKSt13random_device13_M_getentropyEv");

/// If the object comes back to the host, using it there throws.
void open_device(void* self, const void*) { *static_cast<entropy_source*>(self) = {nullptr, nullptr, -1}; }
void close_device(void*) {}
unsigned read_device(void*) {
  return static_cast<unsigned>(mix(device_state.get(__kernelc_launch.entropy, 3) += golden_step));
}
double entropy_of_device(const void*) { return 0; }

} // namespace kernelc::support
