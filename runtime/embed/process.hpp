// Running another program.
#pragma once

#include <string>
#include <vector>

namespace kernelc::detail {

/// `name` as an absolute path, looked up in `$PATH` if it has no slash. Empty if there is no such program.
std::string find_program(const std::string& name);

/// Runs `command` with no shell, its output going to the file `log`. Returns how it failed, or nothing.
std::string run_program(std::vector<std::string> command, const std::string& log);

} // namespace kernelc::detail
