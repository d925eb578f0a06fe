#include "formats/trace/sheet.h"

#include <cmath>

#include "base/collections.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/table/time_column.h"

namespace gpuplan::replay {
namespace {

constexpr double kLongestSeconds = 10 * 365 * 86400.0;

std::string PlainHeading(std::string_view heading) {
  std::string plain = Lower(heading);
  std::erase_if(plain, [](char c) { return !IsLetter(c) && !IsDigit(c); });
  return plain;
}

bool IsRowOfTotals(const TextRow& row) {
  return Has(std::array{"total", "totals", "grandtotal"}, PlainHeading(row.Cell(0)));
}

// [[DAYS-]HOURS:]MINUTES:SECONDS.
std::optional<double> ClockSeconds(std::string_view text) {
  const size_t dash = text.find('-');
  const std::optional<int> days = dash == std::string_view::npos ? 0 : ParseIndex(text.substr(0, dash));
  const std::vector<std::string_view> fields = Split(text.substr(dash + 1), ':');
  if (!days || fields.size() > 3) return std::nullopt;
  double seconds = 0;
  for (const std::string_view field : fields) {
    const std::optional<double> number = ParseNumber(field);
    if (!number || *number < 0) return std::nullopt;
    seconds = seconds * 60 + *number;
  }
  return seconds + *days * 86400.0;
}

}  // namespace

Result<Sheet> Sheet::Read(std::string_view text) {
  Sheet sheet;
  ASSIGN_OR_RETURN(sheet.table_, ReadTextTable(text, limits::kTraceCells));
  if (sheet.table_.rows.size() > 1 && IsRowOfTotals(sheet.table_.rows.back())) sheet.table_.rows.pop_back();
  if (sheet.table_.header.empty() || sheet.table_.rows.empty()) {
    return BadInput("it is not a table with headings and rows",
                    "Give a CSV file whose first line names its columns.");
  }
  return sheet;
}

Sheet::MaybeColumn Sheet::Find(std::initializer_list<std::string_view> headings) const {
  for (const std::string_view heading : headings) {
    const auto found = std::ranges::find(table_.header, heading, PlainHeading);
    if (found == table_.header.end()) continue;
    const auto index = static_cast<size_t>(found - table_.header.begin());
    const auto [mark, doubtful] = DecimalMarkOf(table_, index);
    return Column{index, mark, table_.separator == ';' && !doubtful.empty()};
  }
  return std::nullopt;
}

Result<Sheet::Column> Sheet::Require(std::initializer_list<std::string_view> headings,
                                     std::string_view example) const {
  if (const MaybeColumn column = Find(headings)) return *column;
  return BadInput(fmt::format("it has no column \"{}\" among: {}", *headings.begin(),
                              Excerpt(Join(table_.header, ", "), 120)),
                  fmt::format("Give it a header such as {}.", example));
}

bool Sheet::IsDoubtful(const TextRow& row, const Column& column) {
  return column.is_doubtful && row.Cell(column.index).find_first_of(".,") != std::string_view::npos;
}

Failure Sheet::Bad(const TextRow& row, const Column& column) const {
  const std::string_view cell = row.Cell(column.index);
  const std::string heading = Excerpt(table_.NameOf(column.index));
  if (IsDoubtful(row, column)) {
    return BadInput(fmt::format("{} \"{}\" can be read in two ways; save it without thousands separators",
                                heading, Excerpt(cell)));
  }
  return BadInput(cell.empty() ? heading + " is empty"
                               : fmt::format("{} cannot be \"{}\"", heading, Excerpt(cell)));
}

Result<double> Sheet::Number(const TextRow& row, const MaybeColumn& column, double most,
                             std::optional<double> fallback) const {
  if (!column || (fallback && IsMissingCell(row.Cell(column->index)))) return fallback.value_or(0);
  const std::optional<CellNumber> number = ParseCellNumber(row.Cell(column->index), column->decimal_mark);
  const bool is_plain = number && !IsDoubtful(row, *column) && (number->unit.empty() || number->unit == "%");
  if (!is_plain || number->value < 0 || number->value > most) return Bad(row, *column);
  return number->value;
}

Result<int64_t> Sheet::Whole(const TextRow& row, const MaybeColumn& column, int64_t most,
                             std::optional<int64_t> fallback) const {
  ASSIGN_OR_RETURN(const double number, Number(row, column, static_cast<double>(most), fallback));
  if (column && number != std::floor(number)) return Bad(row, *column);
  return static_cast<int64_t>(number);
}

Result<Duration> Sheet::Length(const TextRow& row, const Column& column) const {
  const std::string_view cell = row.Cell(column.index);
  std::optional<double> seconds;
  if (Contains(cell, ":")) {
    seconds = ClockSeconds(cell);
  } else if (const auto length =
                 !cell.empty() && IsLetter(cell.back()) ? ParseDuration(cell) : std::nullopt) {
    seconds = ToSeconds(*length);
  } else if (const auto number = ParseCellNumber(cell, column.decimal_mark);
             number && (number->unit.empty() || number->unit == "s")) {
    seconds = number->value;
  }
  if (!seconds || IsDoubtful(row, column) || *seconds < 0 || *seconds > kLongestSeconds) {
    return Bad(row, column);
  }
  return Duration(std::llround(*seconds * 1000));
}

std::vector<std::optional<Time>> Sheet::Times(const MaybeColumn& column, Notes& notes) const {
  return column ? ReadDatesOrSeconds(table_, column->index, notes)
                : std::vector<std::optional<Time>>(table_.rows.size());
}

Status Sheet::ForEachRow(SkippedRecords& skipped,
                         const std::function<Status(const TextRow&, size_t)>& read) const {
  for (size_t i = 0; i < table_.rows.size(); ++i) {
    const TextRow& row = table_.rows[i];
    const Status done =
        row.cells.size() > table_.width ? BadInput("it has more cells than the header") : read(row, i);
    if (!done) skipped.Add(done.error().In(fmt::format("line {}", row.line)));
  }
  if (skipped.Count() < table_.rows.size()) return Ok();
  return BadInput(fmt::format("no row can be read: {}", skipped.First()),
                  "Check the columns against docs/replay.md.");
}

}  // namespace gpuplan::replay
