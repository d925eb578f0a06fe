// SampleStore::ReadFacts: what the queries of sources/prometheus/facts.cc do, over raw samples.

#include <cmath>
#include <map>
#include <set>

#include "formats/metrics/kube_state.h"
#include "sources/history/sample_store.h"

namespace gpuplan {
namespace {

using ObjectKey = std::pair<std::string, std::string>;

// What is left of a series' labels once those that only tell copies apart are dropped.
Labels IdentityOf(const FactMetric& metric, const std::vector<std::string>& identity, const Labels& labels) {
  Labels kept;
  for (const auto& [key, value] : labels.Entries()) {
    if (Has(identity, key) || (metric.has_labels && key.starts_with("label_"))) kept.Add(key, value);
  }
  return kept;
}

double SumOf(const Step& step) { return step.mean * static_cast<double>(step.samples); }

std::set<ObjectKey> ObjectsIn(const std::vector<FactSeries>& all) {
  std::set<ObjectKey> objects;
  for (const FactSeries& series : all) objects.emplace(series.subject.ns, series.subject.name);
  return objects;
}

void KeepOnly(const std::set<ObjectKey>& objects, std::vector<FactSeries>& all) {
  std::erase_if(all, [&](const FactSeries& series) {
    return !objects.contains({series.subject.ns, series.subject.name});
  });
}

// By node and resource, then by step.
std::map<ObjectKey, std::map<Time, double>> SumRequests(const std::vector<FactSeries>& requests,
                                                        const std::vector<FactSeries>& finished) {
  std::map<ObjectKey, std::set<Time>> over;
  for (const auto& [pod, steps] : finished) {
    for (const Step& step : steps) {
      if (step.mean > 0.5) over[{pod.ns, pod.name}].insert(step.end);
    }
  }
  std::map<ObjectKey, std::map<Time, double>> sums;
  for (const auto& [pod, steps] : requests) {
    const std::set<Time>& ended = over[{pod.ns, pod.name}];
    std::map<Time, double>& sum = sums[{pod.node, pod.resource}];
    for (const Step& step : steps) {
      if (!ended.contains(step.end)) sum[step.end] += SumOf(step);
    }
  }
  return sums;
}

}  // namespace

std::vector<FactSeries> SampleStore::Reduce(Fact fact, const Range& range) const {
  const FactMetric& metric = MetricOf(fact);
  const std::vector<std::string> identity = metric.Identity();
  std::map<Labels, std::vector<Step>> distinct;
  ForEachSelected(metric.name, range.start, range.end, [&](const RawSeries& series, Time /*current_after*/) {
    if (!metric.Passes(series.labels)) return;
    StepBuilder builder(range);
    for (const RawPoint& point : series.points) {
      if (point.time && std::isfinite(point.value) && point.value >= 0) {
        builder.Add({*point.time, point.value, point.value});
      }
    }
    std::vector<Step>& steps = distinct[IdentityOf(metric, identity, series.labels)];
    steps = HighestOf(steps, std::move(builder).Take());
  });
  std::vector<FactSeries> all;
  for (auto& [labels, steps] : distinct) {
    std::erase_if(steps, [&](const Step& step) { return step.mean == metric.usual; });
    std::optional<FactSubject> subject = metric.Decode(labels);
    if (subject && !steps.empty()) all.push_back({*std::move(subject), std::move(steps)});
  }
  return all;
}

std::vector<FactSeries> SampleStore::RequestedShares(const Range& range) const {
  auto requested = SumRequests(Reduce(Fact::kNodeRequested, range), Reduce(Fact::kPodFinished, range));
  std::vector<FactSeries> shares = Reduce(Fact::kNodeSize, range);
  KeepOnly(ObjectsIn(Reduce(Fact::kNodeAllocatable, range)), shares);
  for (auto& [node, steps] : shares) {
    std::map<Time, double>& sums = requested[{node.name, node.resource}];
    std::erase_if(steps, [&](const Step& step) { return !sums.contains(step.end) || step.mean <= 0; });
    for (Step& step : steps) step.mean = step.max = sums[step.end] / SumOf(step);
  }
  std::erase_if(shares, [](const FactSeries& series) { return series.steps.empty(); });
  return shares;
}

Result<std::vector<FactSeries>> SampleStore::ReadFacts(Fact fact, const Range& range,
                                                       const Wanted& /*wanted*/) {
  if (fact == Fact::kNodeRequested) return RequestedShares(range);
  std::vector<FactSeries> all = Reduce(fact, range);
  if (fact == Fact::kPodFinished) KeepOnly(ObjectsIn(Reduce(Fact::kPodRequests, range)), all);
  return all;
}

}  // namespace gpuplan
