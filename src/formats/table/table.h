#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// CSV as people save it: with any usual separator, and perhaps titles, comments and empty rows.
namespace gpuplan {

struct TextRow {
  size_t line = 0;                 // From 1.
  std::vector<std::string> cells;  // Trimmed, and without the empty ones at the end.

  // Empty past the end.
  [[nodiscard]] std::string_view Cell(size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
};

struct TextTable {
  char separator = ',';
  std::vector<std::string> header;  // Empty if the file has none.
  size_t width = 0;                 // Of the header or the usual row. A row that is wider was split wrongly.
  std::vector<TextRow> rows;

  // By its heading, in any case.
  [[nodiscard]] std::optional<size_t> Find(std::string_view name) const;
  // Its heading, else "column 2".
  [[nodiscard]] std::string NameOf(size_t column) const;
};

// From UTF-8. The header is the row of names above the first row of figures.
Result<TextTable> ReadTextTable(std::string_view text, size_t most_cells = 10'000'000);

// The most frequent of `,`, `;`, tab and `|`.
char SeparatorOf(std::string_view line);
std::vector<std::string> SplitCsvRow(std::string_view line, char separator);

}  // namespace gpuplan
