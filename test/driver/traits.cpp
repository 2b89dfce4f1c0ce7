// RUN: %kernelc --emit=traits %s -o - | FileCheck %s
#include <mutex>
#include <string>
#include <vector>

struct entity {
  std::string name;
};

class mesh : entity {
  std::vector<float> vertices_;
  [[host_only]] std::mutex lock_;

public:
  int level = 0;
};

// CHECK: struct kernelc::marshal<mesh>
// CHECK-NEXT: static void __to_gpu__(const mesh& self, marshaller& m)
// CHECK-NEXT: m.__to_gpu__(static_cast<entity&>(self));
// CHECK-NEXT: m.__to_gpu__(self.vertices_); // offset 32: owns its elements of 'float'
// CHECK-NEXT: m.skip(self.lock_);
// CHECK-NEXT: m.copy(self.level);
// CHECK: static void __from_gpu__(mesh& self
// CHECK: static void __from_gpu_new__(mesh& self
// CHECK: m.construct(self.lock_);
// CHECK: struct kernelc::marshal<entity>
[[kernel]] void refine(mesh& m) { ++m.level; }
