#include <set>

#include "commands/inventory/views.h"
#include "commands/pool_json.h"

namespace gpuplan {
namespace {

Json HeldJson(Held held) { return held == Held::kUnknown ? Json() : Json(held == Held::kYes); }

Json HolderJson(const Holder& holder) {
  return Json::Object{{"namespace", holder.pod.ns},
                      {"name", holder.pod.name},
                      {"workload", Json::OrNull(holder.Workload())},
                      {"team", holder.team},
                      {"units", holder.units},
                      {"share", holder.share},
                      {"utilization", holder.utilization},
                      {"holderInferred", holder.inferred}};
}

Json FaultJson(const std::optional<Fault>& fault) {
  if (!fault) return nullptr;
  return Json::Object{{"kind", NameOf(fault->kind)},
                      {"xid", fault->code > 0 ? Json(fault->code) : Json()},
                      {"inferred", fault->from_counts}};
}

Json TopologyJson(const Topology& topology) {
  if (topology == Topology()) return nullptr;
  return Json::Object{{"numaNode", topology.numa_node},
                      {"cpuAffinity", Json::OrNull(topology.cpu_affinity)},
                      {"gpuLinks", Json::ArrayOf(topology.gpu_links)},
                      {"nicLinks", Json::ArrayOf(topology.nic_links)},
                      {"clique", Json::OrNull(topology.clique)}};
}

Json::Object DeviceJson(const Device& device) {
  return {{"pool", Json::OrNull(device.pool)},
          {"state", NameOf(device.state)},
          {"held", HeldJson(device.held)},
          {"replicas", device.replicas},
          {"utilization", device.utilization},
          {"utilizationMetric", Json::OrNull(device.utilization_metric)},
          {"memoryUsedMiB", device.memory_used_mib},
          {"memoryTotalMiB", device.memory_total_mib}};
}

Json SliceJson(const Slice& slice) {
  Json::Object json = {{"profile", Json::OrNull(slice.profile)},
                       {"id", slice.id},
                       {"start", slice.start},
                       {"placementInferred", slice.guessed}};
  Append(json, DeviceJson(slice));
  json.emplace_back("holderInferred", std::ranges::any_of(slice.holders, &Holder::inferred));
  json.emplace_back("pods", Json::ArrayOf(slice.holders, HolderJson));
  return json;
}

// A pod that holds several slices of the GPU is listed once.
std::vector<Holder> DistinctHolders(const Gpu& gpu) {
  std::vector<Holder> distinct;
  for (const Holder* holder : gpu.AllHolders()) {
    const auto known = std::ranges::find(distinct, holder->pod, &Holder::pod);
    if (known == distinct.end()) {
      distinct.push_back(*holder);
    } else {
      known->units += holder->units;
    }
  }
  return distinct;
}

Json::Object GpuFields(const Cluster& cluster, const Gpu& gpu) {
  Json::Object json = {{"id", GpuId(cluster, gpu)},      {"cluster", cluster.name},
                       {"node", Json::OrNull(gpu.node)}, {"index", gpu.index},
                       {"uuid", Json::OrNull(gpu.uuid)}, {"model", Json::OrNull(gpu.model)},
                       {"type", NameOf(gpu.Type())}};

  Append(json, DeviceJson(gpu));
  Append(json, {{"powerWatts", gpu.power_watts},
                {"powerLimitWatts", gpu.power_limit_watts},
                {"temperatureC", gpu.temperature_c},
                {"fault", FaultJson(gpu.fault)},
                {"holderInferred", std::ranges::any_of(gpu.AllHolders(), &Holder::inferred)}});
  return json;
}

Json HistoryJson(const GpuHistory& history) {
  Json::Array times;
  for (size_t i = 0; i < history.range.Count(); ++i) {
    times.emplace_back(ToUnixSeconds(history.range.EndOf(i)));
  }
  return Json::Object{{"stepSeconds", ToSeconds(history.range.step)},
                      {"times", std::move(times)},
                      {"utilization", Json::ArrayOf(history.utilization)},
                      {"peakUtilization", Json::ArrayOf(history.peak_utilization)},
                      {"memoryUsedMiB", Json::ArrayOf(history.memory_used_mib)},
                      {"powerWatts", Json::ArrayOf(history.power_watts)},
                      {"temperatureC", Json::ArrayOf(history.temperature_c)}};
}

Json GpuJson(const Cluster& cluster, const Gpu& gpu, const GpuHistory* history) {
  Json::Object json = GpuFields(cluster, gpu);
  json.emplace_back("topology", TopologyJson(gpu.topology));
  json.emplace_back("slices", Json::ArrayOf(gpu.slices, SliceJson));
  json.emplace_back("pods", Json::ArrayOf(DistinctHolders(gpu), HolderJson));
  if (history != nullptr) json.emplace_back("history", HistoryJson(*history));

  return json;
}

void AddStates(const StateCounts& states, Json::Object& json) {
  for (const State state : AllOf<State>()) json.emplace_back(NameOf(state), states[state]);
}

Json IncidentJson(const Incident& incident) {
  const std::optional<Onset>& onset = incident.first_seen;
  return Json::Object{{"cluster", incident.cluster},
                      {"namespace", Json::OrNull(incident.ns)},
                      {"workload", Json::OrNull(incident.workload)},
                      {"team", Json::OrNull(incident.team)},
                      {"faultyGpus", incident.faulty_gpus},
                      {"hungGpus", incident.hung_gpus},
                      {"nodes", Json::ArrayOf(incident.nodes)},
                      {"firstSeen", onset ? Json(FormatTime(onset->time)) : Json()},
                      {"firstSeenOrEarlier", onset && onset->or_earlier},
                      {"gpuHoursLost", incident.gpu_hours_lost},
                      {"oddNode", Json::OrNull(incident.odd_node)}};
}

Json PoolCensusJson(const PoolCensus& census) {
  Json::Object devices;
  AddStates(census.states, devices);
  Json::Object json = PoolFields(census);
  Append(json, {{"held", census.held_units}, {"utilization", census.utilization}, {"devices", devices}});
  return json;
}

}  // namespace

Json::Object SummaryJson(const InventorySummary& summary) {
  Json::Object json = {{"nodes", summary.nodes}, {"gpus", summary.gpus}, {"slices", summary.slices}};
  AddStates(summary.states, json);
  json.emplace_back("allocatedRatio", summary.AllocatedRatio());
  return json;
}

Json::Object InventoryJson(const Inventory& inventory) {
  Json::Array clusters;
  Json::Array unmatched;
  for (const Inventory::Part& part : inventory.clusters) {
    const Cluster& cluster = *part.cluster;
    clusters.emplace_back(Json::Object{{"name", cluster.name}, {"summary", SummaryJson(part.summary)}});
    for (const UnmatchedGpu& gpu : cluster.unmatched) {
      unmatched.emplace_back(Json::Object{{"cluster", cluster.name},
                                          {"host", Json::OrNull(gpu.host)},
                                          {"uuid", Json::OrNull(gpu.uuid)},
                                          {"model", Json::OrNull(gpu.model)}});
    }
  }
  const auto gpu_json = [&](const ListedGpu& each) {
    return GpuJson(*each.cluster, *each.gpu, FindOrNull(inventory.histories, each.gpu));
  };
  Json::Object json = {{"summary", SummaryJson(inventory.summary)},
                       {"clusters", clusters},
                       {"pools", Json::ArrayOf(inventory.pools, PoolCensusJson)},
                       {"incidents", Json::LazyArrayOf(inventory.incidents, IncidentJson)},
                       {"gpus", Json::LazyArrayOf(inventory.gpus, gpu_json)}};
  json.emplace_back("unmatched", std::move(unmatched));
  return json;
}

std::string InventoryOutline() {
  const std::string summary =
      "{nodes gpus slices running idle free error unknown unavailable: integer, allocatedRatio: number?}";
  const std::string device = R"(
    pool utilizationMetric: string?, state: string, held: boolean?, holderInferred: boolean, replicas: integer?,
    utilization memoryUsedMiB memoryTotalMiB: number?,
    pods: [{namespace name team: string, workload: string?, units: integer, share utilization: number?,
            holderInferred: boolean}],)";
  return "summary: " + summary + ", clusters: [{name: string, summary: " + summary + R"(}],
    pools: [{cluster name mode unit: string, model: string?, total: integer?, held utilization: number?, devices: counts}],
    incidents: [{cluster: string, namespace workload team firstSeen oddNode: string?, faultyGpus hungGpus: integer,
                 nodes: [string], firstSeenOrEarlier: boolean, gpuHoursLost: number?}],
    unmatched: [{cluster: string, host uuid model: string?}],
    gpus: [{id cluster type: string, node uuid model: string?, index: integer?,)" +
         device + R"(
            powerWatts powerLimitWatts temperatureC: number?, fault: {kind: string, xid: integer?, inferred: boolean}?,
            topology: {numaNode: integer?, cpuAffinity clique: string?, gpuLinks nicLinks: [string]}?,
            history?: {stepSeconds: number, times: [number],
                       utilization peakUtilization memoryUsedMiB powerWatts temperatureC: [number?]},
            slices: [{profile: string?, id start: integer?, placementInferred: boolean,)" +
         device + "}]}]";
}

DataTable InventoryTable(const Inventory& inventory) {
  DataTable table{.keys = {"cluster", "node", "index", "uuid", "model", "type", "pool", "state",
                           "utilization", "memoryUsedMiB", "memoryTotalMiB", "powerWatts", "temperatureC",
                           "slices", "pods", "workloads", "teams", "holderInferred"}};
  for (const ListedGpu& each : inventory.gpus) {
    const Gpu* gpu = each.gpu;
    const auto listing = [&](std::string (*text_of)(const Holder&)) {
      std::set<std::string> texts;
      for (const Holder* holder : gpu->AllHolders()) texts.insert(text_of(*holder));
      return Join({texts.begin(), texts.end()}, " ");
    };
    Json::Object row = GpuFields(*each.cluster, *gpu);
    Append(row,
           {{"slices", gpu->slices.size()},
            {"pods", listing([](const Holder& holder) { return holder.pod.ns + "/" + holder.pod.name; })},
            {"workloads", listing([](const Holder& holder) { return holder.Workload(); })},
            {"teams", listing([](const Holder& holder) { return holder.team; })}});
    table.AddRow(row);
  }
  return table;
}

}  // namespace gpuplan
