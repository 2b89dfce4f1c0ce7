// RUN: %kernelc -c %s -o %t.o -Xclang -verify
[[kernel]] void fill(int* out) {
  // expected-error@+2 {{a [[shared]] variable cannot have an initialiser}}
  // expected-note@+1 {{assign it in one thread, then call sync_threads()}}
  [[shared]] int total = 0;
  *out = total;
}

void run(int* out) {
  fill(out); // expected-error {{kernel 'fill' cannot be called directly; use kernelc::launch(fill, config, arguments...)}}
}
