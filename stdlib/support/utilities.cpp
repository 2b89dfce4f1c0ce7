// The arithmetic and sorting of <cstdlib>. glibc's header stays out, since it has inline forms of some.

#include <cstddef>
#include <utility>

using std::size_t;

namespace kernelc::support {

template <class Integer>
struct division {
  Integer quotient;
  Integer remainder;
};

using comparison = int (*)(const void*, const void*);

namespace {

class untyped_array {
public:
  untyped_array(void* start, size_t size, comparison compare)
      : start_(static_cast<char*>(start)), size_(size), compare_(compare) {}

  void swap(size_t i, size_t j) const {
    for (size_t byte = 0; byte < size_; ++byte)
      std::swap(at(i)[byte], at(j)[byte]);
  }

  void sift_down(size_t root, size_t count) const {
    for (size_t child = 2 * root + 1; child < count; child = 2 * root + 1) {
      if (child + 1 < count && is_less(child, child + 1))
        ++child;
      if (!is_less(root, child))
        return;
      swap(std::exchange(root, child), child);
    }
  }

private:
  [[nodiscard]] char* at(size_t i) const { return start_ + i * size_; }
  [[nodiscard]] bool is_less(size_t i, size_t j) const { return compare_(at(i), at(j)) < 0; }

  char* start_;
  size_t size_;
  comparison compare_;
};

} // namespace

#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"
extern "C" {

int abs(int x) { return x < 0 ? -x : x; }
long labs(long x) { return x < 0 ? -x : x; }
long long llabs(long long x) { return labs(x); }
long imaxabs(long x) { return labs(x); }
division<int> div(int x, int y) { return {x / y, x % y}; }
division<long> ldiv(long x, long y) { return {x / y, x % y}; }
division<long> lldiv(long long x, long long y) { return ldiv(x, y); }

/// A heap sort, which needs neither a stack nor memory.
void qsort(void* start, size_t count, size_t size, comparison compare) {
  const untyped_array array(start, size, compare);
  for (size_t root = count / 2; root-- != 0;)
    array.sift_down(root, count);
  while (count > 1) {
    array.swap(0, --count);
    array.sift_down(0, count);
  }
}

void* bsearch(const void* key, const void* start, size_t count, size_t size, comparison compare) {
  for (size_t first = 0; first < count;) {
    const size_t middle = first + (count - first) / 2;
    const char* element = static_cast<const char*>(start) + middle * size;
    const int order = compare(key, element);
    if (order == 0)
      return const_cast<char*>(element);
    if (order < 0)
      count = middle;
    else
      first = middle + 1;
  }
  return nullptr;
}
}

} // namespace kernelc::support
