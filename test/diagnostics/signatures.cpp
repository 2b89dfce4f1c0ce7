// RUN: %kernelc -c %s -o %t.o -Xclang -verify
#include <string>
#include <vector>

// expected-error@+2 {{a kernel must return void, not 'int'}}
// expected-note@+1 {{write the result through a reference parameter}}
[[kernel]] int returns() { return 1; }

// expected-error@+2 {{a kernel cannot take a C-style variable argument list}}
// expected-note@+1 {{use a parameter pack}}
[[kernel]] void variadic(int, ...) {}

// expected-error@+1 {{kernel parameter 'v' of type 'std::vector<float>' owns memory, so it cannot be passed by value; take it as 'const std::vector<float>&'}}
[[kernel]] void owning(std::vector<float> v) {}

struct named {
  std::string name;
};
template <class T> [[kernel]] void generic(T value) {} // expected-error {{'value' of type 'named' owns memory}}
template void generic<named>(named);

struct guard {
  ~guard();
};
[[kernel]] void destroyed(guard g) {} // expected-error {{'g' of type 'guard' has a destructor, so it cannot be passed by value}}

[[kernel, kernelc::launch_bounds(2048)]] void crowded() {} // expected-error {{a launch bound must be an integer constant from 1 to 1024}}

// expected-error@+1 {{a kernel cannot be consteval or have versions for several processors}}
[[kernel]] consteval void immediate() {}

struct huge {
  char bytes[1 << 30];
};
[[kernel]] void heavy(huge h) {} // expected-error {{a kernel's by-value parameters must take less than 1 GB}}
