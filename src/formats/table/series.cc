#include "formats/table/series.h"

#include <algorithm>
#include <map>

#include "base/collections.h"
#include "base/text.h"
#include "formats/table/cell_number.h"
#include "formats/table/time_column.h"

namespace gpuplan {
namespace {

constexpr double kMostLoad = 1e30;  // So that squares can be summed.
constexpr const char* kSeriesForm =
    "Give a CSV file with a column of times and one of numbers, such as 2026-03-03T14:00:00Z,120.";

// Where one series is in the table.
struct SeriesPlace {
  std::string name;
  size_t column = 0;
  std::string label;  // Of its rows. Empty if each series has a column of its own.
};

// Empty if it has none.
std::string_view FaultOfLoadCell(const std::optional<CellNumber>& number, std::string_view unit) {
  if (!number) return "is not a number";
  if (number->value < 0 || number->value > kMostLoad) return "is not a possible load";
  return number->unit != unit && number->value != 0 ? "is not in the unit of the other rows" : "";
}

class SeriesReader {
 public:
  SeriesReader(const TextTable& table, SkippedRecords& skipped, Notes& notes)
      : table_(table), time_(ReadTimeColumn(table, notes)), skipped_(skipped), notes_(notes) {}

  Result<NamedLoad> Read(const std::vector<std::string>& wanted) {
    RETURN_IF_ERROR(KeepWholeRows());
    ASSIGN_OR_RETURN(const std::vector<SeriesPlace> places, Choose(FindPlaces(), wanted));
    std::map<Time, double> totals;
    std::vector<std::string> names;
    names.reserve(places.size());
    for (const SeriesPlace& place : places) {
      ASSIGN_OR_RETURN(const auto values, ValuesOf(place));
      for (const auto& [time, value] : values) totals[time] += value;
      names.push_back(place.name);
    }
    if (totals.empty()) return BadInput("it has no load: " + skipped_.First(), kSeriesForm);
    if (conflicts_ > 0) notes_.Warn("series.repeated", {{"count", conflicts_}});
    NamedLoad series{names.size() > 3 ? JoinSome(names) : Join(names, " + "), unit_};
    series.samples.reserve(totals.size());
    for (const auto& [time, total] : totals) series.samples.push_back({time, total});
    return series;
  }

 private:
  struct TimedRow {
    Time time;
    const TextRow* row = nullptr;
  };

  void Skip(const TextRow& row, std::string_view why) {
    skipped_.Add({.message = fmt::format("line {}: {}", row.line, why)});
  }

  Status KeepWholeRows() {
    for (size_t i = 0; i < table_.rows.size(); ++i) {
      const TextRow& row = table_.rows[i];
      if (!time_.times[i]) {
        Skip(row, fmt::format("\"{}\" is not a time", Excerpt(row.Cell(time_.column))));
      } else if (row.cells.size() > table_.width) {
        Skip(row, fmt::format("it has {} cells for {} columns", row.cells.size(), table_.width));
      } else {
        rows_.push_back({*time_.times[i], &row});
      }
    }
    // With most rows gone, the rest are likely to be misread too.
    if (rows_.size() * 2 > table_.rows.size()) return Ok();
    return BadInput(fmt::format("{} of {} rows cannot be read; {}", skipped_.Count(), table_.rows.size(),
                                skipped_.First()),
                    kSeriesForm);
  }

  [[nodiscard]] bool HoldsNumbers(size_t column) const {
    int numbers_over_words = 0;
    for (const TimedRow& each : rows_) {
      const std::string_view cell = each.row->Cell(column);
      if (IsMissingCell(cell)) continue;
      numbers_over_words += ParseCellNumber(cell, '.') || ParseCellNumber(cell, ',') ? 1 : -1;
      if (std::abs(numbers_over_words) > 100) break;
    }
    return numbers_over_words > 0;
  }

  // Whether this column tells apart rows of one time, as "Series" does in Series;Time;Value.
  [[nodiscard]] bool NamesSeries(size_t column) const {
    std::map<Time, std::string_view> firsts;
    size_t others = 0;
    for (const auto& [time, row] : rows_) {
      const std::string_view cell = row->Cell(column);
      if (!cell.empty() && firsts.try_emplace(time, cell).first->second != cell) ++others;
    }
    return others * 10 > firsts.size();
  }

  [[nodiscard]] std::string LabelOf(const TextRow& row) const {
    std::vector<std::string> parts;
    parts.reserve(label_columns_.size());
    for (const size_t column : label_columns_) parts.emplace_back(row.Cell(column));
    return Join(parts, " ");
  }

  std::vector<SeriesPlace> FindPlaces() {
    std::vector<SeriesPlace> columns;
    for (size_t column = 0; column < table_.width; ++column) {
      // pandas and R number their rows in a column with no heading.
      const bool is_row_number = column == 0 && !table_.header.empty() && table_.header[0].empty();
      if (column == time_.column || is_row_number || IsTimeHeading(table_.NameOf(column))) continue;
      if (Lower(table_.NameOf(column)) != "series" && HoldsNumbers(column)) {
        columns.push_back({table_.NameOf(column), column});
      } else if (NamesSeries(column)) {
        label_columns_.push_back(column);
      }
    }
    std::vector<SeriesPlace> places;
    for (const TimedRow& each : rows_) {
      const std::string label = LabelOf(*each.row);
      std::vector<TimedRow>& alike = rows_by_label_[label];
      alike.push_back(each);
      if (alike.size() > 1) continue;
      for (const SeriesPlace& column : columns) {
        const std::string own = columns.size() > 1 || label.empty() ? column.name : "";
        places.push_back({std::string(Trim(fmt::format("{} {}", label, own))), column.column, label});
      }
    }
    return places;
  }

  Result<std::vector<SeriesPlace>> Choose(std::vector<SeriesPlace> places,
                                          const std::vector<std::string>& wanted) {
    if (places.empty()) return BadInput("it has no column of numbers beside the times", kSeriesForm);
    if (Has(wanted, "*")) return places;
    std::vector<std::string> names;
    names.reserve(places.size());
    for (const SeriesPlace& place : places) names.push_back(place.name);
    for (const std::string& name : wanted) {
      if (Has(names, name)) continue;
      return BadInput(fmt::format("--column: it has no series \"{}\"", Excerpt(name)), Suggest(name, names));
    }
    if (!wanted.empty()) {
      std::erase_if(places, [&](const SeriesPlace& place) { return !Has(wanted, place.name); });
      return places;
    }
    const auto value =
        std::ranges::find_if(places, [](const SeriesPlace& place) { return Lower(place.name) == "value"; });
    if (value != places.end()) return std::vector{*value};
    if (places.size() > 1) {
      notes_.Warn("series.first", {{"name", names.front()}, {"names", JoinSome(names, 6)}});
    }
    return std::vector{places.front()};
  }

  char MarkOf(size_t column) {
    if (!marks_.contains(column)) {
      const auto [mark, doubtful] = DecimalMarkOf(table_, column);
      if (!doubtful.empty()) {
        notes_.Warn("series.decimal-mark", {{"cell", doubtful}, {"mark", std::string(1, mark)}});
      }
      marks_[column] = mark;
    }
    return marks_[column];
  }

  std::string UsualUnitOf(const SeriesPlace& place) {
    NameMap<size_t> counts = {{"", 0}};
    for (const TimedRow& each : rows_by_label_[place.label]) {
      const std::optional<CellNumber> number =
          ParseCellNumber(each.row->Cell(place.column), MarkOf(place.column));
      if (number && number->value != 0) ++counts[number->unit];
    }
    return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
  }

  // A unit that is not understood could hide a factor of 1000.
  [[nodiscard]] Status CheckUnit(const std::string& unit, const TextRow& row) const {
    if (unit.empty() || unit_.empty() || unit == unit_) return Ok();
    return BadInput(
        fmt::format(R"(line {}: it mixes the units "{}" and "{}")", row.line, Excerpt(unit_), Excerpt(unit)),
        "Export plain numbers. In Grafana, turn off \"Formatted data\".");
  }

  // Of rows with one time, the highest counts.
  Result<std::map<Time, double>> ValuesOf(const SeriesPlace& place) {
    const std::string unit = UsualUnitOf(place);
    if (unit_.empty()) unit_ = unit;
    std::map<Time, double> values;
    for (const auto& [time, row] : rows_by_label_[place.label]) {
      const std::string_view cell = row->Cell(place.column);
      if (IsMissingCell(cell)) continue;
      const std::optional<CellNumber> number = ParseCellNumber(cell, MarkOf(place.column));
      RETURN_IF_ERROR(CheckUnit(number.value_or(CellNumber()).unit, *row));
      if (const std::string_view fault = FaultOfLoadCell(number, unit); !fault.empty()) {
        Skip(*row, fmt::format("\"{}\" {}", Excerpt(cell), fault));
        continue;
      }
      double& kept = values.try_emplace(time, number->value).first->second;
      conflicts_ += kept != number->value ? 1 : 0;
      kept = std::max(kept, number->value);
    }
    return values;
  }

  const TextTable& table_;
  TimeColumn time_;
  SkippedRecords& skipped_;
  Notes& notes_;
  std::vector<TimedRow> rows_;
  std::vector<size_t> label_columns_;
  NameMap<std::vector<TimedRow>> rows_by_label_;
  std::map<size_t, char> marks_;
  std::string unit_;
  size_t conflicts_ = 0;
};

}  // namespace

Result<NamedLoad> ReadLoadSeries(std::string_view text, const std::vector<std::string>& wanted,
                                 SkippedRecords& skipped, Notes& notes) {
  ASSIGN_OR_RETURN(const TextTable table, ReadTextTable(text));
  if (table.rows.empty()) return BadInput("it has no rows of data", kSeriesForm);
  return SeriesReader(table, skipped, notes).Read(wanted);
}

}  // namespace gpuplan
