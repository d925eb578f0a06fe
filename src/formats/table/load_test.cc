#include "formats/table/load_test.h"

#include <set>

#include "base/collections.h"
#include "base/text.h"
#include "formats/table/cell_number.h"

namespace gpuplan {
namespace {

using HeadingWords = std::vector<std::string>;

// "TTFT mean (ms)" and "ttft_mean_ms" have the same words.
HeadingWords WordsOfHeading(std::string_view heading) {
  HeadingWords words(1);
  for (const char c : Lower(heading)) {
    if (IsLetter(c) || IsDigit(c)) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

struct TestColumn {
  size_t at = 0;
  char mark = '.';
  std::optional<double> seconds;  // In its unit, if its heading names one.
};

class LoadTestReader {
 public:
  explicit LoadTestReader(const TextTable& table) : table_(table) {
    for (const std::string& heading : table.header) headings_.push_back(WordsOfHeading(heading));
  }

  // The first column with one of these names, in their order, leaving aside words for its unit and statistic.
  // A mean comes before a median, and that before the rest.
  [[nodiscard]] std::optional<TestColumn> Find(std::initializer_list<std::string_view> names) const {
    constexpr auto kAsides = std::to_array<std::string_view>(
        {"mean", "avg", "average", "median", "p50", "p90", "p95", "p99", "ms", "s", "sec", "seconds"});
    for (const std::string_view statistic : {"mean", "avg", "median", "p50", ""}) {
      for (const std::string_view name : names) {
        for (size_t at = 0; at < headings_.size(); ++at) {
          HeadingWords words = headings_[at];
          const bool has_statistic = statistic.empty() || Has(words, statistic);
          std::erase_if(words, [&](const std::string& word) { return Has(kAsides, word); });
          if (has_statistic && Join(words, " ") == name) return ColumnAt(at);
        }
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] static std::optional<double> Number(const TextRow& row,
                                                    const std::optional<TestColumn>& column) {
    const auto number = column ? ParseCellNumber(row.Cell(column->at), column->mark) : std::nullopt;
    return number && number->value >= 0 ? std::optional(number->value) : std::nullopt;
  }

  // A time with no unit, in its cell or its heading, could be a thousand times off.
  [[nodiscard]] static std::optional<double> Seconds(const TextRow& row,
                                                     const std::optional<TestColumn>& column) {
    const auto number = column ? ParseCellNumber(row.Cell(column->at), column->mark) : std::nullopt;
    if (!column || !number) return std::nullopt;
    if (number->unit == "s") return number->value;
    return column->seconds ? std::optional(number->value * *column->seconds) : std::nullopt;
  }

  // Capacity depends on the model, the GPU and the requests' size, so tests that differ in those do not mix.
  [[nodiscard]] Status CheckIsOneTest() const {
    for (const std::string_view name : {"model", "gpu", "gpu type", "n gpus", "nominal in", "nominal out",
                                        "isl", "osl", "input len", "output len"}) {
      const std::optional<TestColumn> column = Find({name});
      if (!column) continue;
      std::set<std::string_view> values;
      for (const TextRow& row : table_.rows) values.insert(row.Cell(column->at));
      values.erase("");
      if (values.size() <= 1) continue;
      return BadInput(fmt::format("it holds several tests: \"{}\" has {} values",
                                  Excerpt(table_.NameOf(column->at)), values.size()),
                      "Keep the rows of the model, GPU and request size that the service has.");
    }
    return Ok();
  }

 private:
  [[nodiscard]] TestColumn ColumnAt(size_t at) const {
    const HeadingWords& words = headings_[at];
    TestColumn column{at, DecimalMarkOf(table_, at).mark};
    if (Has(words, "s") || Has(words, "sec") || Has(words, "seconds")) column.seconds = 1;
    if (Has(words, "ms")) column.seconds = 1e-3;
    return column;
  }

  const TextTable& table_;
  std::vector<HeadingWords> headings_;
};

}  // namespace

Result<std::vector<OperatingPoint>> ReadLoadTest(std::string_view text, SkippedRecords& skipped) {
  ASSIGN_OR_RETURN(const TextTable table, ReadTextTable(text));
  const LoadTestReader reader(table);
  const auto rate =
      reader.Find({"achieved rps", "achieved rate", "request throughput", "req per", "requests per second",
                   "requests", "req", "rps", "qps", "throughput", "rate"});
  if (!rate) {
    return BadInput("it has no column of requests per second",
                    "Head it achieved_rps, req_per_s, rps or qps.");
  }
  RETURN_IF_ERROR(reader.CheckIsOneTest());
  const auto running = reader.Find({"concurrency", "users"});
  const auto latency = reader.Find({"e2e", "e2el", "e2e latency", "request latency", "latency"});
  const auto first_token = reader.Find({"ttft", "time to first token"});
  const auto inter_token = reader.Find({"itl", "tpot", "inter token latency"});
  std::vector<OperatingPoint> rows;
  for (const TextRow& row : table.rows) {
    const std::optional<double> served =
        row.cells.size() > table.width ? std::nullopt : LoadTestReader::Number(row, rate);
    if (!served) {
      skipped.Add(
          {.message = fmt::format("line {}: \"{}\" is not a rate", row.line, Excerpt(row.Cell(rate->at)))});
    } else if (*served > 0) {
      rows.push_back({.rate = *served,
                      .running = LoadTestReader::Number(row, running),
                      .latency_seconds = LoadTestReader::Seconds(row, latency),
                      .first_token_seconds = LoadTestReader::Seconds(row, first_token),
                      .inter_token_seconds = LoadTestReader::Seconds(row, inter_token)});
    }
  }
  if (rows.empty()) return BadInput("no row has a rate above 0", "Check that the test served requests.");
  return rows;
}

}  // namespace gpuplan
