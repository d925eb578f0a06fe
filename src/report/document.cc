#include "report/document.h"

#include "base/text.h"

namespace gpuplan {

Table Figures::AsTable() const {
  Table table{.rows = {Row()}};
  for (const auto& [label, value] : labelled) {
    table.columns.push_back({.title = label, .drop_order = static_cast<int>(table.columns.size())});
    table.rows.front().cells.push_back(value);
  }
  return table;
}

Paragraph LegendOf(const std::vector<Column>& columns) {
  std::vector<std::string> legends;
  for (const Column& column : columns) {
    if (!column.legend.empty()) legends.push_back(column.legend);
  }
  return {.body = {Join(legends, " "), Tone::kMuted}};
}

std::vector<std::string> TreeBranches(const Table& table) {
  std::vector<std::string> branches(table.rows.size());
  // Going upwards, this says for each depth whether a sibling is still to come below.
  std::vector<bool> continues;
  for (size_t at = table.rows.size(); at-- > 0;) {
    const auto depth = static_cast<size_t>(table.rows[at].depth);
    continues.resize(depth + 1);
    for (size_t level = 1; level < depth; ++level) branches[at] += continues[level] ? "│ " : "  ";
    if (depth > 0) branches[at] += continues[depth] ? "├ " : "└ ";
    continues[depth] = true;
  }
  return branches;
}

void DataTable::AddRow(const Json& object) {
  Json::Array& row = rows.emplace_back();
  for (const std::string& path : keys) {
    const Json* value = &object;
    for (const std::string_view key : Split(path, '.')) value = value != nullptr ? value->Find(key) : nullptr;
    row.push_back(value != nullptr ? *value : Json());
  }
}

}  // namespace gpuplan
