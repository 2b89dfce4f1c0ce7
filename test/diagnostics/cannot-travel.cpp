// RUN: %kernelc -c %s -o %t.o -Xclang -verify
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <memory_resource>
#include <mutex>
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
// expected-error@+2 {{'s.meshes[].materials[].second.lock' of type 'std::mutex' cannot travel to the device: it is a mutex}}
// expected-note@+1 {{mark the member [[host_only]]}}
[[kernel]] void nested(const scene& s) {}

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
// expected-note@+1 {{use std::variant}}
[[kernel]] void ambiguous(either e) {}

// expected-error-re@+2 {{its allocator 'std::pmr::polymorphic_allocator<int>' is unknown{{$}}}}
// expected-note@+1 {{use std::allocator}}
[[kernel]] void allocator(std::pmr::vector<int>& v) {}

// expected-error@+2 {{it does not say how much it points to}}
// expected-note@+1 {{__to_gpu__}}
[[kernel]] void array(std::unique_ptr<int[]>& p) {}

// expected-error@+2 {{it hides the type of what it holds}}
// expected-note@+1 {{pass the lambda}}
[[kernel]] void erased(const std::function<void()>& f) {}

struct hidden;
// expected-error@+2 {{it is incomplete in this file}}
// expected-note@+1 {{include its definition}}
[[kernel]] void opaque(hidden& h) {}
