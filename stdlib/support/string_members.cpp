// The one member of `std::string` that libstdc++ 13 and later keep out of line. It is defined by its symbols,
// because this library serves every version, whichever it is built against.

#include <cstddef>

using std::size_t;

namespace {

template <class Letter>
void move_letters(Letter* to, const Letter* from, size_t count) {
  __builtin_memmove(to, from, count * sizeof(Letter));
}

/// Replaces `removed` letters at `place`, which `following` more follow, with letters of the same string. The
/// string has room for the result.
template <class Letter>
void replace_from_within(Letter* place, size_t removed, const Letter* source, size_t added,
                         size_t following) {
  const Letter* const tail = place + removed;
  if (added <= removed) {
    move_letters(place, source, added);
    move_letters(place + added, tail, following);
    return;
  }
  // Making room moves that part of the source which lies in the tail.
  move_letters(place + added, tail, following);
  const size_t before_tail = source < tail ? static_cast<size_t>(tail - source) : 0;
  const size_t unmoved = before_tail < added ? before_tail : added;
  move_letters(place, source, unmoved);
  if (unmoved != added)
    move_letters(place + unmoved, source + unmoved + (added - removed), added - unmoved);
}

} // namespace

#define KERNELC_REPLACE_COLD(Letter, code)                                                                   \
  void replace_cold(void*, Letter*, size_t, const Letter*, size_t,                                           \
                    size_t) __asm__("_ZNSt7__cxx1112basic_stringI" code "St11char_traitsI" code "ESaI" code  \
                                    "EE15_M_replace_coldEP" code "mPK" code "mm");                           \
  void replace_cold(void*, Letter* place, size_t removed, const Letter* source, size_t added,                \
                    size_t following) {                                                                      \
    replace_from_within(place, removed, source, added, following);                                           \
  }

KERNELC_REPLACE_COLD(char, "c")
KERNELC_REPLACE_COLD(wchar_t, "w")
