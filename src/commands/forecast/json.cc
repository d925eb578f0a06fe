#include "commands/forecast/views.h"
#include "commands/pool_json.h"
#include "report/words.h"

namespace gpuplan {
namespace {

Json WorkloadJson(const PoolWorkload& workload) {
  return Json::Object{{"namespace", workload.ns},
                      {"workload", workload.name},
                      {"replicas", workload.replicas},
                      {"units", workload.units},
                      {"maxReplicas", workload.max_replicas}};
}

Json PoolJson(const PoolForecast& pool, const serving::Report& report) {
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
                {"projected", Json::Object{{"utilization", pool.ProjectedUtilization()},
                                           {"allocatedRatio", if_judged(projection.allocated_ratio)},
                                           {"vramRatio", projection.vram_ratio}}},
                {"score", pool.Score()},
                {"breaksAtGrowth", projection.breaks_at},
                {"constraint", NameOrNull(projection.constraint)},
                {"risk", if_judged(NameOf(projection.risk))},
                {"confidence", if_judged(NameOf(pool.confidence))},
                {"supplied", Json::ArrayOf(pool.supplied)},
                {"missing", Json::ArrayOf(pool.missing, NameOf<Figure>)},
                {"workloads", Json::ArrayOf(pool.demand.workloads, WorkloadJson)}});
  Append(json, VerdictFields(pool, report));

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

Json::Object ForecastJson(const serving::Report& report, const serving::Entry* charted) {
  const Forecast& forecast = report.forecast;
  const PoolForecast* first = forecast.FirstBottleneck();
  const double growth = forecast.scenario.growth;
  Json::Array actions;
  for (const serving::TriedAction& action : report.advice.actions) {
    actions.push_back(TriedActionJson(action, report));
  }
  for (const Action& action : forecast.actions) actions.push_back(ActionJson(action, forecast));
  Json::Object json = {
      {"method", report.KnowsWorkloads() ? "workload" : "linear"},
      {"growth", growth},
      {"temporary", forecast.temporary},
      {"risk", NameOrNull(report.IsJudged() ? forecast.Risk() : std::nullopt)},
      {"firstBottleneck", first != nullptr ? PoolReference(*first) : Json()},
      {"pools",
       Json::ArrayOf(forecast.pools, [&](const PoolForecast& pool) { return PoolJson(pool, report); })},
      {"actions", std::move(actions)},
      {"clusters", Json::ArrayOf(forecast.clusters, [&](const ClusterForecast& cluster) {
         return ClusterJson(cluster, growth);
       })}};
  Append(json, WorkloadFields(report, charted));
  return json;
}

std::string ForecastOutline() {
  return R"(
    method: string, growth: number, temporary: boolean, risk: string?,
    firstBottleneck: {cluster pool mode: string, constraint: string?}?,
    pools: [{cluster name mode unit: string, model constraint risk confidence: string?, total: integer?,
             allocated pending unusable utilization peakUtilization vramTotalMiB vramAllocatedRatio vramUsedRatio
             score breaksAtGrowth: number?,
             projected: {utilization allocatedRatio vramRatio: number?}, supplied missing: [string],
             workloads: [{namespace workload: string, replicas units: number, maxReplicas: integer?}],
             method: string, limitedBy? why? disagreement?: string?, autoscaledNodes?: integer,
             secondsToSaturation? likelySecondsToSaturation?: number?,
             withActions? linear?: {breaksAtGrowth: number?, constraint: string?, risk: string}?}],
    actions: [{type cluster pool description confidence urgency: string, constraint: string?,
               target: {cluster pool: string}?, addedUnits trafficRatio absorbsGrowth: number?,
               id? kind?: string, recommended? taken?: boolean, triedWith?: [string], costPerMonth?: number?,
               changes?: [{id? cluster? namespace? workload? target? quotaKind? quota? resource? node?: string,
                           flavor? nodePool?: string?, from? to? units? nodes? idleSeconds?: number,
                           gpuIndex? requestsPerSecond? peakRatio?: number?}]}],
    horizonSeconds: number?,
    without: {lost: [{kind name: string}], survivesPeak survivesGrowth: boolean?}?,
    plan: {absorbs: boolean, costPerMonth: number?, currency: string, riskWithActions: string?}?,
    workloads: [{id cluster namespace workload pool role roleBasis roleReason: string,
                 model engine constraint blocker why risk confidence: string?,
                 replicas runningReplicas podsPerReplica: integer, unitsPerReplica: number,
                 neededReplicas wantedReplicas placedReplicas replicaLimit minReplicasBeforehand: integer?,
                 requestsPerSecond peakRequestsPerSecond utilization growth breaksAtGrowth
                 secondsToSaturation: number?,
                 autoscaler: {kind: string, minReplicas: integer, maxReplicas: integer?, paused late: boolean}?,
                 capacity: {method: string, limit: string?, low likely high usedRatio: number?,
                            fullReplicas fewestFullReplicas: number}?,
                 withActions: {breaksAtGrowth: number?, constraint: string?, risk: string}?,
                 timeToReady: {pods: integer, medianSeconds longestSeconds: number}?,
                 rollingUpdate: {fits hasRoom: boolean, outcome: string, surge unavailable: integer}?}],
    history: {id unit: string, peak grownPeak: number, capacityNow limit hopefulLimit limitWithActions: number?,
              past: [{time: string, value: number}], forecast: [{time: string, value upper: number}]}?,
    clusters: [{name: string, qps projectedQps qpsPerGpu: number?, qpsSource: string?,
                workloads replicas hpas resourceQuotas: integer?,
                quotas: [{namespace name resource: string, hard used: integer}]}],
    followUps: [{question command: string}])";
}

DataTable ForecastTable(const serving::Report& report) {
  DataTable table{.keys = {"cluster", "name", "mode", "unit", "total", "allocated", "pending", "utilization",
                           "vramAllocatedRatio", "vramUsedRatio", "projected.utilization",
                           "projected.allocatedRatio", "projected.vramRatio", "score", "breaksAtGrowth",
                           "constraint", "risk", "confidence"}};
  for (const PoolForecast& pool : report.forecast.pools) table.AddRow(PoolJson(pool, report));
  return table;
}

}  // namespace gpuplan
