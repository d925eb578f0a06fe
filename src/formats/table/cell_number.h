#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/table/table.h"

// Numbers as spreadsheets and dashboards write them.
namespace gpuplan {

struct CellNumber {
  double value = 0;
  std::string unit;  // As written, but times become "s" and sizes "B". A percentage stays as it is, with "%".
};

struct DecimalMark {
  char mark = '.';
  std::string doubtful;  // A cell such as "1,234", if nothing in its column says what the mark means.
};

DecimalMark DecimalMarkOf(const TextTable& table, size_t column);

// "1,234.5", "1 234,5", "1.2e3", "1.2 K", "1.2K req/s", "120 ms" or "45%".
std::optional<CellNumber> ParseCellNumber(std::string_view cell, char decimal_mark);

// Empty, or a word for that, such as "null" or "NaN".
bool IsMissingCell(std::string_view cell);

}  // namespace gpuplan
