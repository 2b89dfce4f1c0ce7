// RUN: %kernelc -c %s -o %t.o -Xclang -verify
// expected-error@+1 {{kernel 'greedy' uses 262144 bytes of [[shared]] memory; no device has more than 232448 for a block}}
[[kernel]] void greedy(int i, float& out) {
  [[shared]] float tile[65536];
  out = tile[i];
}
