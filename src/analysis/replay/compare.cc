#include "analysis/replay/results.h"
#include "base/numbers.h"
#include "base/parallel.h"

namespace gpuplan::replay {
namespace {

// Or the briefest jobs would decide the mean.
constexpr Duration kShortestForSlowdown = std::chrono::minutes(10);

double WholeGpus(int64_t milli) { return static_cast<double>(milli) / kWholeGpu; }

class Tally {
 public:
  void Add(const TraceJob& job, double gpus, const JobFate& fate) {
    ++figures_.jobs;
    figures_.preemptions += fate.preemptions;
    figures_.lost_gpu_hours += gpus * ToHours(fate.lost);
    if (fate.end != JobFate::End::kFinished) {
      if (figures_.Unstarted() == 0) figures_.first_unstarted = job.name;
      ++(fate.end == JobFate::End::kNoRoom ? figures_.without_room : figures_.not_admitted);
      return;
    }
    waits_.push_back(fate.wait);
    figures_.gpu_hours += gpus * ToHours(job.duration);
    slowdown_.Add(1 + ToSeconds(fate.wait) / ToSeconds(std::max(job.duration, kShortestForSlowdown)));
    if (fate.racks == 0) return;
    racks_.Add(fate.racks);
    in_one_rack_.Add(fate.racks == 1 ? 1 : 0);
  }

  Figures Take(double capacity_hours) && {
    figures_.waits = WaitsOf(std::move(waits_));
    figures_.allocation = ShareOf(figures_.gpu_hours + figures_.lost_gpu_hours, capacity_hours);
    figures_.slowdown = slowdown_.Value();
    figures_.racks = racks_.Value();
    figures_.in_one_rack = in_one_rack_.Value();
    return std::move(figures_);
  }

 private:
  Figures figures_;
  std::vector<Duration> waits_;
  Mean slowdown_;
  Mean racks_;
  Mean in_one_rack_;
};

// Jain's index: 1 if all are slowed alike, and near 1/n if only one is. A job that never starts has no
// slowdown.
std::optional<double> FairnessOf(const std::vector<Figures>& tenants) {
  double sum = 0;
  double squares = 0;
  double count = 0;
  for (const Figures& tenant : tenants) {
    if (!tenant.slowdown || tenant.Unstarted() > 0) return std::nullopt;
    sum += *tenant.slowdown;
    squares += *tenant.slowdown * *tenant.slowdown;
    ++count;
  }
  return count > 1 ? ShareOf(sum * sum, count * squares) : std::nullopt;
}

// Without nodes, it is the sum of the quotas, if every tenant has one.
std::optional<double> CapacityOf(const Stage& stage, const Regime& regime) {
  if (!stage.nodes.empty()) return static_cast<double>(GpusIn(stage.nodes));
  if (regime.kind != Regime::Kind::kStatic || !regime.quotas.Unlimited(stage.trace).empty()) {
    return std::nullopt;
  }
  int64_t sum = 0;
  for (const auto& [name, limit] : regime.quotas.limits) sum += limit;
  return WholeGpus(sum);
}

void Summarize(const Stage& stage, Played played, const Played& unhindered, PolicyResult& result) {
  const Trace& trace = stage.trace;
  Tally all;
  NameMap<Tally> tenants;
  for (size_t id = 0; id < trace.jobs.size(); ++id) {
    const TraceJob& job = trace.jobs[id];
    for (Tally* tally : {&all, &tenants[trace.TenantOf(job)]}) {
      tally->Add(job, WholeGpus(trace.GpusOf(job)), played.fates[id]);
    }
  }
  const double capacity_hours = result.capacity.value_or(0) * ToHours(played.span.Length());
  result.all = std::move(all).Take(capacity_hours);
  result.all.peak_gpus = WholeGpus(played.peak);
  result.all.peak_demand_gpus = WholeGpus(unhindered.peak);
  for (auto& [name, tally] : tenants) {
    Figures& figures = result.tenants.emplace_back(std::move(tally).Take(capacity_hours));
    figures.tenant = name;
    figures.peak_gpus = WholeGpus(played.peaks[name]);
    figures.peak_demand_gpus = WholeGpus(unhindered.peaks.find(name)->second);
  }
  if (!stage.nodes.empty()) {
    result.fragmentation = ShareOf(played.fragmented_gpu_seconds / 3600, capacity_hours);
  }
  result.fairness = FairnessOf(result.tenants);
  result.deadlocks = played.deadlocks;
  result.partial_gpu_hours = played.partial_gpu_seconds / 3600;
  result.span = played.span;
  result.timeline = std::move(played.timeline);
}

std::string NameOfPair(const Regime& regime, std::optional<Policy> policy) {
  if (!policy) return regime.name.empty() ? "none" : regime.name;
  return fmt::format("{}{}{}", regime.name, regime.name.empty() ? "" : "/", NameOf(*policy));
}

}  // namespace

std::optional<Waits> WaitsOf(std::vector<Duration> waits) {
  if (waits.empty()) return std::nullopt;
  std::ranges::sort(waits);
  Waits figures{
      .p95 = ToSeconds(waits[static_cast<size_t>(DivideRoundingUp(std::ssize(waits) * 95, 100)) - 1]),
      .worst = ToSeconds(waits.back())};
  for (const Duration wait : waits) {
    figures.waited += wait > Duration::zero() ? 1 : 0;
    figures.total += ToSeconds(wait);
  }
  figures.mean = figures.total / static_cast<double>(waits.size());
  return figures;
}

std::vector<PolicyResult> Compare(const Stage& stage, const std::vector<Regime>& regimes,
                                  const std::vector<Policy>& policies) {
  std::vector<PolicyResult> results;
  std::vector<const Regime*> regime_of_result;
  for (const Regime& regime : regimes) {
    std::vector<std::optional<Policy>> each(policies.begin(), policies.end());
    if (stage.nodes.empty() || regime.kind == Regime::Kind::kVolcano) each = {std::nullopt};
    for (const std::optional<Policy> policy : each) {
      results.push_back({.name = NameOfPair(regime, policy),
                         .regime = regime.name,
                         .kind = regime.kind,
                         .policy = policy,
                         .capacity = CapacityOf(stage, regime)});
      regime_of_result.push_back(&regime);
    }
  }
  std::vector<Played> played(results.size() + 1);
  ForEachInParallel(played.size(), [&](size_t i) {
    played[i] = i == results.size() ? Play(stage.trace, {}, {}, Policy::kSpread)
                                    : Play(stage.trace, stage.nodes, *regime_of_result[i],
                                           results[i].policy.value_or(Policy::kSpread));
  });
  for (size_t i = 0; i < results.size(); ++i) {
    Summarize(stage, std::move(played[i]), played.back(), results[i]);
  }
  return results;
}

}  // namespace gpuplan::replay
