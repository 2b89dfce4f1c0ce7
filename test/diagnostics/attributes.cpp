// RUN: %kernelc -c %s -o %t.o -Xclang -verify -Wno-vla-cxx-extension
[[kernel]] int variable; // expected-error {{[[kernel]] applies only to a function}}
[[shared]] int global;   // expected-error {{[[shared]] applies only to a local variable}}
[[host_only]] int loose; // expected-error {{[[host_only]] applies only to a non-static data member}}
[[kernelc::launch_bounds(32)]] int bounded; // expected-error {{launch bounds apply only to a kernel}}

struct owner {
  // expected-error@+2 {{a kernel cannot be a non-static member function or a lambda}}
  // expected-note@+1 {{make it static, or call kernelc::parallel_for}}
  [[kernel]] void method() {}
  [[kernel]] static void fine() {}
};

void locals(int& in) {
  [[shared]] int& reference = in; // expected-error {{a [[shared]] variable cannot be a reference}}
  // expected-error@+2 {{a [[shared]] array needs a constant size}}
  // expected-note@+1 {{use kernelc::dynamic_shared<T>() for a size chosen at launch}}
  [[shared]] int sized[in];
}

struct packed {
  [[host_only]] int flag : 1; // expected-error {{a [[host_only]] member cannot be a bit-field or part of a union}}
};
