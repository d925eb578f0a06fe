#include "formats/table/table.h"

#include <algorithm>
#include <map>
#include <span>

#include "base/limits.h"
#include "base/text.h"
#include "formats/text/text_source.h"

namespace gpuplan {
namespace {

// A comma comes last, since beside any other it may be a decimal mark.
constexpr std::string_view kTableSeparators = "\t;|,";
constexpr size_t kSampledTableRows = 100;  // They decide the layout.
constexpr size_t kMostTableColumns = 5'000;

struct TableLine {
  size_t number = 0;
  std::string text;
};

bool HasOpenQuote(std::string_view line) { return std::ranges::count(line, '"') % 2 == 1; }

// Less empty rows and comments. A quoted cell may hold one line break.
Result<std::vector<TableLine>> TableLinesOf(std::string_view text, size_t most_cells) {
  std::vector<TableLine> lines;
  StringSource source(text);
  RETURN_IF_ERROR(ForEachLine(source, [&](std::string_view line, size_t number) {
    if (line.find_first_not_of(" \t,;|\"") == std::string_view::npos || line.starts_with("# ")) return;
    if (HasOpenQuote(line) && !lines.empty() && HasOpenQuote(lines.back().text)) {
      lines.back().text.append(" ").append(line);
    } else if (lines.size() <= most_cells) {
      lines.push_back({number, std::string(line)});
    }
  }));
  return lines;
}

// The number of cells that most lines have, and how many lines have it.
std::pair<size_t, size_t> UsualWidthOf(std::span<const TableLine> lines, char separator) {
  std::map<size_t, size_t> counts = {{1, 0}};
  for (const TableLine& line : lines) {
    if (const size_t width = SplitCsvRow(line.text, separator).size(); width > 1) ++counts[width];
  }
  return *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
}

char SeparatorOfLines(std::span<const TableLine> lines) {
  for (const char separator : kTableSeparators) {
    const size_t alike = UsualWidthOf(lines, separator).second;
    // Bars also separate the values within a cell, and then the header has none.
    const bool is_within_cells = separator == '|' && UsualWidthOf(lines, ',').second > alike;
    if (alike * 2 > lines.size() && !is_within_cells) return separator;
  }
  return std::ranges::max(kTableSeparators, {}, [&](char each) { return UsualWidthOf(lines, each).second; });
}

bool StartsAsFigure(std::string_view cell) {
  const size_t first = cell.find_first_not_of("+-.");
  return first != std::string_view::npos && IsDigit(cell[first]);
}

// Only the first column of figures marks the start of the data, since Grafana may name a series "200". Of the
// rows above that, titles have fewer names than the header.
std::optional<size_t> HeaderRowOf(std::span<const TextRow> rows, size_t width) {
  const auto has_figures = [&](size_t column) {
    const auto is_figure = [&](const TextRow& row) { return StartsAsFigure(row.Cell(column)); };
    return std::ranges::count_if(rows, is_figure) * 2 >= std::ssize(rows) || is_figure(rows.back());
  };
  size_t key = 0;
  while (key + 1 < width && !has_figures(key)) ++key;

  std::optional<size_t> header;
  ptrdiff_t most_names = 0;
  for (size_t i = 0; i < std::min(rows.size(), limits::kTitleLines + 1); ++i) {
    if (rows[i].cells.size() < 2 && (width > 1 || i + 1 == rows.size())) continue;  // A title.
    if (StartsAsFigure(rows[i].Cell(key))) {
      // A title may start with a year.
      const bool is_next_data = i + 1 < rows.size() && StartsAsFigure(rows[i + 1].Cell(key));
      if (is_next_data || std::ranges::count_if(rows[i].cells, StartsAsFigure) > 1) break;
      continue;
    }
    const auto names = std::ranges::count_if(
        rows[i].cells, [](const std::string& cell) { return !cell.empty() && !StartsAsFigure(cell); });
    if (names >= most_names) header = i;
    most_names = std::max(most_names, names);
  }
  return header;
}

Result<std::vector<TextRow>> SplitTableLines(std::span<const TableLine> lines, char separator,
                                             size_t most_cells) {
  std::vector<TextRow> rows;
  rows.reserve(lines.size());
  size_t all_cells = 0;
  for (const TableLine& line : lines) {
    std::vector<std::string> cells = SplitCsvRow(line.text, separator);
    all_cells += cells.size();
    if (all_cells > most_cells || cells.size() > kMostTableColumns) {
      return BadInput(fmt::format("line {}: the table is past the limit of {} columns or {} cells",
                                  line.number, kMostTableColumns, most_cells),
                      "Export fewer columns, or a shorter time.");
    }
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    rows.push_back({line.number, std::move(cells)});
  }
  return rows;
}

}  // namespace

std::optional<size_t> TextTable::Find(std::string_view name) const {
  const auto found = std::ranges::find(header, Lower(name), Lower);
  if (found == header.end()) return std::nullopt;
  return static_cast<size_t>(found - header.begin());
}

std::string TextTable::NameOf(size_t column) const {
  return column < header.size() && !header[column].empty() ? header[column]
                                                           : fmt::format("column {}", column + 1);
}

char SeparatorOf(std::string_view line) {
  return std::ranges::max(std::string_view(",;\t|"), {}, [&](char c) { return std::ranges::count(line, c); });
}

std::vector<std::string> SplitCsvRow(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (quoted && line.substr(i, 2) == "\"\"") {
      cells.back() += line[i++];
    } else if (line[i] == '"') {
      quoted = !quoted;
    } else if (line[i] == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += line[i];
    }
  }
  for (std::string& cell : cells) cell = std::string(Trim(cell));
  return cells;
}

Result<TextTable> ReadTextTable(std::string_view text, size_t most_cells) {
  ConsumePrefix(text, "\xEF\xBB\xBF");  // Content that was posted has not been through a TextSource.
  ASSIGN_OR_RETURN(std::vector<TableLine> lines, TableLinesOf(text, most_cells));
  // Excel's line only names the separator, which the rows show too.
  if (!lines.empty() && ReplaceAll(lines.front().text, "\"", "").starts_with("sep=")) {
    lines.erase(lines.begin());
  }
  if (lines.empty()) return BadInput("it is empty", "Check that the export finished.");

  const size_t sampled = std::min(lines.size(), kSampledTableRows);
  TextTable table{.separator = SeparatorOfLines(std::span(lines).first(sampled))};
  table.width = UsualWidthOf(std::span(lines).first(sampled), table.separator).first;
  ASSIGN_OR_RETURN(table.rows, SplitTableLines(lines, table.separator, most_cells));
  if (const std::optional<size_t> at = HeaderRowOf(std::span(table.rows).first(sampled), table.width)) {
    table.header = table.rows[*at].cells;
    table.width = table.header.size();
    table.rows.erase(table.rows.begin(), table.rows.begin() + static_cast<ptrdiff_t>(*at) + 1);
    std::erase_if(table.rows,
                  [&](const TextRow& row) { return row.cells == table.header; });  // Joined files.
  }
  return table;
}

}  // namespace gpuplan
