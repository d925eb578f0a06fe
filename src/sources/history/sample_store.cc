#include "sources/history/sample_store.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "base/numbers.h"
#include "base/text.h"
#include "formats/metrics/exporters.h"
#include "formats/metrics/subject.h"

namespace gpuplan {
namespace {

const RawPoint* CurrentPoint(const RawSeries& series, Time current_after, Time at) {
  for (const RawPoint& point : std::views::reverse(series.points)) {
    if (!point.time) return &point;
    if (*point.time <= at) return *point.time > current_after ? &point : nullptr;
  }
  return nullptr;
}

// A counter that falls has been reset, and has counted up from 0 since.
std::optional<double> CounterRate(const RawSeries& series, Time from, Time to) {
  double increase = 0;
  double seconds = 0;
  std::optional<std::pair<Time, double>> last;
  for (const RawPoint& point : series.points) {
    if (!point.time || *point.time <= from || *point.time > to || !std::isfinite(point.value)) continue;
    if (last) {
      increase += point.value >= last->second ? point.value - last->second : point.value;
      seconds += ToSeconds(*point.time - last->first);
    }
    last = {*point.time, point.value};
  }
  return ShareOf(increase, seconds);
}

std::vector<Step> ReduceToSteps(const RawSeries& series, const GpuMetric& metric, const Range& range) {
  StepBuilder steps(range);
  for (const RawPoint& point : series.points) {
    const std::optional<double> value = metric.Convert(point.value);
    if (value && point.time) steps.Add({*point.time, *value, *value});
  }
  return std::move(steps).Take();
}

}  // namespace

void SampleStore::ForEachSelected(std::string_view metric, Time from, Time to, const Visit& visit) const {
  const std::optional<Selector>& selector = Selected();
  ForEachSeries(metric, from, to, [&](const RawSeries& series, Time current_after) {
    if (!selector || selector->Matches(series.labels)) visit(series, current_after);
  });
}

std::vector<Sample> SampleStore::RequestRate(Time at) const {
  for (const RequestCounter& counter : RequestCounters()) {
    std::map<Labels, double> rates;
    ForEachSelected(counter.name, at - kLookBack, at, [&](const RawSeries& series, Time current_after) {
      const std::optional<double> rate = CounterRate(series, current_after, at);
      if (!rate || !Contains(series.labels[counter.label], counter.part)) return;
      double& highest = rates[WithoutReplicaLabels(series.labels)];
      highest = std::max(highest, *rate);
    });
    Sample total{.subject = {.metric = std::string(counter.name)}, .time = at};
    for (const auto& [labels, rate] : rates) total.value += rate;
    if (!rates.empty()) return {total};
  }
  return {};
}

Result<std::vector<Sample>> SampleStore::Latest(Signal signal, Time at) {
  if (signal == Signal::kRequestsPerSecond) return RequestRate(at);
  std::vector<Sample> samples;
  for (const GpuMetric& metric : GpuMetrics()) {
    if (metric.signal != signal) continue;
    ForEachSelected(metric.name, at - kLookBack, at, [&](const RawSeries& series, Time current_after) {
      const RawPoint* point = CurrentPoint(series, current_after, at);
      const std::optional<double> value = point != nullptr ? metric.Convert(point->value) : std::nullopt;
      std::optional<Subject> subject = DecodeSubject(metric.name, series.labels);
      if (value && subject) samples.push_back({*std::move(subject), point->time.value_or(at), *value});
    });
  }
  return samples;
}

Result<std::vector<Series>> SampleStore::Read(Signal signal, const Range& range, const Wanted& /*wanted*/) {
  std::vector<Series> all;
  for (Time end = range.start + range.step; signal == Signal::kRequestsPerSecond && end <= range.end;
       end += range.step) {
    for (const Sample& rate : RequestRate(end)) {
      if (all.empty()) all.push_back({rate.subject});
      all[0].steps.push_back({end, rate.value, rate.value});
    }
  }
  for (const GpuMetric& metric : GpuMetrics()) {
    if (metric.signal != signal) continue;
    ForEachSelected(metric.name, range.start, range.end,
                    [&](const RawSeries& series, Time /*current_after*/) {
                      std::vector<Step> steps = ReduceToSteps(series, metric, range);
                      std::optional<Subject> subject = DecodeSubject(metric.name, series.labels);
                      if (subject && !steps.empty()) all.push_back({*std::move(subject), std::move(steps)});
                    });
  }
  return all;
}

Result<std::vector<Labels>> SampleStore::GpuLabels(Time at) {
  std::map<Labels, std::string_view> distinct;
  for (const GpuMetric& metric : GpuMetrics()) {
    ForEachSelected(metric.name, at - kLookBack, at, [&](const RawSeries& series, Time current_after) {
      if (CurrentPoint(series, current_after, at) != nullptr) {
        distinct.try_emplace(series.labels, metric.name);
      }
    });
  }
  std::vector<Labels> named;
  named.reserve(distinct.size());
  for (const auto& [labels, name] : distinct) named.emplace_back(labels).Add("__name__", name);
  return named;
}

}  // namespace gpuplan
