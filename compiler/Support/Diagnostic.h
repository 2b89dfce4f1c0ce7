// Errors found in IR and tables. They hold plain positions because the device link has no source manager.
#pragma once

#include <string>
#include <vector>

namespace kernelc {

struct Location {
  std::string File;
  unsigned Line = 0;
  unsigned Column = 0;

  bool operator==(const Location &) const = default;
};

struct Message {
  Location Where;
  std::string Text;
};

struct Diagnostic {
  Message Error;
  std::vector<Message> Notes;
};

} // namespace kernelc
