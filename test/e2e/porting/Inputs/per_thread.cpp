#include <string>

thread_local std::string label(30, 'x');
thread_local int plain = 4;
