#include "commands/forecast/views.h"
#include "commands/pool_json.h"
#include "report/words.h"

namespace gpuplan {
namespace {

template <typename Enum>
Json NameOrNull(const std::optional<Enum>& value) {
  return value ? Json(NameOf(*value)) : Json();
}

Json WorkloadJson(const PoolWorkload& workload) {
  return Json::Object{{"namespace", workload.ns},
                      {"workload", workload.name},
                      {"replicas", workload.replicas},
                      {"units", workload.units},
                      {"maxReplicas", workload.max_replicas}};
}

Json PoolJson(const PoolForecast& pool) {
  const PoolCensus& census = pool.census;
  const Projection& projection = pool.projection;
  const auto if_judged = [&](Json value) { return pool.Judged() ? std::move(value) : Json(); };
  Json::Object json = PoolFields(census);
  Append(json, {{"allocated", pool.allocated},
                {"pending", pool.pending},
                {"unusable", census.unusable_units},
                {"utilization", pool.utilization},
                {"peakUtilization", pool.peak ? Json(pool.peak->mean) : Json()},
                {"vramTotalMiB", census.memory_total_mib},
                {"vramAllocatedRatio", pool.vram_allocated},
                {"vramUsedRatio", pool.vram_used},
                {"projected", Json::Object{{"utilization", if_judged(projection.utilization)},
                                           {"allocatedRatio", if_judged(projection.allocated_ratio)},
                                           {"vramRatio", projection.vram_ratio}}},
                {"score", if_judged(projection.score)},
                {"breaksAtGrowth", projection.breaks_at},
                {"constraint", NameOrNull(projection.constraint)},
                {"risk", if_judged(NameOf(projection.risk))},
                {"confidence", if_judged(NameOf(pool.confidence))},
                {"supplied", Json::ArrayOf(pool.supplied)},
                {"missing", Json::ArrayOf(pool.missing, NameOf<Figure>)},
                {"workloads", Json::ArrayOf(pool.demand.workloads, WorkloadJson)}});
  return json;
}

Json QuotaJson(const GpuQuota& quota) {
  return Json::Object{{"namespace", quota.ns},
                      {"name", quota.name},
                      {"resource", quota.resource},
                      {"hard", quota.hard},
                      {"used", quota.used}};
}

Json ClusterJson(const ClusterForecast& cluster, double growth) {
  const ClusterDemand& demand = cluster.demand;
  return Json::Object{
      {"name", cluster.name},
      {"qps", cluster.qps},
      {"projectedQps", cluster.qps ? Json(*cluster.qps * (1 + growth)) : Json()},
      {"qpsSource",
       cluster.qps ? Json(cluster.qps_source.empty() ? "supplied" : cluster.qps_source) : Json()},
      {"qpsPerGpu", cluster.qps_per_gpu},
      {"workloads", demand.workloads},
      {"replicas", demand.replicas},
      {"hpas", demand.autoscalers},
      {"resourceQuotas", demand.quota_count},
      {"quotas", Json::ArrayOf(demand.quotas, QuotaJson)}};
}

Json PoolReference(const PoolForecast& pool) {
  return Json::Object{{"cluster", pool.census.cluster},
                      {"pool", pool.census.pool.name},
                      {"mode", NameOf(pool.census.pool.mode)},
                      {"constraint", NameOrNull(pool.projection.constraint)}};
}

Json ActionJson(const Action& action, const Forecast& forecast) {
  const PoolForecast& pool = forecast.pools[action.pool];
  const PoolCensus* target = action.target ? &forecast.pools[*action.target].census : nullptr;
  return Json::Object{{"type", NameOf(action.type)},
                      {"cluster", pool.census.cluster},
                      {"pool", pool.census.pool.name},
                      {"constraint", NameOrNull(pool.projection.constraint)},
                      {"description", Say(action.description)},
                      {"target", target != nullptr ? Json(Json::Object{{"cluster", target->cluster},
                                                                       {"pool", target->pool.name}})
                                                   : Json()},
                      {"addedUnits", action.units},
                      {"trafficRatio", action.share},
                      {"absorbsGrowth", action.absorbs_growth},
                      {"confidence", NameOf(action.confidence)},
                      {"urgency", NameOf(action.urgency)}};
}

}  // namespace

Json::Object ForecastJson(const Forecast& forecast) {
  const PoolForecast* first = forecast.FirstBottleneck();
  const double growth = forecast.scenario.growth;
  return {{"method", "linear"},
          {"growth", growth},
          {"temporary", forecast.temporary},
          {"risk", NameOrNull(forecast.Risk())},
          {"firstBottleneck", first != nullptr ? PoolReference(*first) : Json()},
          {"pools", Json::ArrayOf(forecast.pools, PoolJson)},
          {"actions", Json::ArrayOf(forecast.actions,
                                    [&](const Action& action) { return ActionJson(action, forecast); })},
          {"clusters", Json::ArrayOf(forecast.clusters, [&](const ClusterForecast& cluster) {
             return ClusterJson(cluster, growth);
           })}};
}

std::string ForecastOutline() {
  return R"(
    method: string, growth: number, temporary: boolean, risk: string?,
    firstBottleneck: {cluster pool mode: string, constraint: string?}?,
    pools: [{cluster name mode unit: string, model constraint risk confidence: string?, total: integer?,
             allocated pending unusable utilization peakUtilization vramTotalMiB vramAllocatedRatio vramUsedRatio
             score breaksAtGrowth: number?,
             projected: {utilization allocatedRatio vramRatio: number?}, supplied missing: [string],
             workloads: [{namespace workload: string, replicas units: number, maxReplicas: integer?}]}],
    actions: [{type cluster pool description confidence urgency: string, constraint: string?,
               target: {cluster pool: string}?, addedUnits trafficRatio absorbsGrowth: number?}],
    clusters: [{name: string, qps projectedQps qpsPerGpu: number?, qpsSource: string?,
                workloads replicas hpas resourceQuotas: integer?,
                quotas: [{namespace name resource: string, hard used: integer}]}],
    followUps: [{question command: string}])";
}

DataTable ForecastTable(const Forecast& forecast) {
  DataTable table{.keys = {"cluster", "name", "mode", "unit", "total", "allocated", "pending", "utilization",
                           "vramAllocatedRatio", "vramUsedRatio", "projected.utilization",
                           "projected.allocatedRatio", "projected.vramRatio", "score", "breaksAtGrowth",
                           "constraint", "risk", "confidence"}};
  for (const PoolForecast& pool : forecast.pools) table.AddRow(PoolJson(pool));
  return table;
}

}  // namespace gpuplan
