// RUN: %kernelc -c %s -o %t.o -Xclang -verify
[[kernel]] void tables(int& out, int which) {
  [[shared]] int a[4];
  [[shared]] int b[4];
  static int* const fixed[] = {a, b};
  // expected-error@+2 {{a static variable that can change cannot start with the address of shared memory, which each block has for itself}}
  // expected-note@+1 {{make it const, or an ordinary local variable}}
  static int* changing[] = {a, b};
  // expected-error@+2 {{a static variable that can change cannot start with the address of shared memory}}
  // expected-note@+1 {{make it const}}
  static int* const* indirect = fixed;
  out = *changing[which] + *indirect[which];
}

[[kernel]] void page(char& out) {
  // expected-error@+1 {{shared memory is aligned to at most 1024 bytes, but this variable needs 4096}}
  [[shared]] alignas(4096) char bytes[16];
  out = bytes[0];
}
