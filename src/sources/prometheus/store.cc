#include "sources/prometheus/store.h"

#include <cmath>
#include <set>

#include "base/collections.h"
#include "base/text.h"
#include "formats/metrics/subject.h"
#include "sources/prometheus/api.h"

namespace gpuplan {
namespace {

// A longer range can take gigabytes of the server's memory before it is refused.
constexpr std::chrono::hours kLongestQuery{24};

std::string LabelList(std::span<const std::string_view> labels) {
  return Join({labels.begin(), labels.end()}, ",");
}

// The replicas of a highly available store hold the same series twice.
std::string WithoutCopies(const std::string& expression) {
  return fmt::format("max by({})({})", LabelList(SubjectLabels()), expression);
}

// By labels, then time.
using PointIndex = std::map<Labels, std::map<std::optional<Time>, double>>;

PointIndex IndexPoints(const std::vector<RawSeries>& all) {
  PointIndex index;
  for (const RawSeries& series : all) {
    for (const RawPoint& point : series.points) index[series.labels][point.time] = point.value;
  }
  return index;
}

}  // namespace

std::string PrometheusStore::Selecting(std::string_view metric, const std::string& matcher) const {
  std::vector<std::string> matchers;
  if (!matcher.empty()) matchers.push_back(matcher);
  if (const std::optional<Selector>& selector = Selected()) {
    std::string pattern;
    for (const char c : selector->value) {
      pattern.append(Contains("\\.+*?()|[]{}^$", {&c, 1}) ? "\\" : "").push_back(c);
    }
    matchers.push_back(selector->sole ? fmt::format("{}=~{}", selector->label, QuotePromql(pattern + "|"))
                                      : fmt::format("{}={}", selector->label, QuotePromql(selector->value)));
  }
  return matchers.empty() ? std::string(metric) : fmt::format("{}{{{}}}", metric, Join(matchers, ","));
}

Result<std::vector<RawSeries>> PrometheusStore::Ask(const std::string& query, Time at) {
  QueryEngine::Answer answer = api_->Query(query, at);
  if (!answer) return Failure(answer.error().error);
  return *std::move(answer);
}

Result<std::vector<const GpuMetric*>> PrometheusStore::PresentMetrics(Time at) {
  if (present_) return *present_;
  // Not a pattern on __name__, which Google's store refuses; and in parts, since proxies limit a URL's
  // length.
  constexpr size_t kProbesPerQuery = 24;
  std::vector<RawSeries> counts;
  std::vector<std::string> probes;
  for (size_t i = 0; i < GpuMetrics().size(); ++i) {
    probes.push_back(fmt::format(R"(label_replace(count({}),"m","{}","m",""))", GpuMetrics()[i].name, i));
    if (probes.size() < kProbesPerQuery && i + 1 < GpuMetrics().size()) continue;
    ASSIGN_OR_RETURN(std::vector<RawSeries> found, Ask(Join(std::exchange(probes, {}), " or "), at));
    Append(counts, std::move(found));
  }
  std::vector<const GpuMetric*> present;
  for (size_t i = 0; i < GpuMetrics().size(); ++i) {
    const auto is_its_count = [&](const RawSeries& count) { return count.labels["m"] == std::to_string(i); };
    if (std::ranges::any_of(counts, is_its_count)) present.push_back(&GpuMetrics()[i]);
  }
  present_ = present;
  return present;
}

Result<std::vector<Labels>> PrometheusStore::GpuLabels(Time at) {
  ASSIGN_OR_RETURN(const std::vector<const GpuMetric*> present, PresentMetrics(at));
  std::vector<std::string> selectors;
  for (const GpuMetric* metric : present) {
    if (selectors.empty() || metric->signal <= Signal::kMemoryUsedMiB) {
      selectors.push_back(Selecting(metric->name));
    }
  }
  std::vector<Labels> labels;
  if (selectors.empty()) return labels;
  ASSIGN_OR_RETURN(std::vector<RawSeries> all, Ask(Join(selectors, " or "), at));
  for (RawSeries& series : all) labels.emplace_back(std::move(series.labels)).Add("__name__", series.name);
  return labels;
}

Status PrometheusStore::AddLatest(const GpuMetric& metric, Time at, std::vector<Sample>& samples) {
  // An instant query dates every value at `at`. The real times tell a GPU's holder from the one before it.
  ASSIGN_OR_RETURN(const std::vector<RawSeries> values, Ask(WithoutCopies(Selecting(metric.name)), at));
  ASSIGN_OR_RETURN(const std::vector<RawSeries> times,
                   Ask(WithoutCopies(fmt::format("timestamp({})", Selecting(metric.name))), at));
  const PointIndex time_index = IndexPoints(times);
  for (const RawSeries& series : values) {
    const auto* seconds = FindOrNull(time_index, series.labels);
    if (seconds == nullptr || series.points.empty()) continue;
    const std::optional<Time> time = FromUnixSeconds(seconds->begin()->second);
    const std::optional<double> value = metric.Convert(series.points.back().value);
    std::optional<Subject> subject = DecodeSubject(metric.name, series.labels);
    if (time && value && subject) samples.push_back({*std::move(subject), *time, *value});
  }
  return Ok();
}

Result<std::vector<Sample>> PrometheusStore::Latest(Signal signal, Time at) {
  if (signal == Signal::kRequestsPerSecond) return RequestRate(at);
  ASSIGN_OR_RETURN(const std::vector<const GpuMetric*> present, PresentMetrics(at));
  std::vector<Sample> samples;
  for (const GpuMetric* metric : present) {
    if (metric->signal != signal) continue;
    RETURN_IF_ERROR(AddLatest(*metric, at, samples));
  }
  return samples;
}

std::map<std::optional<Time>, double> PrometheusStore::TotalRates(const std::vector<RawSeries>& all) const {
  const std::optional<Selector>& selector = Selected();
  PointIndex highest;
  for (const RawSeries& series : all) {
    // The user's query may have chosen the cluster itself, and dropped the label.
    if (selector && !series.labels[selector->label].empty() && !selector->Matches(series.labels)) continue;
    auto& rates = highest[WithoutReplicaLabels(series.labels)];
    for (const RawPoint& point : series.points) {
      if (std::isfinite(point.value)) rates[point.time] = std::max(rates[point.time], point.value);
    }
  }
  std::map<std::optional<Time>, double> totals;
  for (const auto& [labels, rates] : highest) {
    for (const auto& [time, rate] : rates) totals[time] += rate;
  }
  return totals;
}

Result<std::vector<Sample>> PrometheusStore::RequestRate(Time at) {
  std::vector<std::pair<std::string, std::string>> candidates;  // A name and its query.
  for (const RequestCounter& counter : RequestCounters()) {
    const std::string matcher =
        counter.label.empty() ? "" : fmt::format(R"({}=~".*{}.*")", counter.label, counter.part);
    candidates.emplace_back(counter.name,
                            fmt::format("sum(max without({})(rate({}[5m])))", LabelList(ReplicaLabels()),
                                        Selecting(counter.name, matcher)));
  }
  if (!qps_query_.empty()) candidates = {{qps_query_, qps_query_}};
  for (const auto& [name, query] : candidates) {
    const QueryEngine::Answer answer = api_->Query(query, at);
    if (!answer && answer.error().rejected && !qps_query_.empty()) {
      return BadInput("--qps-query: " + answer.error().error.message, answer.error().error.remedy);
    }
    if (!answer) return Failure(answer.error().error);
    const auto totals = TotalRates(*answer);
    if (totals.size() > 1) return BadInput("--qps-query gives a range of samples", "Wrap it in rate().");
    if (totals.empty()) continue;
    rate_source_ = {name, query};
    return std::vector<Sample>{{.subject = {.metric = name}, .time = at, .value = totals.begin()->second}};
  }
  return std::vector<Sample>();
}

// The rate at the end of each step stands for its mean and its maximum.
Result<std::vector<Series>> PrometheusStore::PastRequestRate(const Range& range) {
  if (rate_source_.second.empty()) return std::vector<Series>();
  Series series{.subject = {.metric = rate_source_.first}};
  const Duration part = std::max<int64_t>(1, kLongestQuery / range.step) * range.step;
  for (Time start = range.start; start < range.end; start += part) {
    const QueryEngine::Answer answer =
        api_->QueryRange(rate_source_.second, {start, std::min(start + part, range.end), range.step});
    if (!answer) return Failure(answer.error().error);
    for (const auto& [time, rate] : TotalRates(*answer)) {
      series.steps.push_back({time.value_or(start), rate, rate});
    }
  }
  return std::vector{std::move(series)};
}

Status PrometheusStore::AddSteps(const GpuMetric& metric, const Range& range,
                                 std::map<Labels, std::vector<Step>>& steps) {
  const int64_t count = (range.end - range.start) / range.step;
  const auto split_after = [&](int64_t first_part) -> Status {
    const Time middle = range.start + first_part * range.step;
    RETURN_IF_ERROR(AddSteps(metric, {range.start, middle, range.step}, steps));
    return AddSteps(metric, {middle, range.end, range.step}, steps);
  };
  if (count > 1 && range.end - range.start > kLongestQuery) return split_after(count / 2);

  // In Prometheus 2 a range includes both its ends, which would count a sample in two steps.
  const auto over_steps = [&](std::string_view function) {
    const std::string samples = fmt::format("{}[{}ms]", Selecting(metric.name), range.step.count() - 1);
    return api_->QueryRange(WithoutCopies(fmt::format("{}_over_time({})", function, samples)), range);
  };
  const QueryEngine::Answer means = over_steps("avg");
  const QueryEngine::Answer maxima = means ? over_steps("max") : means;
  if (!maxima) {
    return maxima.error().too_large && count > 1 ? split_after(count / 2) : Failure(maxima.error().error);
  }

  PointIndex highest = IndexPoints(*maxima);
  for (const RawSeries& series : *means) {
    const auto& own_maxima = highest[series.labels];
    for (const RawPoint& point : series.points) {
      const double* raw_max = FindOrNull(own_maxima, point.time);
      const std::optional<double> max = raw_max != nullptr ? metric.Convert(*raw_max) : std::nullopt;
      const std::optional<double> mean = metric.Convert(point.value);
      if (point.time && mean && max) steps[series.labels].push_back({*point.time, *mean, *max});
    }
  }
  return Ok();
}

Result<std::vector<Series>> PrometheusStore::Read(Signal signal, const Range& range) {
  if (signal == Signal::kRequestsPerSecond) return PastRequestRate(range);
  ASSIGN_OR_RETURN(const std::vector<const GpuMetric*> present, PresentMetrics(range.end));
  std::vector<Series> all;
  for (const GpuMetric* metric : present) {
    if (metric->signal != signal) continue;
    std::map<Labels, std::vector<Step>> steps;
    RETURN_IF_ERROR(AddSteps(*metric, range, steps));
    for (auto& [labels, own] : steps) {
      if (auto subject = DecodeSubject(metric->name, labels)) {
        all.push_back({*std::move(subject), std::move(own)});
      }
    }
  }
  return all;
}

}  // namespace gpuplan
