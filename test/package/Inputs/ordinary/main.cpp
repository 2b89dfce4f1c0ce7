#include <kernelc/kernelc.hpp>

int square(int x);

[[kernel]] void square_in_place(int& x) { x = square(x); }

int main() {
  int x = 7;
  kernelc::launch(square_in_place, kernelc::cover(1, 1), x);
  return x == 49 ? 0 : 1;
}
