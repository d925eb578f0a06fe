#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/collections.h"
#include "base/result.h"
#include "report/render.h"

namespace gpuplan {

// The width and colours of a stream, honouring COLUMNS and NO_COLOR.
Terminal TerminalOf(int descriptor);

// For --strict.
inline Failure NotComplete() {
  return Unavailable("the result is not complete, and --strict was given", "See the warnings above.");
}

void PrintError(const Error& error);
// On stderr, as "LABEL: TEXT".
void PrintNotes(std::string_view label, const std::vector<std::string>& texts);

// One line on stderr that says what each cluster is busy with. It shows only on a terminal.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  // From any thread.
  void Update(const std::string& cluster, const std::string& doing);

 private:
  void Draw();

  std::mutex mutex_;
  NameMap<std::string> doing_;
  bool drawn_ = false;
};

}  // namespace gpuplan
