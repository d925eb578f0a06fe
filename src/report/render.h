#pragma once

#include <optional>
#include <string>

#include "report/document.h"

namespace gpuplan {

struct Terminal {
  std::optional<size_t> width;  // Empty when the output is not a terminal: tables then keep every column.
  bool color = false;
};

std::string RenderTerminal(const Document& document, const Terminal& terminal);
std::string RenderMarkdown(const Document& document);
// One file that loads nothing and runs no script.
std::string RenderHtml(const Document& document);
std::string RenderCsv(const DataTable& table);

}  // namespace gpuplan
