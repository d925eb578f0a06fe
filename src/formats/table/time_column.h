#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/table/table.h"
#include "model/message.h"

namespace gpuplan {

struct TimeColumn {
  size_t column = 0;
  std::vector<std::optional<Time>> times;  // For each row; empty where it cannot be read.
};

// Such as "timestamp", "Time" or "Date (UTC)".
bool IsTimeHeading(std::string_view heading);

// The column with such a heading, else the first with dates, else the first. What it assumes about their form
// goes into `notes`.
TimeColumn ReadTimeColumn(const TextTable& table, Notes& notes);

// For each row. Here a number is never a spreadsheet's day, and many cells may be empty.
std::vector<std::optional<Time>> ReadDatesOrSeconds(const TextTable& table, size_t column, Notes& notes);

}  // namespace gpuplan
