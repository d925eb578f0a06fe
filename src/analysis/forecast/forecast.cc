#include "analysis/forecast/forecast.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "analysis/forecast/actions.h"
#include "analysis/forecast/findings.h"
#include "analysis/forecast/past.h"
#include "base/numbers.h"

namespace gpuplan {
namespace {

// One cluster's part of the forecast while it is being worked out.
struct ClusterWork {
  ClusterForecast cluster;
  std::vector<PoolForecast> pools;
  SuppliedFigures supplied;
  bool takes_share_of_total = false;
  bool pods_listed = false;
  Notes notes;

  [[nodiscard]] double AllocatedGpus() const {
    double gpus = 0;
    for (const PoolForecast& pool : pools) gpus += pool.allocated.value_or(0) * pool.GpusPerUnit();
    return gpus;
  }
};

PoolForecast MeasurePool(PoolCensus census, PoolDemand demand, const SuppliedFigures& supplied) {
  PoolForecast pool{.census = std::move(census), .demand = std::move(demand)};
  const PoolCensus& counted = pool.census;
  if (counted.held_units) {
    pool.allocated = *counted.held_units + static_cast<double>(pool.demand.pending_units);
  }
  pool.vram_allocated = counted.memory_reserved_ratio;
  pool.utilization = FirstOf(supplied.utilization, counted.utilization);
  pool.vram_used = FirstOf(supplied.vram_used, counted.memory_used_ratio);
  if (supplied.utilization) pool.supplied.emplace_back("utilization");
  if (supplied.vram_used) pool.supplied.emplace_back("vramUsed");
  if (!counted.units) pool.missing.push_back(Figure::kTotal);
  if (!pool.allocated) pool.missing.push_back(Figure::kAllocated);
  if (!pool.utilization) pool.missing.push_back(Figure::kUtilization);
  return pool;
}

bool IsOffered(const Gpu& gpu) {
  return std::ranges::any_of(gpu.Devices(), [](const Device* device) { return !device->resource.empty(); });
}

ClusterWork Survey(const ClusterView& view, const ForecastRequest& request) {
  const ClusterInputs& inputs = view.inputs;
  const Cluster& cluster = view.cluster;
  ClusterWork work{.cluster = {.name = cluster.name},
                   .pods_listed = cluster.holdings_listed,
                   .notes = Notes(cluster.name)};
  const auto supplied_for = [&](std::string_view name) {
    const SuppliedFigures* figures = FindOrNull(request.supplied, name);
    return figures != nullptr ? *figures : SuppliedFigures{};
  };
  const SuppliedFigures own = supplied_for(cluster.name);
  const SuppliedFigures common = supplied_for("");
  work.supplied = {own.qps, FirstOf(own.qps_per_gpu, common.qps_per_gpu),
                   FirstOf(own.utilization, common.utilization), FirstOf(own.vram_used, common.vram_used)};
  work.takes_share_of_total = !own.qps && common.qps;

  std::vector<const Gpu*> gpus;
  std::set<std::string> not_offering;
  for (const Gpu& gpu : cluster.gpus) {
    // Such as a node that has just joined: pods cannot get its GPUs, so they are no capacity.
    if (cluster.holdings_listed && gpu.held == Held::kUnknown && !IsOffered(gpu)) {
      not_offering.insert(gpu.node);
    } else {
      gpus.push_back(&gpu);
    }
  }
  if (!not_offering.empty()) {
    work.notes.Gap("note.not-offered-left-out",
                   {{"count", cluster.gpus.size() - gpus.size()},
                    {"names", JoinSome({not_offering.begin(), not_offering.end()})}});
  }
  std::vector<PoolCensus> pools = CountPools(cluster, gpus);
  work.cluster.demand = CountDemand(cluster, inputs.objects, pools, work.notes);
  NameMap<std::vector<UtilizationStep>> past = PastUtilization(cluster, view.past);
  for (PoolCensus& census : pools) {
    const std::string name = census.pool.name;
    PoolForecast& pool = work.pools.emplace_back(
        MeasurePool(std::move(census), work.cluster.demand.pools[name], work.supplied));
    if (cluster.pods_listed) pool.pending = pool.demand.pending_units;
    pool.past = std::move(past[name]);
    if (!pool.past.empty()) pool.peak = *std::ranges::max_element(pool.past, {}, &UtilizationStep::mean);
  }
  if (const auto* rates = FindOrNull(inputs.latest, Signal::kRequestsPerSecond);
      rates != nullptr && !rates->empty()) {
    work.cluster.qps = rates->front().value;
    work.cluster.qps_source = rates->front().subject.metric;
  }
  return work;
}

void ShareOutTotalQps(double total, std::vector<ClusterWork>& all) {
  double gpus = 0;
  int sharers = 0;
  for (const ClusterWork& work : all) {
    total = std::max(0.0, total - work.supplied.qps.value_or(0));
    if (!work.takes_share_of_total) continue;
    gpus += work.AllocatedGpus();
    ++sharers;
  }
  for (ClusterWork& work : all) {
    if (!work.takes_share_of_total) continue;
    work.supplied.qps = total * ShareOf(work.AllocatedGpus(), gpus).value_or(1.0 / sharers);
    if (sharers > 1) work.notes.Assume("note.qps-total-shared");
  }
}

Confidence ConfidenceIn(const PoolForecast& pool, const ClusterWork& work) {
  const bool partly_measured = !work.supplied.utilization && pool.census.unmeasured_devices > 0;
  const bool vram_unknown = !pool.vram_used && !pool.vram_allocated;
  if (partly_measured || vram_unknown || !work.pods_listed) return Confidence::kLow;
  return work.cluster.qps && pool.vram_used && pool.supplied.empty() ? Confidence::kHigh
                                                                     : Confidence::kMedium;
}

void Judge(PoolForecast& pool, const ClusterWork& work, const Scenario& scenario) {
  const auto total = static_cast<double>(pool.census.units.value_or(0));
  const auto allocated = pool.allocated.value_or(0);
  pool.load = {.total = total,
               .allocated = allocated,
               .allocated_per_growth = allocated,
               .busy = pool.utilization.value_or(0) * total};
  if (const std::optional<double> vram = std::max(pool.vram_used, pool.vram_allocated)) {
    pool.load.vram = *vram * total;
  }
  if (pool.qps && work.cluster.qps_per_gpu) {
    pool.load.allocated_per_growth = *pool.qps / *work.cluster.qps_per_gpu / pool.GpusPerUnit();
  }
  pool.projection = Project(pool.load, scenario);
  pool.confidence = ConfidenceIn(pool, work);
}

void JudgeCluster(ClusterWork& work, const Scenario& scenario) {
  ClusterForecast& cluster = work.cluster;
  if (work.supplied.qps) {
    cluster.qps = work.supplied.qps;
    cluster.qps_source.clear();
  }
  if (cluster.qps) cluster.qps_per_gpu = work.supplied.qps_per_gpu;
  const double allocated_gpus = work.AllocatedGpus();
  for (PoolForecast& pool : work.pools) {
    if (work.supplied.qps) pool.supplied.emplace_back("qps");
    if (cluster.qps_per_gpu) pool.supplied.emplace_back("qpsPerGpu");
    const auto share = ShareOf(pool.allocated.value_or(0) * pool.GpusPerUnit(), allocated_gpus);
    if (cluster.qps && share) pool.qps = *cluster.qps * *share;
    pool.qps_per_gpu = work.supplied.qps_per_gpu;
    if (pool.Judged()) Judge(pool, work, scenario);
  }
}

void NoteBasis(ClusterWork& work) {
  const SuppliedFigures& supplied = work.supplied;
  Notes& notes = work.notes;
  if (supplied.utilization) {
    notes.Assume("note.supplied-utilization", {{"value", Ratio{*supplied.utilization}}});
  }
  if (supplied.vram_used) notes.Assume("note.supplied-vram", {{"value", Ratio{*supplied.vram_used}}});
  if (supplied.qps) notes.Assume("note.supplied-qps", {{"value", *supplied.qps}});
  if (work.cluster.qps_per_gpu) {
    notes.Assume("note.supplied-qps-per-gpu", {{"value", *work.cluster.qps_per_gpu}});
  }
  if (supplied.qps_per_gpu && !work.cluster.qps) notes.Warn("note.qps-per-gpu-unused");
  if (!work.cluster.qps) notes.Assume("note.no-qps");
  if (work.cluster.qps && work.pools.size() > 1) notes.Assume("note.qps-shared");
  if (!work.pods_listed) notes.Assume("note.pending-unknown");
  for (const PoolForecast& pool : work.pools) {
    const PoolCensus& census = pool.census;
    for (const Figure figure : pool.missing) {
      notes.Gap("note.missing-figure", {{"pool", census.pool.name},
                                        {"figure", TermOf("figure", figure)},
                                        {"remedy", TermOf("remedy", figure)}});
    }
    if (!pool.Judged()) continue;
    if (!supplied.utilization && census.unmeasured_devices > 0) {
      notes.Gap(
          "note.partly-measured",
          {{"pool", census.pool.name}, {"count", census.unmeasured_devices}, {"devices", census.devices}});
    }
    if (!pool.load.vram) notes.Gap("note.vram-unknown", {{"pool", census.pool.name}});
  }
}

// Smaller comes first.
auto RankKey(const PoolForecast& pool) {
  const auto descending = [](double value) { return -std::round(value / kTolerance); };
  return std::tuple(!pool.Judged(), descending(pool.projection.score),
                    descending(pool.utilization.value_or(0)), pool.load.total - pool.load.allocated,
                    pool.demand.HasAutoscaler(), descending(pool.vram_used.value_or(0)), pool.FullName());
}

}  // namespace

double PoolForecast::GpusPerUnit() const {
  return ShareOf(census.gpus, census.units.value_or(0)).value_or(1);
}

const PoolForecast* Forecast::FirstBottleneck() const {
  return !pools.empty() && pools.front().projection.breaks_at ? &pools.front() : nullptr;
}

const PoolForecast* Forecast::Earliest() const {
  const PoolForecast* earliest = FirstBottleneck();
  for (const PoolForecast& pool : pools) {
    if (earliest == nullptr || !pool.Judged()) break;
    const Projection& best = earliest->projection;
    const bool sooner = pool.projection.breaks_at && pool.projection.room < best.room - kTolerance;
    if (sooner && best.risk != Severity::kCritical) earliest = &pool;
  }
  return earliest;
}

std::optional<Severity> Forecast::Risk() const {
  std::optional<Severity> worst;
  for (const PoolForecast& pool : pools) {
    if (pool.Judged()) worst = std::max(worst, std::optional(pool.projection.risk));
  }
  return worst;
}

Forecast ProjectLinear(const std::vector<ClusterView>& clusters, const ForecastRequest& request) {
  std::vector<ClusterWork> all;
  for (const ClusterView& view : clusters) {
    if (!view.cluster.pools.empty()) all.push_back(Survey(view, request));
  }
  if (const SuppliedFigures* common = FindOrNull(request.supplied, ""); common != nullptr && common->qps) {
    ShareOutTotalQps(*common->qps, all);
  }

  Forecast forecast{.scenario = request.scenario, .temporary = request.temporary};
  if (request.by_workloads.empty()) forecast.notes.push_back({Note::Kind::kAssumption, "", {"note.linear"}});

  for (ClusterWork& work : all) {
    JudgeCluster(work, request.scenario);
    std::erase_if(work.pools, [&](const PoolForecast& pool) {
      return !request.filter.PassesModel(pool.census.pool.model);
    });
    const bool by_workloads = Has(request.by_workloads, work.cluster.name);
    for (PoolForecast& pool : work.pools) pool.by_workloads = by_workloads;
    if (!work.pools.empty() && !by_workloads) {
      if (!request.by_workloads.empty()) work.notes.Assume("note.linear-here");
      NoteBasis(work);
    }

    Append(forecast.notes, work.notes.Take());
    if (work.pools.empty()) continue;
    Append(forecast.pools, std::move(work.pools));
    forecast.clusters.push_back(std::move(work.cluster));
  }
  std::ranges::sort(forecast.pools, {}, RankKey);
  return forecast;
}

void AdviseLinear(Forecast& forecast) {
  forecast.actions = RecommendActions(forecast);
  forecast.findings = FindRisks(forecast);
}

Forecast ForecastLinear(const std::vector<ClusterView>& clusters, const ForecastRequest& request) {
  Forecast forecast = ProjectLinear(clusters, request);
  AdviseLinear(forecast);
  return forecast;
}

Arguments PoolArguments(const PoolForecast& pool, const Scenario& scenario) {
  const Projection& projection = pool.projection;
  const Load& load = pool.load;
  const Constraint constraint = projection.constraint.value_or(Constraint::kScheduling);
  return {{"pool", pool.FullName()},
          {"unit", TermOf("unit", UnitOf(pool.census.pool.mode))},
          {"growth", Ratio{scenario.growth}},
          {"limit", Ratio{scenario.utilization_limit}},
          {"total", pool.census.units.value_or(0)},
          {"allocated", pool.allocated.value_or(0)},
          {"pending", pool.demand.pending_units},
          {"projectedAllocated", projection.allocated_ratio * load.total},
          {"utilization", Ratio{pool.utilization.value_or(0)}},
          {"projectedUtilization", Ratio{projection.utilization}},
          {"vram", Ratio{load.vram.value_or(0) / load.total}},
          {"projectedVram", Ratio{projection.vram_ratio.value_or(0)}},
          {"breaksAt", Ratio{projection.breaks_at.value_or(0)}},
          {"constraint", TermOf("constraint", constraint)},
          {"evidence", TermOf("evidence", constraint)}};
}

}  // namespace gpuplan
