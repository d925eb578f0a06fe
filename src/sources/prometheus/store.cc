#include "sources/prometheus/store.h"

#include <cmath>
#include <set>

#include "base/collections.h"
#include "base/text.h"
#include "formats/metrics/promql.h"
#include "formats/metrics/subject.h"
#include "sources/prometheus/facts.h"
#include "sources/prometheus/step_reader.h"

namespace gpuplan {
namespace {

// The replicas of a highly available store hold the same series twice.
std::string WithoutCopies(const std::string& expression) {
  return fmt::format("max by({})({})", promql::LabelList(SubjectLabels()), expression);
}

// The start of a UUID is enough for a hint, and three times as many fit in a URL.
std::string GpuHint(const GpuMetric& metric, const std::vector<std::string>& uuids) {
  if (!metric.name.starts_with("DCGM_")) return "";
  std::vector<std::string> patterns;
  for (std::string_view uuid : uuids) {
    if (!ConsumePrefix(uuid, "GPU-")) return "";
    patterns.push_back(promql::Literal(uuid.substr(0, 6)));
  }
  return uuids.empty() ? "" : HintMatcher("UUID", {fmt::format("GPU-({}).*|", Join(patterns, "|"))});
}

std::vector<const GpuMetric*> MetricsBesides(const std::vector<const GpuMetric*>& known) {
  std::vector<const GpuMetric*> others;
  for (const GpuMetric& metric : GpuMetrics()) {
    if (!Has(known, &metric)) others.push_back(&metric);
  }
  return others;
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
  return promql::Select(metric, Selected(), {matcher});
}

Result<std::vector<RawSeries>> PrometheusStore::Ask(const std::string& query, Time at) {
  QueryEngine::Answer answer = api_->Query(query, at);
  if (!answer) return Failure(answer.error().error);
  return *std::move(answer);
}

// Not a pattern on __name__, which Google's store refuses; and in parts, since proxies limit a URL's length.
Result<PrometheusStore::Names> PrometheusStore::ProbeNames(const Names& candidates, const Range& range) {
  constexpr size_t kProbesPerQuery = 24;
  const bool is_instant = range.start == range.end;
  Names found;
  for (size_t first = 0; first < candidates.size(); first += kProbesPerQuery) {
    std::vector<std::string> probes;
    for (size_t i = first; i < std::min(first + kProbesPerQuery, candidates.size()); ++i) {
      const std::string_view name = candidates[i];
      probes.push_back(
          fmt::format(R"(label_replace(count({}),"m","{}","m",""))",
                      is_instant ? std::string(name)
                                 : fmt::format("last_over_time({}[{}ms])", name, range.step.count() - 1),
                      i));
    }
    const std::string query = Join(probes, " or ");
    const QueryEngine::Answer counts =
        is_instant ? api_->Query(query, range.end) : api_->QueryRange(query, range);
    if (!counts && !is_instant && counts.error().too_large) return candidates;
    if (!counts) return Failure(counts.error().error);
    for (const RawSeries& count : *counts) {
      const auto at = static_cast<size_t>(ParseIndex(count.labels["m"]).value_or(-1));
      if (at < candidates.size()) found.push_back(candidates[at]);
    }
  }
  return found;
}

Result<PrometheusStore::Metrics> PrometheusStore::Probe(const Metrics& candidates, const Range& range) {
  Names names(candidates.size());
  std::ranges::transform(candidates, names.begin(), &GpuMetric::name);
  ASSIGN_OR_RETURN(const Names present, ProbeNames(names, range));
  Metrics found = candidates;
  std::erase_if(found, [&](const GpuMetric* metric) { return !Has(present, metric->name); });
  return found;
}

Result<PrometheusStore::Metrics> PrometheusStore::PresentMetrics(Time at) {
  if (const Metrics* known = FindOrNull(present_, at)) return *known;
  ASSIGN_OR_RETURN(const Metrics present, Probe(MetricsBesides({}), {at, at}));
  return present_[at] = present;
}

// Last month's nodes may have had another exporter, or the cluster may have no GPU left.
Result<PrometheusStore::Metrics> PrometheusStore::MetricsDuring(const Range& range) {
  using namespace std::chrono_literals;
  const Time clock = present_.empty() ? range.end : present_.rbegin()->first;
  ASSIGN_OR_RETURN(const Metrics present, PresentMetrics(clock));
  std::set<const GpuMetric*> all(present.begin(), present.end());
  const bool is_recent = range.start >= clock - 30min;
  for (Time day = FloorTo(range.start, kLongestQuery); !is_recent && day < range.end; day += kLongestQuery) {
    if (!past_.contains(day)) {
      // Some stores have no answer for a step that ends in the future.
      const Duration step = day + kLongestQuery + 1min < clock ? Duration(kLongestQuery) : 15min;
      const Range probed{day, std::min(day + kLongestQuery, FloorTo(clock - 1min, step)), step};
      ASSIGN_OR_RETURN(past_[day],
                       probed.start < probed.end ? Probe(MetricsBesides(present), probed) : Metrics());
    }
    all.insert(past_[day].begin(), past_[day].end());
  }
  return Metrics(all.begin(), all.end());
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
    candidates.emplace_back(
        counter.name, fmt::format("sum(max without({})(rate({}[5m])))", promql::LabelList(ReplicaLabels()),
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

Result<std::vector<Series>> PrometheusStore::Read(Signal signal, const Range& range, const Wanted& wanted) {
  if (signal == Signal::kRequestsPerSecond) return PastRequestRate(range);
  ASSIGN_OR_RETURN(const Metrics metrics, MetricsDuring(range));
  std::vector<Series> all;
  for (const GpuMetric* metric : metrics) {
    if (metric->signal != signal) continue;
    const std::string samples = Selecting(metric->name, GpuHint(*metric, wanted.gpus));
    const StepQuery query{.text =
                              [&](std::string_view function, const std::string& step) {
                                return WithoutCopies(fmt::format("{}({}{})", function, samples, step));
                              },
                          .mean = wanted.mean,
                          .samples = wanted.samples};
    ASSIGN_OR_RETURN(StepsByLabels answer, StepReader(*api_).Read(query, range));
    for (auto& [labels, steps] : answer) {
      std::erase_if(
          steps, [&](const Step& step) { return !metric->Convert(step.mean) || !metric->Convert(step.max); });
      for (Step& step : steps) {
        step.mean *= metric->scale;
        step.max *= metric->scale;
      }
      std::optional<Subject> subject = DecodeSubject(metric->name, labels);
      if (subject && !steps.empty()) all.push_back({*std::move(subject), std::move(steps)});
    }
  }
  return all;
}

Result<std::vector<FactSeries>> PrometheusStore::ReadFacts(Fact fact, const Range& range,
                                                           const Wanted& wanted) {
  return QueryFacts(*api_, Selected(), fact, range, wanted);
}

}  // namespace gpuplan
