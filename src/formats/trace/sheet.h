#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/skipped.h"
#include "formats/table/cell_number.h"

namespace gpuplan::replay {

// A table whose columns are known by their headings.
class Sheet {
 public:
  struct Column {
    size_t index = 0;
    char decimal_mark = '.';
    bool is_doubtful = false;  // Between semicolons, nothing says whether "5.400" is five or five thousand.
  };
  using MaybeColumn = std::optional<Column>;

  static Result<Sheet> Read(std::string_view text);

  // The first of these that it has. Case, spaces and punctuation do not count: "num_gpus" is "numgpus".
  [[nodiscard]] MaybeColumn Find(std::initializer_list<std::string_view> headings) const;
  // The same, or an error that names the first and shows `example`.
  [[nodiscard]] Result<Column> Require(std::initializer_list<std::string_view> headings,
                                       std::string_view example) const;

  // Empty without the column.
  static std::string_view Text(const TextRow& row, const MaybeColumn& column) {
    return column ? row.Cell(column->index) : "";
  }
  // From 0 to `most`. An empty cell is `fallback`, or else an error.
  [[nodiscard]] Result<double> Number(const TextRow& row, const MaybeColumn& column, double most,
                                      std::optional<double> fallback = std::nullopt) const;
  [[nodiscard]] Result<int64_t> Whole(const TextRow& row, const MaybeColumn& column, int64_t most,
                                      std::optional<int64_t> fallback = std::nullopt) const;
  // Seconds, "1h30m", or "1-02:30:00" as Slurm writes it.
  [[nodiscard]] Result<Duration> Length(const TextRow& row, const Column& column) const;
  // For each row: a date, or seconds. All are empty without the column.
  [[nodiscard]] std::vector<std::optional<Time>> Times(const MaybeColumn& column, Notes& notes) const;
  [[nodiscard]] Failure Bad(const TextRow& row, const Column& column) const;

  // A row that fails is skipped and counted. It fails if all do.
  Status ForEachRow(SkippedRecords& skipped, const std::function<Status(const TextRow&, size_t)>& read) const;

 private:
  [[nodiscard]] static bool IsDoubtful(const TextRow& row, const Column& column);
  TextTable table_;
};

}  // namespace gpuplan::replay
