#include <algorithm>

#include "base/collections.h"
#include "base/text.h"
#include "formats/smi/device.h"
#include "formats/smi/smi.h"
#include "formats/table/table.h"
#include "formats/text/text_source.h"

namespace gpuplan {
namespace {

// "memory.used [MiB]" is the field memory.used.
std::vector<std::string> FieldsOf(std::string_view header) {
  std::vector<std::string> fields = SplitCsvRow(header, SeparatorOf(header));
  for (std::string& field : fields) {
    field = Lower(Trim(field.substr(0, field.find('['))));
    if (field == "gpu_uuid" || field == "gpu_name") field.erase(0, 4);
  }
  return fields;
}

class CsvReader {
 public:
  explicit CsvReader(SkippedRecords& skipped) : skipped_(skipped) {}

  void Take(std::string_view line, size_t number) {
    if (line.find_first_not_of(" \t,;|\"") == std::string_view::npos || line.starts_with('#')) return;
    if (IsSmiCsvHeader(line)) {
      separator_ = SeparatorOf(line);
      fields_ = FieldsOf(line);
      position_ = 0;
      return;
    }
    const std::vector<std::string> cells = SplitCsvRow(line, separator_);
    if (cells.size() >= fields_.size()) return TakeRow(cells);
    if (SaysLost(line)) return SmiDevice(series, "", std::to_string(next_index_++), "").Set("name", line);
    skipped_.Add(
        {.message = fmt::format("line {}: it has {} of {} columns", number, cells.size(), fields_.size())});
  }

  std::vector<RawSeries> series;

 private:
  void TakeRow(const std::vector<std::string>& cells) {
    const auto cell = [&](std::string_view field) {
      const auto found = std::ranges::find(fields_, field);
      return found == fields_.end() ? "" : cells[static_cast<size_t>(found - fields_.begin())];
    };
    // Rows repeat when nvidia-smi loops. A GPU keeps the position at which it was first seen, or with nothing
    // to know it by, a jump in time starts the next round.
    const std::string identity = cell("uuid") + cell("pci.bus_id");
    const std::optional<Time> time = ParseTime(ReplaceAll(cell("timestamp"), "/", "-"));
    if (time && last_time_ && *time - *last_time_ > std::chrono::milliseconds(500)) position_ = 0;
    last_time_ = time;
    const size_t position =
        identity.empty() ? position_++ : positions_.try_emplace(identity, positions_.size()).first->second;
    const size_t index = static_cast<size_t>(
        std::clamp(SmiNumber(cell("index")).value_or(static_cast<double>(position)), 0.0, 1e6));
    next_index_ = std::max(next_index_, index + 1);
    const SmiDevice device(series, cell("uuid"), std::to_string(index), cell("name"));
    device.Announce();
    for (size_t i = 0; i < fields_.size(); ++i) device.Set(fields_[i], cells[i]);
  }

  SkippedRecords& skipped_;
  std::vector<std::string> fields_;
  char separator_ = ',';
  size_t position_ = 0;
  size_t next_index_ = 0;  // For a lost GPU, whose line has none.
  std::optional<Time> last_time_;
  NameMap<size_t> positions_;
};

}  // namespace

bool IsSmiCsvHeader(std::string_view line) {
  const std::vector<std::string> fields = FieldsOf(line);
  return std::ranges::any_of(fields, SmiDevice::IsField) ||
         (Has(fields, "uuid") && (Has(fields, "name") || Has(fields, "index")));
}

SmiSeries ReadSmiCsv(std::string_view text, SkippedRecords& skipped) {
  CsvReader reader(skipped);
  StringSource source(text);
  RETURN_IF_ERROR(
      ForEachLine(source, [&](std::string_view line, size_t number) { reader.Take(line, number); }));
  return std::move(reader.series);
}

}  // namespace gpuplan
