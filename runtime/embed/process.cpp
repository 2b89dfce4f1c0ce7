#include "embed/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <system_error>

namespace kernelc::detail {
namespace {

std::string if_runnable(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored) || access(path.c_str(), X_OK) != 0)
    return {};
  return canonical(path, ignored);
}

std::string wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    // An application that ignores SIGCHLD, or reaps every child itself, leaves no status. The child has
    // ended all the same, and the caller finds out from its output whether it succeeded.
    if (errno != EINTR)
      return {};
  }
  if (WIFSIGNALED(status))
    return "was ended by signal " + std::to_string(WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? "" : "exited with status " + std::to_string(WEXITSTATUS(status));
}

} // namespace

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos)
    return if_runnable(name);
  const char* setting = std::getenv("PATH");
  for (std::string_view rest = setting != nullptr ? setting : ""; !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(folder.size() + 1, rest.size()));
    if (std::string found = if_runnable(std::filesystem::path(folder) / name); !found.empty())
      return found;
  }
  return {};
}

std::string run_program(std::vector<std::string> command, const std::string& log) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command)
    words.push_back(word.data());
  words.push_back(nullptr);

  // posix_spawn runs no fork handlers, so it is safe beside the driver's threads and our own.
  posix_spawn_file_actions_t files;
  int problem = posix_spawn_file_actions_init(&files);
  pid_t child = 0;
  if (problem == 0) {
    problem = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (problem == 0)
      problem = posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(),
                                                 O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (problem == 0)
      problem = posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    if (problem == 0)
      problem = posix_spawn(&child, words[0], &files, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&files);
  }
  if (problem != 0)
    return "could not be started: " + std::generic_category().message(problem);
  return wait_for(child);
}

} // namespace kernelc::detail
