#include "sources/files/file.h"

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/limits.h"
#include "base/text.h"
#include "formats/config/settings_file.h"
#include "formats/text/text_source.h"

namespace gpuplan {
namespace {

Failure FileError(int error) {
  return BadInput(std::generic_category().message(error),
                  error == EACCES ? "Check the file's permissions." : "Check the path.");
}

}  // namespace

Result<FileSource> FileSource::Open(const std::string& path) {
  if (path == "-") return FileSource(File(stdin, [](std::FILE*) { return 0; }));
  File file(std::fopen(path.c_str(), "rbe"), [](std::FILE* open) { return std::fclose(open); });
  if (!file) return FileError(errno);
  return FileSource(std::move(file));
}

Result<std::string_view> FileSource::Next() {
  const size_t count = std::fread(buffer_.data(), 1, buffer_.size(), file_.get());
  if (std::ferror(file_.get()) != 0) return FileError(errno);
  size_ += count;
  if (size_ > limits::kInputBytes) {
    return BadInput(fmt::format("it is larger than the limit of {} GiB", limits::kInputBytes >> 30),
                    "Split it.");
  }
  return std::string_view(buffer_.data(), count);
}

Result<std::string> ReadTextFile(const std::string& path) {
  return ReadLongTextFile(path, limits::kObjectBytes);
}

Result<std::string> ReadLongTextFile(const std::string& path, size_t most_bytes) {
  ASSIGN_OR_RETURN(FileSource file, InContext(path, FileSource::Open(path)));
  return InContext(path, ReadAllText(file, most_bytes));
}

Result<std::string> ReadSecretFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  if (Trim(text).empty()) return BadInput(fmt::format("{}: it is empty", path), "Put the credential in it.");
  return std::string(Trim(text));
}

Result<Settings> ReadSettingsFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  return InContext(path, ParseSettings(text, FolderOf(path)));
}

std::string FolderOf(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored).parent_path().string();
}

}  // namespace gpuplan
