#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "base/program.h"
#include "base/text.h"
#include "report/glyphs.h"
#include "sources/system.h"

namespace gpuplan {
namespace {

bool IsCapableTerminal(int descriptor) { return isatty(descriptor) != 0 && Environment("TERM") != "dumb"; }

// There is nowhere to report that stderr cannot be written.
void WriteToStderr(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

}  // namespace

Terminal TerminalOf(int descriptor) {
  constexpr int64_t kNarrowest = 20;
  Terminal terminal{.color = IsCapableTerminal(descriptor) && Environment("NO_COLOR").empty()};
  int64_t columns = ParseInteger(Environment("COLUMNS")).value_or(0);
  if (winsize size{}; columns <= 0 && ioctl(descriptor, TIOCGWINSZ, &size) == 0) {
    columns = size.ws_col > 0 ? size.ws_col : 80;
  }
  if (columns > 0) terminal.width = static_cast<size_t>(std::max(columns, kNarrowest));
  return terminal;
}

void PrintError(const Error& error) {
  PrintNotes("error", {error.message});
  const std::string remedy = AsInvoked(error.remedy);
  for (const std::string_view line : Split(remedy, '\n')) {
    WriteToStderr(fmt::format("  {}\n", Printable(line)));
  }
}

void PrintNotes(std::string_view label, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) WriteToStderr(fmt::format("{}: {}\n", label, Printable(text)));
}

ProgressLine::~ProgressLine() {
  doing_.clear();
  Draw();
}

void ProgressLine::Update(const std::string& cluster, const std::string& doing) {
  const std::scoped_lock lock(mutex_);
  doing_[cluster] = doing;
  if (doing.empty()) doing_.erase(cluster);
  if (IsCapableTerminal(STDERR_FILENO)) Draw();
}

void ProgressLine::Draw() {
  std::vector<std::string> parts;
  parts.reserve(doing_.size());
  for (const auto& [cluster, doing] : doing_) parts.push_back(fmt::format("{} ({})", cluster, doing));
  const std::string line = parts.empty() ? "" : Printable("Reading " + Join(parts, ", "));
  // The cursor goes back to the start, so that what an exec plugin prints replaces the line.
  if (drawn_ || !line.empty()) {
    WriteToStderr(
        fmt::format("\r\x1b[K{}\r", Shorten(line, TerminalOf(STDERR_FILENO).width.value_or(80) - 1)));
  }
  drawn_ = !line.empty();
}

}  // namespace gpuplan
