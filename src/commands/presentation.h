#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "commands/command.h"
#include "report/render.h"
#include "report/words.h"

// How a result is shown, which changes nothing in it.
namespace gpuplan {

enum class OutputFormat { kTable, kJson, kYaml, kMarkdown, kCsv, kHtml };
constexpr auto NamesOf(OutputFormat) {
  return std::array{"table", "json", "yaml", "markdown", "csv", "html"};
}

// `limit` holds for each of the command's long lists, and `offset` for one of them.
struct Page {
  std::string list;
  size_t offset = 0;
  std::optional<size_t> limit;
};

struct Presentation {
  OutputFormat format = OutputFormat::kTable;
  Language language = Language::kEnglish;
  std::optional<Page> page;
  Terminal terminal;
  bool details = false;
  bool compact = false;          // JSON on one line.
  bool translated_json = false;  // For the web page, whose sentences come from JSON.
};

std::vector<Parameter> PagingParameters(const Command& command);
Result<std::optional<Page>> PageFrom(const Command& command, const Values& values);
Parameter LanguageParameter(const char* help);

// Cuts the lists, and adds `page`, which says how long they were.
void CutToPage(const Command& command, const Page& page, Json::Object& result);

}  // namespace gpuplan
