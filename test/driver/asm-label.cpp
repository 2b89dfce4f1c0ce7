// A second declaration gives a function another symbol, as glibc's headers do. Taking its address must not
// make the host's code forget that.
// RUN: %kernelc -S -emit-llvm %s -o - | FileCheck %s --implicit-check-not=@plain
// CHECK: declare {{.*}} @labelled(

extern "C" int plain(int);
extern "C" int plain(int) asm("labelled");

inline auto address() { return &plain; }

int main() { return address()(0); }
