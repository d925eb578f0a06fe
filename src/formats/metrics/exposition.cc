#include "formats/metrics/exposition.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "formats/text/text_source.h"

namespace gpuplan {
namespace {

// Takes characters up to any of `ends` or a blank, and the blanks after them.
std::string_view TakeToken(std::string_view& line, std::string_view ends) {
  const auto* end = std::ranges::find_if(line, [&](char c) { return IsSpace(c) || Contains(ends, {&c, 1}); });
  const std::string_view token(line.begin(), end);
  line = Trim({end, line.end()});
  return token;
}

bool TakeSymbol(std::string_view& line, std::string_view symbol) {
  if (!ConsumePrefix(line, symbol)) return false;
  line = Trim(line);
  return true;
}

std::optional<std::string> TakeQuoted(std::string_view& line) {
  if (!ConsumePrefix(line, "\"")) return std::nullopt;
  std::string text;
  while (!TakeSymbol(line, "\"")) {
    const bool escaped = ConsumePrefix(line, "\\");
    if (line.empty()) return std::nullopt;
    text += escaped && line.front() == 'n' ? '\n' : line.front();
    line.remove_prefix(1);
  }
  return text;
}

Result<Labels> TakeLabels(std::string_view& line) {
  Labels labels;
  if (!TakeSymbol(line, "{")) return labels;
  while (!TakeSymbol(line, "}")) {
    const std::string_view key = TakeToken(line, "=,}");
    const std::optional<std::string> value = TakeSymbol(line, "=") ? TakeQuoted(line) : std::nullopt;
    if (key.empty() || !value) return BadInput("its labels are cut short or malformed");
    if (!value->empty()) labels.Add(key, *value);
    TakeSymbol(line, ",");
  }
  return labels;
}

// Milliseconds in Prometheus's format and seconds in OpenMetrics. 10^11 is 1973 in one and 5138 in the other.
std::optional<Time> ParseSampleTime(std::string_view text) {
  const std::optional<double> number = ParseNumber(text);
  if (!number) return std::nullopt;
  return FromUnixSeconds(*number > 1e11 ? *number / 1000 : *number);
}

Result<RawSeries> ParseSample(std::string_view line) {
  RawSeries series{.name = std::string(TakeToken(line, "{"))};
  ASSIGN_OR_RETURN(series.labels, TakeLabels(line));
  const std::string_view value_text = TakeToken(line, "");
  const std::optional<double> value = ParseSampleValue(value_text);
  if (!value) return BadInput(fmt::format("\"{}\" is not a sample's value", Excerpt(value_text)));
  const std::string_view time_text = TakeToken(line, "#");  // An exemplar may follow.
  const std::optional<Time> time = ParseSampleTime(time_text);
  if (!time && !time_text.empty()) {
    return BadInput(fmt::format("\"{}\" is not a timestamp", Excerpt(time_text)));
  }
  series.points.push_back({time, *value});
  return series;
}

}  // namespace

std::optional<double> ParseSampleValue(std::string_view text) {
  if (const std::optional<double> number = ParseNumber(text)) return number;
  const std::string word = Lower(text);
  if (word == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (word == "+inf" || word == "inf") return std::numeric_limits<double>::infinity();
  if (word == "-inf") return -std::numeric_limits<double>::infinity();
  return std::nullopt;
}

Status ReadExposition(ByteSource& text, SkippedRecords& skipped,
                      const std::function<void(RawSeries)>& visit) {
  return ForEachLine(text, [&](std::string_view line, size_t number) {
    ConsumePrefix(line, "\xef\xbb\xbf");  // Files that were joined keep their byte-order marks.
    line = Trim(line);
    if (line.empty() || line.starts_with('#')) return;
    if (Result<RawSeries> sample = ParseSample(line)) {
      visit(*std::move(sample));
    } else {
      skipped.Add(sample.error().In(fmt::format("line {}", number)));
    }
  });
}

}  // namespace gpuplan
