#include "cli/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>

namespace gpuplan {
namespace {

// Each returns errno, or 0.
int WriteAll(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) text.remove_prefix(static_cast<size_t>(written));
  }
  return 0;
}

int WriteInPlace(const std::string& path, std::string_view text) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  const int error = WriteAll(descriptor, text);
  close(descriptor);
  return error;
}

// Holds back Ctrl-C and the like, so that they cannot leave the temporary file behind.
class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before_);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

int WriteAndSync(int descriptor, std::string_view text, mode_t mode) {
  const int error = WriteAll(descriptor, text);
  return error == 0 && (fchmod(descriptor, mode) != 0 || fsync(descriptor) != 0) ? errno : error;
}

// On Linux a file can be written before it has a name, so that not even SIGKILL leaves a part of it.
bool WriteThenName([[maybe_unused]] const std::filesystem::path& path, [[maybe_unused]] std::string_view text,
                   [[maybe_unused]] mode_t mode) {
#ifdef O_TMPFILE
  const int descriptor = open((path.parent_path() / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (descriptor < 0) return false;
  const bool named = WriteAndSync(descriptor, text, mode) == 0 &&
                     linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", descriptor).c_str(), AT_FDCWD,
                            path.c_str(), AT_SYMLINK_FOLLOW) == 0;
  close(descriptor);
  return named;
#else
  return false;
#endif
}

int WriteAndRename(const std::filesystem::path& path, std::string_view text, mode_t mode) {
  const SignalsHeld held;
  std::string temporary = (path.parent_path() / fmt::format(".gpuplan-{}", getpid())).string();
  int error = 0;
  if (!WriteThenName(temporary, text, mode)) {
    const int descriptor = mkstemp(temporary.append("-XXXXXX").data());
    if (descriptor < 0) return errno;
    error = WriteAndSync(descriptor, text, mode);
    close(descriptor);
  }
  if (error == 0 && rename(temporary.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) unlink(temporary.c_str());
  return error;
}

mode_t ModeOfNewFiles() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

Status WriteStatus(std::string_view target, int error) {
  if (error == 0) return Ok();
  return BadInput(fmt::format("cannot write {}: {}", target, std::generic_category().message(error)),
                  "Check that the folder exists, may be written and has room.");
}

}  // namespace

Status WriteToStdout(std::string_view text) {
  const int error = WriteAll(STDOUT_FILENO, text);
  return WriteStatus("the output", error == EPIPE ? 0 : error);
}

Status WriteWholeFile(const std::string& path, std::string_view text) {
  struct stat existing{};
  if (stat(path.c_str(), &existing) != 0) {
    return WriteStatus(path, WriteAndRename(path, text, ModeOfNewFiles()));
  }
  // A device or a pipe cannot be replaced, and a link should stay a link.
  if (!S_ISREG(existing.st_mode)) return WriteStatus(path, WriteInPlace(path, text));
  std::error_code unresolved;
  const std::filesystem::path target = std::filesystem::canonical(path, unresolved);
  return WriteStatus(path,
                     unresolved ? unresolved.value() : WriteAndRename(target, text, existing.st_mode & 0777));
}

}  // namespace gpuplan
