#include "check.hpp"

int total = 0;
int doubled(int value) { return 2 * value; }

int main() { CHECK_EQ(total, 42); }
