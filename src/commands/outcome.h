#pragma once

#include <array>
#include <string>
#include <vector>

#include "commands/command.h"
#include "report/render.h"

namespace gpuplan {

enum class OutputFormat { kTable, kJson, kYaml, kMarkdown, kCsv, kHtml };
constexpr auto NamesOf(OutputFormat) {
  return std::array{"table", "json", "yaml", "markdown", "csv", "html"};
}

// An answer with the parts that every result has: its notes in words, and its findings less the muted ones.
class Outcome {
 public:
  static Result<Outcome> Of(const Command& command, const Request& request);

  [[nodiscard]] std::string Render(OutputFormat format, const Terminal& terminal, bool details) const;

  Answer answer;
  bool complete = true;
  std::vector<std::string> warnings;
  std::vector<std::string> assumptions;
  std::vector<std::string> choices;  // The assumptions that the user should see in any format.

 private:
  void WordNotes();
  [[nodiscard]] Json ToJson() const;
  [[nodiscard]] Document ToDocument(bool brief, bool with_warnings) const;

  std::string kind_;
};

// A finding as an entry of a list, led by its severity.
Item FindingItem(const Finding& finding);

}  // namespace gpuplan
