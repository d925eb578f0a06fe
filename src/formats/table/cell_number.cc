#include "formats/table/cell_number.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/collections.h"
#include "base/text.h"

namespace gpuplan {
namespace {

struct CellScale {
  std::string_view word;
  double factor;
  std::string_view unit;
};

// Grafana picks one of these for each cell on its own.
constexpr auto kCellScales = std::to_array<CellScale>(
    {{"k", 1e3, ""},      {"K", 1e3, ""},    {"M", 1e6, ""},       {"Mil", 1e6, ""},     {"G", 1e9, ""},
     {"Bil", 1e9, ""},    {"Tri", 1e12, ""}, {"ns", 1e-9, "s"},    {"µs", 1e-6, "s"},    {"us", 1e-6, "s"},
     {"ms", 1e-3, "s"},   {"min", 60, "s"},  {"mins", 60, "s"},    {"kB", 1e3, "B"},     {"MB", 1e6, "B"},
     {"GB", 1e9, "B"},    {"TB", 1e12, "B"}, {"KiB", 0x1p10, "B"}, {"MiB", 0x1p20, "B"}, {"GiB", 0x1p30, "B"},
     {"TiB", 0x1p40, "B"}});

// Spaces of every width, and apostrophes, only ever set thousands apart.
std::string WithPlainSpaces(std::string_view cell) {
  std::string text(cell);
  for (const std::string_view space : {"\u00A0", "\u202F", "\u2009", "'", "\u2019"}) {
    if (Contains(text, space)) text = ReplaceAll(text, space, " ");
  }
  return std::string(Trim(text));
}

// Up to the unit.
std::string_view FigureOfCell(std::string_view text) {
  size_t end = std::min(text.size(), text.find_first_not_of("0123456789+-., "));
  const bool has_exponent = end + 1 < text.size() && (text[end] == 'e' || text[end] == 'E') &&
                            (IsDigit(text[end + 1]) || text[end + 1] == '+' || text[end + 1] == '-');
  if (has_exponent) end = std::min(text.size(), text.find_first_not_of("0123456789", end + 2));
  return text.substr(0, end);
}

// Whether the mark at `at` could set thousands apart: it has three digits after it, and one to three before.
bool MayGroupThousands(std::string_view figure, size_t at) {
  const std::string_view after = figure.substr(at + 1);
  size_t before = 0;
  while (before < at && IsDigit(figure[at - before - 1])) ++before;
  return std::ranges::find_if_not(after, IsDigit) - after.begin() == 3 && before >= 1 && before <= 3 &&
         !figure.starts_with('0') && after.find_first_of("eE") == std::string_view::npos;
}

// The decimal mark, if this figure alone shows it.
std::optional<char> MarkShownBy(std::string_view figure) {
  const size_t first = figure.find_first_of(".,");
  const size_t last = figure.find_last_of(".,");
  if (first == std::string_view::npos) return std::nullopt;
  if (figure[first] != figure[last] || !MayGroupThousands(figure, last)) return figure[last];
  if (first == last) return std::nullopt;
  return figure[last] == '.' ? ',' : '.';
}

std::optional<double> ParseFigure(std::string_view figure, char decimal_mark) {
  ConsumePrefix(figure, "+");
  std::string plain;
  for (size_t i = 0; i < figure.size(); ++i) {
    if (figure[i] == decimal_mark) {
      plain += '.';
    } else if (!Contains("., ", figure.substr(i, 1))) {
      plain += figure[i];
    } else if (Contains(plain, ".") || !MayGroupThousands(figure, i)) {
      return std::nullopt;
    }
  }
  return ParseNumber(plain);
}

}  // namespace

DecimalMark DecimalMarkOf(const TextTable& table, size_t column) {
  int64_t commas_over_points = 0;
  std::string doubtful;
  for (const TextRow& row : table.rows) {
    const std::string text = WithPlainSpaces(row.Cell(column));
    const std::string_view figure = Trim(FigureOfCell(text));
    if (const std::optional<char> mark = MarkShownBy(figure)) {
      commas_over_points += *mark == ',' ? 1 : -1;
    } else if (Contains(figure, ",") || (table.separator == ';' && Contains(figure, "."))) {
      doubtful = text;
    }
  }
  if (commas_over_points != 0) return {commas_over_points > 0 ? ',' : '.'};
  // Spreadsheets write semicolons where the comma is taken.
  return {table.separator == ';' && Contains(doubtful, ",") ? ',' : '.', doubtful};
}

std::optional<CellNumber> ParseCellNumber(std::string_view cell, char decimal_mark) {
  const std::string text = WithPlainSpaces(cell);
  const std::string_view figure = FigureOfCell(text);
  const std::string_view unit = Trim(std::string_view(text).substr(figure.size()));
  const std::optional<double> value = ParseFigure(Trim(figure), decimal_mark);
  if (!value || std::ranges::any_of(unit, IsDigit)) return std::nullopt;
  const std::string_view word = unit.substr(0, unit.find_first_of(" /"));
  const auto* scale = std::ranges::find(kCellScales, word, &CellScale::word);
  if (scale == kCellScales.end()) return CellNumber{*value, std::string(unit)};
  if (!std::isfinite(*value * scale->factor)) return std::nullopt;
  return CellNumber{*value * scale->factor, fmt::format("{}{}", scale->unit, Trim(unit.substr(word.size())))};
}

bool IsMissingCell(std::string_view cell) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"", "-", "null", "nan", "na", "n/a", "#n/a", "none", "undefined", "no data"});
  return Has(kWords, Lower(cell));
}

}  // namespace gpuplan
