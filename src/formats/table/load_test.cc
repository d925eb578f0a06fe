#include "formats/table/load_test.h"

#include <set>

#include "base/collections.h"
#include "base/text.h"
#include "formats/table/cell_number.h"

namespace gpuplan {
namespace {

using HeadingWords = std::vector<std::string>;

// "TTFT mean (ms)" and "ttft_mean_ms" have the same words, and so have "req/s" and "req_per_s".
HeadingWords WordsOfHeading(std::string_view heading) {
  HeadingWords words(1);
  for (const char c : Lower(ReplaceAll(heading, "/", " per "))) {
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
using MaybeColumn = std::optional<TestColumn>;

std::optional<CellNumber> FigureIn(const TextRow& row, const MaybeColumn& column) {
  std::optional<CellNumber> number =
      column ? ParseCellNumber(row.Cell(column->at), column->mark) : std::nullopt;
  return number && number->value >= 0 ? number : std::nullopt;
}

std::optional<double> CountIn(const TextRow& row, const MaybeColumn& column) {
  const std::optional<CellNumber> number = FigureIn(row, column);
  return number ? std::optional(number->value) : std::nullopt;
}

// Tokens a second, or requests a minute, are something else.
std::optional<double> RateIn(const TextRow& row, const MaybeColumn& column) {
  constexpr std::array kUnits = {"", "/s", "req/s", "requests/s", "rps", "qps"};
  const std::optional<CellNumber> number = FigureIn(row, column);
  return number && Has(kUnits, Lower(number->unit)) ? std::optional(number->value) : std::nullopt;
}

// A time with no unit, in its cell or its heading, could be a thousand times off.
std::optional<double> SecondsIn(const TextRow& row, const MaybeColumn& column) {
  const std::optional<CellNumber> number = FigureIn(row, column);
  if (!column || !number) return std::nullopt;
  if (number->unit == "s") return number->value;
  return column->seconds ? std::optional(number->value * *column->seconds) : std::nullopt;
}

class TestColumns {
 public:
  explicit TestColumns(const TextTable& table) : table_(table) {
    for (const std::string& heading : table.header) headings_.push_back(WordsOfHeading(heading));
  }

  // The first with one of these names, in their order, leaving aside words for its unit and statistic. A mean
  // comes before a median, and that before the rest.
  [[nodiscard]] MaybeColumn Find(std::initializer_list<std::string_view> names) const {
    constexpr auto kAsides =
        std::to_array<std::string_view>({"mean", "avg", "average", "median", "p50", "p90", "p95", "p99", "ms",
                                         "s", "sec", "second", "seconds"});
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

  // Capacity depends on the model, the GPU and the requests' size, so tests that differ in those do not mix.
  [[nodiscard]] Status CheckIsOneTest() const {
    for (const std::string_view name :
         {"model", "model id", "model name", "gpu", "gpu type", "n gpus", "nominal in", "nominal out", "isl",
          "osl", "input len", "output len"}) {
      if (const MaybeColumn column = Find({name}); column && HasSeveralValues(column->at)) {
        return SeveralTests(*column);
      }
    }
    // Measured sizes differ a little from run to run.
    for (const std::string_view name : {"input tokens", "output tokens", "in tokens", "out tokens"}) {
      if (const MaybeColumn column = Find({name}); column && DiffersTwofold(column)) {
        return SeveralTests(*column);
      }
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

  [[nodiscard]] bool HasSeveralValues(size_t column) const {
    std::set<std::string_view> values;
    for (const TextRow& row : table_.rows) values.insert(row.Cell(column));
    values.erase("");
    return values.size() > 1;
  }

  [[nodiscard]] bool DiffersTwofold(const MaybeColumn& column) const {
    std::set<double> values;
    for (const TextRow& row : table_.rows) values.insert(CountIn(row, column).value_or(0));
    values.erase(0);
    return !values.empty() && *values.rbegin() >= 2 * *values.begin();
  }

  [[nodiscard]] Failure SeveralTests(const TestColumn& column) const {
    return BadInput(
        fmt::format("it holds several tests, which differ in \"{}\"", Excerpt(table_.NameOf(column.at))),
        "Keep the rows of the model, GPU and request size that the service has.");
  }

  const TextTable& table_;
  std::vector<HeadingWords> headings_;
};

}  // namespace

Result<std::vector<OperatingPoint>> ReadLoadTest(std::string_view text, SkippedRecords& skipped) {
  ASSIGN_OR_RETURN(TextTable table, ReadTextTable(text));
  if (table.header.empty() && table.width == 1 && !table.rows.empty()) {
    table.header = table.rows.front().cells;
    table.rows.erase(table.rows.begin());
  }
  const TestColumns columns(table);
  const MaybeColumn rate =
      columns.Find({"achieved rps", "achieved rate", "request throughput", "request throughput req per",
                    "req per", "requests per", "rps", "qps", "throughput req per", "throughput", "rate"});
  if (!rate) {
    return BadInput("it has no column of requests per second",
                    "Head it achieved_rps, req_per_s, rps or qps, in the row above the figures.");
  }
  RETURN_IF_ERROR(columns.CheckIsOneTest());
  const MaybeColumn failures = columns.Find({"failures per"});  // Locust counts them among its requests.
  const MaybeColumn running = columns.Find({"concurrency", "users"});
  const MaybeColumn latency = columns.Find({"e2e", "e2el", "e2e latency", "request latency", "latency"});
  const MaybeColumn first_token = columns.Find({"ttft", "time to first token"});
  const MaybeColumn inter_token = columns.Find({"itl", "tpot", "inter token latency"});
  std::vector<OperatingPoint> rows;
  for (const TextRow& row : table.rows) {
    const std::optional<double> all = row.cells.size() > table.width ? std::nullopt : RateIn(row, rate);
    const double served = all.value_or(0) - RateIn(row, failures).value_or(0);
    if (!all) {
      skipped.Add({.message = fmt::format("line {}: \"{}\" is not requests per second", row.line,
                                          Excerpt(row.Cell(rate->at)))});
    } else if (served > 0) {
      rows.push_back({.rate = served,
                      .running = CountIn(row, running),
                      .latency_seconds = SecondsIn(row, latency),
                      .first_token_seconds = SecondsIn(row, first_token),
                      .inter_token_seconds = SecondsIn(row, inter_token)});
    }
  }
  if (!rows.empty()) return rows;
  return BadInput(skipped.Count() > 0 ? skipped.First() : "no row has a rate above 0",
                  "Give a row for each load, with the requests that were served each second.");
}

}  // namespace gpuplan
