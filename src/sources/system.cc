#include "sources/system.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <thread>

#include "base/limits.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): POSIX has no header for it.

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

struct Child {
  pid_t pid = 0;
  int output = -1;
};

std::vector<char*> Pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> MergedEnvironment(const std::vector<std::string>& extra) {
  std::vector<std::string> merged;
  for (char** variable = environ; *variable != nullptr; ++variable) merged.emplace_back(*variable);
  for (const std::string& variable : extra) {
    std::erase_if(merged, [&](const std::string& old) {
      return old.starts_with(variable.substr(0, variable.find('=') + 1));
    });
    merged.push_back(variable);
  }
  return merged;
}

Result<Child> Spawn(const Program& program) {
  // Otherwise a child of another thread could inherit the pipe before it is marked, and keep it open.
  static std::mutex spawning;
  const std::scoped_lock lock(spawning);
  std::array<int, 2> pipe_ends{};
  if (pipe(pipe_ends.data()) != 0) return Unavailable("cannot make a pipe", "Raise the limit on open files.");
  for (const int end : pipe_ends) fcntl(end, F_SETFD, FD_CLOEXEC);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, pipe_ends[1], STDOUT_FILENO);
  if (!program.interactive) {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  std::vector<std::string> argv = program.argv;
  std::vector<std::string> env = MergedEnvironment(program.env);
  Child child{.output = pipe_ends[0]};
  const int error = posix_spawnp(&child.pid, argv[0].c_str(), &actions, nullptr, Pointers(argv).data(),
                                 Pointers(env).data());
  posix_spawn_file_actions_destroy(&actions);
  close(pipe_ends[1]);
  if (error == 0) return child;
  close(child.output);
  return Unavailable(fmt::format("cannot run {}: {}", argv[0], std::generic_category().message(error)),
                     program.if_missing.empty() ? "Install it, or correct its path." : program.if_missing);
}

// Reads until the child exits, which may be long before a process that it left behind closes the pipe.
// Returns its status, or nothing if it ran out of time or printed too much.
std::optional<int> Collect(const Child& child, std::optional<Time> deadline, std::string& output) {
  std::optional<int> exited;
  while ((!deadline || Now() < *deadline) && output.size() < limits::kLineBytes) {
    pollfd waiting{child.output, POLLIN, 0};
    std::array<char, 4096> buffer{};
    const bool readable = poll(&waiting, 1, exited ? 0 : 20) > 0;
    const ssize_t count = readable ? read(child.output, buffer.data(), buffer.size()) : 0;
    if (count > 0) {
      output.append(buffer.data(), static_cast<size_t>(count));
    } else if (exited) {
      break;
    } else if (int status = 0; waitpid(child.pid, &status, WNOHANG) == child.pid) {
      exited = status;
    } else if (readable) {
      std::this_thread::sleep_for(2ms);
    }
  }
  return exited;
}

}  // namespace

Time Now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Result<std::string> RunProgram(const Program& program, Duration timeout) {
  static std::mutex terminal;
  std::unique_lock turn(terminal, std::defer_lock);
  if (program.interactive) turn.lock();

  ASSIGN_OR_RETURN(const Child child, Spawn(program));
  std::string output;
  const bool unlimited = program.interactive || timeout == Duration::zero();
  const std::optional<int> status =
      Collect(child, unlimited ? std::nullopt : std::optional(Now() + timeout), output);
  close(child.output);
  constexpr const char* kTryIt = "Run it by hand to see why; you may need to log in again.";
  if (!status) {
    kill(child.pid, SIGKILL);
    waitpid(child.pid, nullptr, 0);
    if (output.size() >= limits::kLineBytes) {
      return Unavailable(fmt::format("{} printed too much", program.argv[0]), kTryIt);
    }
    return Unavailable(fmt::format("{} did not finish within {}", program.argv[0], FormatDuration(timeout)),
                       kTryIt);
  }
  if (*status == 0) return output;
  const std::string how = WIFEXITED(*status) ? fmt::format("exit code {}", WEXITSTATUS(*status)) : "a signal";
  return Unavailable(fmt::format("{} failed with {}", program.argv[0], how), kTryIt);
}

}  // namespace gpuplan
