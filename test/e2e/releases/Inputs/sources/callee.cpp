// A function, a variable and a class that a kernel of another file uses.
#include "stored.hpp"

namespace {

class square : public shape {
public:
  explicit square(int side) : side_(side) {}
  int area() const override { return side_ * side_; }

private:
  int side_;
};

} // namespace

int offset = 1000;

int scaled(int value) { return (3 * value) + offset; }

shape* make_square(int side) { return new square(side); }
