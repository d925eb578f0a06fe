#pragma once

#include <regex.h>

#include <memory>
#include <string_view>

namespace gpuplan::cpu {

// pprof's drop_frames and keep_frames: a regular expression that must match a whole name.
class NamePattern {
 public:
  // One that is empty, invalid or could take long to run matches nothing.
  explicit NamePattern(std::string_view expression = "");

  [[nodiscard]] bool Matches(std::string_view name) const;

 private:
  std::shared_ptr<regex_t> compiled_;
};

}  // namespace gpuplan::cpu
