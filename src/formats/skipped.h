#pragma once

#include <string>

#include "model/message.h"

namespace gpuplan {

// Counts the bad records of one input, and remembers the first.
class SkippedRecords {
 public:
  void Add(const Error& error) {
    if (count_++ == 0) first_ = error.message;
  }

  [[nodiscard]] size_t Count() const { return count_; }
  [[nodiscard]] const std::string& First() const { return first_; }

  void Report(std::string_view input, Notes& notes) const {
    if (count_ > 0) notes.Gap("note.skipped", {{"input", input}, {"count", count_}, {"first", first_}});
  }

 private:
  size_t count_ = 0;
  std::string first_;
};

}  // namespace gpuplan
