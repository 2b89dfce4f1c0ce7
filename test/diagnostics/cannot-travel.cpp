// RUN: %kernelc -std=c++23 -c %s -o %t.o -Xclang -verify -Wno-vla-cxx-extension -D_GLIBCXX_USE_CXX11_ABI=0
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <string>
#include <vector>

struct material {
  std::mutex lock;
};
struct mesh {
  std::map<int, material> materials;
};
struct scene {
  std::vector<mesh> meshes;
};
// expected-error@+2 {{'s.meshes[].materials[].second.lock' of type 'std::mutex' cannot travel to the device: it is a mutex, which exists only on the host}}
// expected-note@+1 {{mark the member [[host_only]], or pass only the data that the kernel needs}}
[[kernel]] void nested(const scene& s) {}

struct service {
  std::mutex first, second;
  std::vector<std::ofstream> logs, traces;
  material front, back;
  std::unique_ptr<service> next;
};
// expected-error-re@+7 {{'s.first' {{.*}} it is a mutex}}
// expected-note@+6 {{mark the member [[host_only]]}}
// expected-note-re@+5 {{'s.second' {{.*}} it is a mutex}}
// expected-note-re@+4 {{'s.logs[]' {{.*}} it is a stream}}
// expected-note-re@+3 {{'s.traces[]' {{.*}} it is a stream}}
// expected-note-re@+2 {{'s.front.lock' {{.*}} it is a mutex}}
// All are listed at once, and each member of a class only once.
[[kernel]] void several(service& s) {}

struct logger {
  std::ofstream file;
};
// expected-error-re@+2 {{'l.file' {{.*}} it is a stream}}
// expected-note@+1 {{[[host_only]]}}
[[kernel]] void stream(logger& l) {}

union either {
  int* pointer;
  long number;
};
// expected-error@+2 {{it is a union with pointers}}
// expected-note@+1 {{use std::variant, or mark the member [[host_only]]}}
[[kernel]] void ambiguous(either e) {}

// expected-error-re@+2 {{its allocator 'std::pmr::polymorphic_allocator<int>' is unknown{{$}}}}
// expected-note@+1 {{use std::allocator or kernelc::pinned_allocator}}
[[kernel]] void allocator(std::pmr::vector<int>& v) {}

// expected-error@+2 {{it does not say how much it points to}}
// expected-note@+1 {{use a std::vector, or give the class that holds it a __to_gpu__ trait}}
[[kernel]] void array(std::shared_ptr<void>& p) {}

// expected-error@+2 {{it hides the type of what it holds}}
// expected-note@+1 {{pass the lambda or object itself}}
[[kernel]] void erased(const std::move_only_function<void()>& f) {}

struct hidden;
// expected-error@+2 {{it is incomplete in this file}}
// expected-note@+1 {{include its definition, or mark the member [[host_only]]}}
[[kernel]] void opaque(hidden& h) {}

// expected-error@+2 {{its deleter is unknown}}
// expected-note@+1 {{a __to_gpu__ trait, or mark it [[host_only]]}}
[[kernel]] void deleter(std::unique_ptr<int, void (*)(int*)>& p) {}

// expected-error@+2 {{its layout is not that of libstdc++'s default mode}}
// expected-note@+1 {{build with libstdc++, and without _GLIBCXX_DEBUG}}
[[kernel]] void old_layout(std::string& s) {}

// expected-error@+2 {{its size is not a constant}}
// expected-note@+1 {{use a std::vector or a std::span}}
[[kernel]] void sized(int n, int (&row)[n]) {}

template <class T> struct broken {
  typename T::absent member; // expected-error {{cannot be used prior to '::'}}
};
// expected-note@* {{in instantiation of}}
// expected-error@+2 {{its definition has errors}}
// expected-note@+1 {{correct those first}}
[[kernel]] void invalid(broken<int>& b) {}
