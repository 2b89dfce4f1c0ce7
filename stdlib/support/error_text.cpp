// The texts of `errno`, with which C code reports a failure.

#include "failure.hpp"

#include <cerrno>

namespace kernelc::support {

extern const void* const error_file __asm__("stderr");

extern "C" {

int fprintf(const void* stream, const char* format, ...);

/// Knows the errors that can arise without a system call, in the host's words.
char* strerror(int number) {
  const auto text = [](const char* literal) { return const_cast<char*>(literal); };
  switch (number) {
  case 0:
    return text("Success");
  case ENOMEM:
    return text("Cannot allocate memory");
  case EINVAL:
    return text("Invalid argument");
  case EDOM:
    return text("Numerical argument out of domain");
  case ERANGE:
    return text("Numerical result out of range");
  case EOVERFLOW:
    return text("Value too large for defined data type");
  default:
    return text("Unknown error");
  }
}

/// One call prints the line, so that those of two threads do not mix.
KERNELC_IN_CALLER void perror(const char* subject) {
  const bool has_subject = subject != nullptr && *subject != '\0';
  fprintf(error_file, "%s%s%s\n", has_subject ? subject : "", has_subject ? ": " : "", strerror(errno));
}
}

} // namespace kernelc::support
