// Only a kernel that can fail or allocate carries the means to.
// RUN: %kernelc --emit=ptx --report %s -o %t.ptx 2>&1 | FileCheck %s --check-prefixes=CHECK,PLAIN
// RUN: not grep trap %t.ptx
// RUN: %ptxas %t.ptx
// RUN: %kernelc --emit=ptx --report --check %s -o %t.ptx 2>&1 | FileCheck %s --check-prefixes=CHECK,CHECKED
// RUN: %ptxas %t.ptx
#include <vector>

// CHECK-LABEL: kernel plain
// CHECK-NEXT: in (const std::vector<int> &): to the device only
// CHECK-NEXT: unused (std::vector<int> &): to the device only
// CHECK-NEXT: out (std::vector<int> &): to the device and back
// CHECK-NEXT: shared memory: 0 bytes
// PLAIN-NEXT: can fail: no; heap: no
// CHECKED-NEXT: can fail: yes; heap: no
[[kernel]] void plain(const std::vector<int>& in, std::vector<int>& unused, std::vector<int>& out) {
  out[0] = in[0] + unused[0];
}

// CHECK-LABEL: kernel grows
// CHECK: can fail: yes; heap: yes
[[kernel]] void grows(std::vector<int>& out) { out.push_back(1); }
