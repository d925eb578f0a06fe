#include <cmath>

#include "analysis/explain/subject.h"
#include "base/quantity.h"
#include "base/text.h"
#include "base/time.h"
#include "formats/config/workload_rules.h"
#include "formats/metrics/exposition.h"
#include "formats/metrics/promql.h"
#include "formats/profiles/name_pattern.h"
#include "formats/table/cell_number.h"
#include "formats/text/encodings.h"
#include "formats/trace/read.h"
#include "fuzz/support.h"
#include "fuzz/targets.h"
#include "model/catalogue.h"
#include "model/labels.h"
#include "server/address.h"
#include "sources/http/endpoint.h"

namespace gpuplan::fuzz {
namespace {

void TryNumbers(std::string_view text) {
  const std::optional<int64_t> whole = ParseQuantity(text);
  const std::optional<int64_t> thousandths = ParseQuantity(text, 3);
  Require(whole.has_value() == thousandths.has_value(), "a quantity is one in every unit");
  if (whole && thousandths && *thousandths >= 0 && *thousandths < INT64_MAX) {
    Require(*whole == *thousandths / 1000 + (*thousandths % 1000 > 0 ? 1 : 0), "a quantity is rounded up");
  }
  if (const auto integer = ParseInteger(text)) {
    Require(whole == integer || *integer == INT64_MIN, "an integer is a quantity");
  }
  Require(ParseIndex(text).value_or(0) >= 0, "an index is not negative");
  Require(std::isfinite(ParseNumber(text).value_or(0)), "a number is finite");
  ParseSampleValue(text);
  for (const auto parse : {ParsePercent, ParsePrice, ParseGrowth, ParseRequestRate, ParsePositiveRate}) {
    if (const Result<double> value = parse(text); Succeeded(value)) {
      Require(std::isfinite(*value), "a flag's number is finite");
    }
  }
  for (const char mark : {'.', ','}) {
    if (const auto cell = ParseCellNumber(text, mark)) {
      Require(std::isfinite(cell->value), "a cell is finite");
    }
  }
  Succeeded(replay::ParseNodeShape(text));
}

void TryTimes(std::string_view text) {
  // A zone's offset or a leap second can lead out of the years that are read.
  if (const std::optional<Time> time = ParseTime(text); time && FromUnixSeconds(ToUnixSeconds(*time))) {
    Require(ParseTime(FormatTime(*time)) == FloorTo(*time, std::chrono::seconds(1)),
            "a time is read as it is written");
  }
  if (const std::optional<Duration> duration = ParseDuration(text)) {
    Require(ParseDuration(FormatDuration(*duration)).has_value(), "a duration is read as it is written");
  }
  LatencyTarget target;
  Succeeded(SetLatencyTarget("request", text, target));
}

void TryEncodings(std::string_view bytes) {
  DecodeBase64(bytes);
  PercentDecode(bytes);
  Require(DecodeBase64(EncodeBase64(bytes)) == bytes, "base64 is undone");
  Require(PercentDecode(PercentEncode(bytes)) == bytes, "percent-encoding is undone");
  const std::string valid = ValidUtf8(bytes);
  Require(ValidUtf8(valid) == valid, "valid UTF-8 stays as it is");
  Require(!Contains(Excerpt(bytes), "\n"), "an excerpt is one line");
}

// Nothing is contacted.
void TryAddresses(std::string_view text) {
  if (const auto network = Network::Parse(text)) Require(network->Holds(*network), "a network holds itself");
  SplitHostAndPort(text);
  Succeeded(ListenAddress::Parse(text));
  Succeeded(CheckUrl(std::string(text)));
}

void TryNames(std::string_view name, std::string_view other) {
  Succeeded(ParseAskedName(name));
  Require(!NaturalLess(name, other) || !NaturalLess(other, name), "of two names only one is first");
  const std::string model = ModelName(name);
  ModelOfGkeAccelerator(name);
  ModelMatches(model, other);
  MigProfiles(model);
  ProfileGigabytes(ProfileName(other));
  ComputeShare(model, other);
  InstancesPerGpu(model, other);
  PartitionsPerGpu(model, other);
  MetricLabelName(name);
  std::ignore = cpu::NamePattern(name).Matches(other);
}

}  // namespace

// One or two values, each on a line.
void FuzzScalars(std::string_view input) {
  const size_t feed = input.find('\n');
  const std::string_view text = input.substr(0, feed);
  const std::string_view other = feed == std::string_view::npos ? "" : input.substr(feed + 1);
  TryNumbers(text);
  TryTimes(text);
  TryEncodings(input);
  TryAddresses(text);
  TryNames(text, other);
  Require(!DescribeReply({.status = 403, .body = std::string(input)}).empty(), "a refusal is described");
}

}  // namespace gpuplan::fuzz
