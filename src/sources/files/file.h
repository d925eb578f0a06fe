#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "base/limits.h"
#include "formats/text/byte_source.h"
#include "model/settings.h"

namespace gpuplan {

class FileSource : public ByteSource {
 public:
  // "-" is standard input.
  static Result<FileSource> Open(const std::string& path);

  Result<std::string_view> Next() override;

 private:
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  explicit FileSource(File file) : file_(std::move(file)) {}

  File file_;
  std::string buffer_ = std::string(kChunkBytes, '\0');
  uint64_t size_ = 0;
};

// As UTF-8. Errors name it.
Result<std::string> ReadTextFile(const std::string& path);
Result<std::string> ReadLongTextFile(const std::string& path, size_t most_bytes);
// A token or password: trimmed, and not empty.
Result<std::string> ReadSecretFile(const std::string& path);
Result<Settings> ReadSettingsFile(const std::string& path);

// The absolute path of the folder that holds `path`.
std::string FolderOf(const std::string& path);

}  // namespace gpuplan
