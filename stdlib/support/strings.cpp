// <cstring>, <strings.h>, <cwchar> and <cctype>, in the "C" locale. glibc's headers stay out: in C++ they
// declare overloads under these symbols.
//
// The loops stay rolled. They may end at any letter, so unrolling gains little, and a kernel that works on
// strings holds hundreds of copies of them.

#include <cstddef>

using std::size_t;

namespace {

constexpr size_t unlimited = ~size_t{0};

int order(char x, char y) { return static_cast<unsigned char>(x) - static_cast<unsigned char>(y); }
int order(wchar_t x, wchar_t y) { return x < y ? -1 : 1; }

template <class Letter>
size_t length(const Letter* text, size_t limit = unlimited) {
  size_t count = 0;
#pragma nounroll
  while (count != limit && text[count] != 0)
    ++count;
  return count;
}

template <bool StopsAtNull, class Letter>
int compare(const Letter* x, const Letter* y, size_t limit = unlimited) {
#pragma nounroll
  for (size_t i = 0; i != limit; ++i) {
    if (x[i] != y[i])
      return order(x[i], y[i]);
    if (StopsAtNull && x[i] == 0)
      break;
  }
  return 0;
}

template <bool StopsAtNull, class Letter>
Letter* find(const Letter* text, Letter wanted, size_t limit = unlimited) {
#pragma nounroll
  for (size_t i = 0; i != limit; ++i) {
    if (text[i] == wanted)
      return const_cast<Letter*>(text + i);
    if (StopsAtNull && text[i] == 0)
      break;
  }
  return nullptr;
}

/// Returns the end of the copy, where its null is.
template <class Letter>
Letter* copy(Letter* to, const Letter* from, size_t limit = unlimited) {
#pragma nounroll
  for (; limit != 0 && *from != 0; --limit)
    *to++ = *from++;
  *to = 0;
  return to;
}

/// The length of the leading letters that are, or are not, in `set`.
size_t run_length(const char* text, const char* set, bool is_member) {
  size_t count = 0;
  while (text[count] != 0 && (find<true>(set, text[count]) != nullptr) == is_member)
    ++count;
  return count;
}

const char* letters(const void* bytes) { return static_cast<const char*>(bytes); }
bool between(int letter, int first, int last) { return letter >= first && letter <= last; }

} // namespace

extern "C" {

// The compiler sends here those calls of the three that Clang did not make intrinsics.
void* __kernelc_memcpy(void* to, const void* from, size_t count) { return __builtin_memcpy(to, from, count); }
void* __kernelc_memmove(void* to, const void* from, size_t count) {
  return __builtin_memmove(to, from, count);
}
void* __kernelc_memset(void* to, int byte, size_t count) { return __builtin_memset(to, byte, count); }

int memcmp(const void* x, const void* y, size_t count) {
  return compare<false>(letters(x), letters(y), count);
}
int bcmp(const void* x, const void* y, size_t count) { return memcmp(x, y, count); }
void* memchr(const void* bytes, int wanted, size_t count) {
  return find<false>(letters(bytes), static_cast<char>(wanted), count);
}

void* memrchr(const void* bytes, int wanted, size_t count) {
  while (count-- != 0)
    if (letters(bytes)[count] == static_cast<char>(wanted))
      return const_cast<char*>(letters(bytes) + count);
  return nullptr;
}

void* rawmemchr(const void* bytes, int wanted) { return memchr(bytes, wanted, unlimited); }

void* memmem(const void* bytes, size_t size, const void* wanted, size_t count) {
  for (size_t start = 0; count <= size - start; ++start) {
    if (memcmp(letters(bytes) + start, wanted, count) == 0)
      return const_cast<char*>(letters(bytes) + start);
  }
  return nullptr;
}

void* mempcpy(void* to, const void* from, size_t count) {
  return static_cast<char*>(__builtin_memcpy(to, from, count)) + count;
}

void* memccpy(void* to, const void* from, int last, size_t limit) {
  const char* const found = letters(memchr(from, last, limit));
  void* const end = mempcpy(to, from, found != nullptr ? found + 1 - letters(from) : limit);
  return found != nullptr ? end : nullptr;
}

size_t strlen(const char* text) { return length(text); }
size_t strnlen(const char* text, size_t limit) { return length(text, limit); }
int strcmp(const char* x, const char* y) { return compare<true>(x, y); }
int strncmp(const char* x, const char* y, size_t limit) { return compare<true>(x, y, limit); }
int strcoll(const char* x, const char* y) { return strcmp(x, y); }
char* strchr(const char* text, int wanted) { return find<true>(text, static_cast<char>(wanted)); }
char* strrchr(const char* text, int wanted) {
  return static_cast<char*>(memrchr(text, wanted, length(text) + 1));
}
size_t strspn(const char* text, const char* set) { return run_length(text, set, true); }
size_t strcspn(const char* text, const char* set) { return run_length(text, set, false); }
char* stpcpy(char* to, const char* from) { return copy(to, from); }

char* strchrnul(const char* text, int wanted) {
  char* const found = strchr(text, wanted);
  return found != nullptr ? found : strchr(text, 0);
}

char* strpbrk(const char* text, const char* set) {
  text += strcspn(text, set);
  return *text != 0 ? const_cast<char*>(text) : nullptr;
}

char* strstr(const char* text, const char* wanted) {
  for (const size_t count = length(wanted); strncmp(text, wanted, count) != 0; ++text)
    if (*text == 0)
      return nullptr;
  return const_cast<char*>(text);
}

char* strcpy(char* to, const char* from) {
  copy(to, from);
  return to;
}

char* strncpy(char* to, const char* from, size_t count) {
  for (size_t i = 0; i < count; ++i)
    to[i] = *from != 0 ? *from++ : '\0';
  return to;
}

char* stpncpy(char* to, const char* from, size_t count) {
  return strncpy(to, from, count) + length(from, count);
}

char* strncat(char* to, const char* from, size_t limit) {
  copy(to + length(to), from, limit);
  return to;
}

char* strcat(char* to, const char* from) { return strncat(to, from, unlimited); }

size_t strxfrm(char* to, const char* from, size_t size) {
  if (size != 0)
    copy(to, from, size - 1);
  return length(from);
}

char* strtok_r(char* text, const char* separators, char** rest) {
  char* token = text != nullptr ? text : *rest;
  token += strspn(token, separators);
  *rest = token + strcspn(token, separators);
  if (**rest != 0)
    *(*rest)++ = 0;
  return *token != 0 ? token : nullptr;
}

char* strsep(char** rest, const char* separators) {
  char* const token = *rest;
  if (token != nullptr && (*rest = strpbrk(token, separators)) != nullptr)
    *(*rest)++ = 0;
  return token;
}

char* strtok(char* text, const char* separators) {
  static thread_local char* rest;
  return text != nullptr || rest != nullptr ? strtok_r(text, separators, &rest) : nullptr;
}

void* malloc(size_t bytes) noexcept;
int tolower(int c);

char* strndup(const char* text, size_t limit) {
  auto* const twin = static_cast<char*>(malloc(length(text, limit) + 1));
  copy(twin, text, limit);
  return twin;
}
char* strdup(const char* text) { return strndup(text, unlimited); }

int strncasecmp(const char* x, const char* y, size_t limit) {
  for (size_t i = 0; i < limit; ++i) {
    const int difference =
        tolower(static_cast<unsigned char>(x[i])) - tolower(static_cast<unsigned char>(y[i]));
    if (difference != 0 || x[i] == 0)
      return difference;
  }
  return 0;
}
int strcasecmp(const char* x, const char* y) { return strncasecmp(x, y, unlimited); }

char* strcasestr(const char* text, const char* wanted) {
  for (const size_t count = length(wanted); strncasecmp(text, wanted, count) != 0; ++text)
    if (*text == 0)
      return nullptr;
  return const_cast<char*>(text);
}

int strncasecmp_l(const char* x, const char* y, size_t limit, void*) { return strncasecmp(x, y, limit); }
int strcasecmp_l(const char* x, const char* y, void*) { return strcasecmp(x, y); }

void bcopy(const void* from, void* to, size_t count) { __builtin_memmove(to, from, count); }
void bzero(void* to, size_t count) { __builtin_memset(to, 0, count); }
void explicit_bzero(void* to, size_t count) { __builtin_memset(to, 0, count); }
char* index(const char* text, int wanted) { return strchr(text, wanted); }
char* rindex(const char* text, int wanted) { return strrchr(text, wanted); }
int ffs(int bits) { return __builtin_ffs(bits); }
int ffsl(long bits) { return __builtin_ffsl(bits); }
int ffsll(long long bits) { return __builtin_ffsll(bits); }

size_t wcslen(const wchar_t* text) { return length(text); }
int wcscmp(const wchar_t* x, const wchar_t* y) { return compare<true>(x, y); }
int wcsncmp(const wchar_t* x, const wchar_t* y, size_t limit) { return compare<true>(x, y, limit); }
wchar_t* wcschr(const wchar_t* text, wchar_t wanted) { return find<true>(text, wanted); }
int wmemcmp(const wchar_t* x, const wchar_t* y, size_t count) { return compare<false>(x, y, count); }
wchar_t* wmemchr(const wchar_t* text, wchar_t wanted, size_t count) {
  return find<false>(text, wanted, count);
}

wchar_t* wcscpy(wchar_t* to, const wchar_t* from) {
  copy(to, from);
  return to;
}

wchar_t* wmemmove(wchar_t* to, const wchar_t* from, size_t count) {
  __builtin_memmove(to, from, count * sizeof(wchar_t));
  return to;
}

wchar_t* wmemcpy(wchar_t* to, const wchar_t* from, size_t count) {
  __builtin_memcpy(to, from, count * sizeof(wchar_t));
  return to;
}

wchar_t* wmemset(wchar_t* to, wchar_t letter, size_t count) {
  for (size_t i = 0; i < count; ++i)
    to[i] = letter;
  return to;
}

int isdigit(int c) { return between(c, '0', '9'); }
int islower(int c) { return between(c, 'a', 'z'); }
int isupper(int c) { return between(c, 'A', 'Z'); }
int isalpha(int c) { return islower(c) | isupper(c); }
int isalnum(int c) { return isalpha(c) | isdigit(c); }
int isxdigit(int c) { return between(c, '0', '9') || between(c, 'a', 'f') || between(c, 'A', 'F'); }
int isblank(int c) { return c == ' ' || c == '\t'; }
int isspace(int c) { return c == ' ' || between(c, '\t', '\r'); }
int iscntrl(int c) { return between(c, 0, ' ' - 1) || c == '\x7f'; }
int isprint(int c) { return between(c, ' ', '~'); }
int isgraph(int c) { return between(c, '!', '~'); }
int ispunct(int c) { return isgraph(c) - isalnum(c); }
int isascii(int c) { return between(c, 0, '\x7f'); }
int toascii(int c) { return c & '\x7f'; }
int toupper(int c) { return islower(c) != 0 ? c - 'a' + 'A' : c; }
int tolower(int c) { return isupper(c) != 0 ? c - 'A' + 'a' : c; }
}
