#include "base/text.h"
#include "report/glyphs.h"
#include "report/render.h"

namespace gpuplan {
namespace {

std::string CsvField(const Json& value) {
  const auto* raw = value.If<std::string>();
  if (raw == nullptr) return value.If<std::nullptr_t>() != nullptr ? "" : ToJsonText(value);
  std::string text = Printable(*raw);
  // A spreadsheet would run it as a formula.
  if (Trim(text).find_first_of("=+-@") == 0) text.insert(0, "'");
  return text.find_first_of(",;\"") == std::string::npos ? text
                                                         : "\"" + ReplaceAll(text, "\"", "\"\"") + "\"";
}

}  // namespace

std::string RenderCsv(const DataTable& table) {
  std::string out = Join(table.keys, ",") + "\n";
  for (const Json::Array& row : table.rows) {
    for (const Json& value : row) out += CsvField(value) + (&value == &row.back() ? "\n" : ",");
  }
  return out;
}

}  // namespace gpuplan
