#include "formats/table/time_column.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "base/collections.h"
#include "base/text.h"
#include "formats/table/cell_number.h"

namespace gpuplan {
namespace {

using RowTimes = std::vector<std::optional<Time>>;

// Of a date that ends with its year.
enum class DateOrder { kMonthFirst, kDayFirst };

// Takes the digits at the start, and the mark after them if it is one of `marks`.
std::optional<int> TakeDateField(std::string_view& text, std::string_view marks) {
  const size_t digits = std::min(text.size(), text.find_first_not_of("0123456789"));
  if (digits == 0 || digits > 4) return std::nullopt;
  const auto field = static_cast<int>(ParseInteger(text.substr(0, digits)).value_or(0));
  text.remove_prefix(digits);
  if (!text.empty() && Contains(marks, text.substr(0, 1))) text.remove_prefix(1);
  return field;
}

// "9:05 PM" and the like, as RFC 3339 has it after the date.
std::optional<std::string> IsoClockOf(std::string_view text) {
  if (text.empty()) return "";
  if (!ConsumeSuffix(text, "UTC")) ConsumeSuffix(text, "GMT");
  const bool is_pm = ConsumeSuffix(text, "PM");
  const bool has_half = is_pm || ConsumeSuffix(text, "AM");
  const std::optional<int> hour = TakeDateField(text, "");
  if (!hour || !text.starts_with(':')) return std::nullopt;
  std::string rest = ReplaceAll(ReplaceAll(text, " ", ""), ",", ".");
  if (rest.size() > 3 && Contains("+-", rest.substr(rest.size() - 3, 1))) {
    rest += ":00";  // PostgreSQL's "+09".
  }
  return fmt::format("T{:02}{}", has_half ? *hour % 12 + (is_pm ? 12 : 0) : *hour, rest);
}

// RFC 3339, "2025/5/1 9:00", "5/1/25 9:00 AM" or "01.05.2025 09:00".
std::optional<Time> ParseCellDate(std::string_view cell, DateOrder order) {
  const std::string upper = Upper(cell);
  std::string_view text = upper;
  const std::optional<int> first = TakeDateField(text, "-/.");
  const std::optional<int> second = TakeDateField(text, "-/.");
  const std::optional<int> third = TakeDateField(text, "T,");
  const std::optional<std::string> clock = IsoClockOf(Trim(text));
  if (!first || !second || !third || !clock) return std::nullopt;
  const auto at = [&](int year, int month, int day) {
    return ParseTime(fmt::format("{:04}-{:02}-{:02}{}", year < 100 ? year + 2000 : year, month, day, *clock));
  };
  if (*first > 31) return at(*first, *second, *third);
  return order == DateOrder::kMonthFirst ? at(*third, *first, *second) : at(*third, *second, *first);
}

bool IsDateCell(std::string_view cell) {
  return !ParseCellNumber(cell, ',') && !ParseCellNumber(cell, '.') &&
         (ParseCellDate(cell, DateOrder::kMonthFirst) || ParseCellDate(cell, DateOrder::kDayFirst));
}

bool HoldsDates(const TextTable& table, size_t column) {
  const auto sample = std::span(table.rows).first(std::min<size_t>(table.rows.size(), 20));
  return std::ranges::count_if(sample, [&](const TextRow& row) { return IsDateCell(row.Cell(column)); }) * 2 >
         std::ssize(sample);
}

// The time of day may be in the next column.
RowTimes DatesIn(const TextTable& table, size_t column, DateOrder order) {
  RowTimes times;
  times.reserve(table.rows.size());
  for (const TextRow& row : table.rows) {
    const bool is_split = !Contains(row.Cell(column), ":") && IsoClockOf(row.Cell(column + 1));
    times.push_back(
        ParseCellDate(fmt::format("{} {}", row.Cell(column), is_split ? row.Cell(column + 1) : ""), order));
  }
  return times;
}

// In the wrong order, dates are either impossible or months apart.
std::pair<ptrdiff_t, Duration> DisorderOf(RowTimes times) {
  const auto unread = static_cast<ptrdiff_t>(std::erase(times, std::nullopt));
  if (times.empty()) return {unread, {}};
  const auto [first, last] = std::ranges::minmax(times);
  return {unread, *last - *first};
}

RowTimes ReadDates(const TextTable& table, size_t column, Notes& notes) {
  RowTimes month_first = DatesIn(table, column, DateOrder::kMonthFirst);
  RowTimes day_first = DatesIn(table, column, DateOrder::kDayFirst);
  notes.Assume("series.zone");
  if (month_first == day_first) return month_first;
  const bool is_day_first = DisorderOf(day_first) < DisorderOf(month_first);
  notes.Assume(is_day_first ? "series.day-first" : "series.month-first");
  return is_day_first ? day_first : month_first;
}

// Its size gives its unit.
std::optional<Time> FromEpochNumber(double number) {
  for (int finer = 0; finer < 3 && number >= 1e11; ++finer) number /= 1000;  // To ms, µs and ns.
  return FromUnixSeconds(number);
}

// -1 where a cell is none.
std::vector<double> TimeNumbersIn(const TextTable& table, size_t column) {
  const char mark = DecimalMarkOf(table, column).mark;
  std::vector<double> numbers;
  numbers.reserve(table.rows.size());
  for (const TextRow& row : table.rows) {
    const std::optional<CellNumber> number = ParseCellNumber(row.Cell(column), mark);
    numbers.push_back(number && (number->unit.empty() || number->unit == "s") ? number->value : -1);
  }
  return numbers;
}

// A spreadsheet counts days from 1899. As seconds, such numbers would be under a day of history.
constexpr double kSpreadsheetDayOf1970 = 25569;

bool AreSpreadsheetDays(const std::vector<double>& numbers) {
  return std::ranges::all_of(numbers, [](double number) {
    return number < 0 || (number > kSpreadsheetDayOf1970 && number < 80'000);
  });
}

RowTimes ReadNumberedTimes(const TextTable& table, size_t column, Notes& notes) {
  const std::vector<double> numbers = TimeNumbersIn(table, column);
  const bool are_days = AreSpreadsheetDays(numbers);
  if (are_days) {
    notes.Assume("series.spreadsheet-days");
  } else if (std::ranges::max(numbers) < 1e8) {
    notes.Assume("series.relative");
  }

  RowTimes times;
  times.reserve(numbers.size());
  for (const double number : numbers) {
    times.push_back(
        FromEpochNumber(are_days ? std::round((number - kSpreadsheetDayOf1970) * 86400) : number));
  }
  return times;
}

size_t FindTimeColumn(const TextTable& table) {
  const auto named = std::ranges::find_if(table.header, IsTimeHeading);
  if (named != table.header.end()) return static_cast<size_t>(named - table.header.begin());
  for (size_t column = 0; column < table.width; ++column) {
    if (HoldsDates(table, column)) return column;
  }
  return 0;
}

}  // namespace

bool IsTimeHeading(std::string_view heading) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"time", "timestamp", "time stamp", "date", "datetime", "ts", "ds",
                                       "epoch", "_time", "@timestamp", "时间", "시간"});
  return Has(kNames, Lower(Trim(heading.substr(0, heading.find_first_of("([")))));
}

std::vector<std::optional<Time>> ReadDatesOrSeconds(const TextTable& table, size_t column, Notes& notes) {
  const std::vector<double> numbers = TimeNumbersIn(table, column);
  if (std::ranges::count(numbers, -1) * 2 > std::ssize(numbers) &&
      std::ranges::any_of(table.rows, [&](const TextRow& row) { return IsDateCell(row.Cell(column)); })) {
    return ReadDates(table, column, notes);
  }
  // A short trace may lie in that range too, but in whole seconds.
  if (AreSpreadsheetDays(numbers) &&
      std::ranges::any_of(numbers, [](double each) { return each != std::floor(each); })) {
    return ReadNumberedTimes(table, column, notes);
  }
  RowTimes times(numbers.size());
  std::ranges::transform(numbers, times.begin(), FromEpochNumber);
  return times;
}

TimeColumn ReadTimeColumn(const TextTable& table, Notes& notes) {
  const size_t column = FindTimeColumn(table);
  return {column, HoldsDates(table, column) ? ReadDates(table, column, notes)
                                            : ReadNumberedTimes(table, column, notes)};
}

}  // namespace gpuplan
