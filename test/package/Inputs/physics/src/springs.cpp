#include "stiffness.hpp"

int spring_force() { return stiffness; }
