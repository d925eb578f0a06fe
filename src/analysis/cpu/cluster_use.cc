#include "analysis/cpu/cluster_use.h"

#include <map>

#include "analysis/queues/holder_use.h"
#include "analysis/waste/holdings.h"
#include "fleet/owners.h"

namespace gpuplan::cpu {
namespace {

// Without the Pod, as after a rollout, its name has to tell.
CpuOrigin Completed(CpuOrigin origin, const Objects& objects) {
  const Pod* pod = FindObject(objects.pods, origin.ns, origin.pod);
  if (pod == nullptr) {
    if (origin.workload.empty()) origin.workload = WorkloadOfPod(origin.pod);
    return origin;
  }
  const std::vector<OwnerRef> owners = OwnerChain(objects, *pod);
  origin.workload = owners.empty() || owners.back().kind == "Node" ? origin.pod : owners.back().name;
  if (!pod->node.empty()) origin.node = pod->node;
  return origin;
}

struct GpuSum {
  GpuUse use;
  HeldGpus held{.cost_per_year = 0};
  std::vector<CpuOrigin> origins;

  void Add(const HeldDevice& device, const ClusterView& view, const PriceList& prices) {
    const Node* node = FindObject(view.inputs.objects.nodes, "", device.gpu->node);
    const Price* price =
        prices.Find(view.cluster.name, device.gpu->model, node != nullptr ? node->meta.labels : Labels());
    if (price == nullptr || !held.cost_per_year) return held.cost_per_year.reset();
    *held.cost_per_year += price->per_hour * device.Gpus() * kHoursPerYear;
    held.price_is_assumed |= price->assumed;
  }
};

void AddGpus(const ClusterView& view, const Scope& scope, const Settings& settings,
             std::vector<Consumer>& consumers) {
  Notes unheard;  // Without a clock it applies no idle rule, and so has nothing to say.
  const HolderUses uses = MeasureHolders(view, settings, std::nullopt, unheard);
  Scope pods = scope;
  pods.containers.clear();
  std::map<std::pair<std::string, std::string>, GpuSum> sums;
  for (const Holding& holding : FindHoldings(view, settings)) {
    const CpuOrigin origin =
        Completed({.ns = holding.pod.ns, .pod = holding.pod.name, .node = holding.devices.front().gpu->node},
                  view.inputs.objects);
    if (!pods.HasPlace(origin)) continue;
    GpuSum& sum = sums[{origin.ns, origin.workload}];
    sum.use.Add(uses.pods.at(holding.pod));
    sum.origins.push_back(origin);
    for (const HeldDevice& device : holding.devices) sum.Add(device, view, settings.prices);
  }
  std::map<std::pair<std::string, std::string>, size_t> known;
  for (size_t i = 0; i < consumers.size(); ++i) known[{consumers[i].ns, consumers[i].name}] = i;
  for (auto& [key, sum] : sums) {
    const auto [found, is_new] = known.try_emplace(key, consumers.size());
    if (is_new) consumers.push_back({.name = key.second, .ns = key.first, .origins = std::move(sum.origins)});
    sum.held.gpus = sum.use.held;
    sum.held.utilization = sum.use.Utilization();
    consumers[found->second].gpus = sum.held;
  }
}

}  // namespace

Range UseRange(Duration window, Time clock) {
  const Time end = FloorTo(clock, std::chrono::minutes(1));
  return {end - window, end, window};
}

std::vector<Consumer> ConsumersOfCluster(const ClusterView& view, const Scope& scope,
                                         const Settings& settings, const Range& range, Notes& notes) {
  Result<std::vector<CpuUse>> read = view.history->ReadCpuUse(range);
  if (!read) notes.Gap(read.error().In("reading CPU use"));
  NoteStoreWarnings(*view.history, view.inputs, notes);
  std::vector<CpuUse> uses = std::move(read).value_or(std::vector<CpuUse>());
  for (CpuUse& use : uses) use.origin = Completed(use.origin, view.inputs.objects);
  Scope places = scope;
  places.workloads.clear();  // A profile may call its workload something else, and be matched by its pods.
  std::vector<Consumer> consumers = ConsumersOfUses(uses, places);
  AddGpus(view, places, settings, consumers);
  std::erase_if(consumers, [&](const Consumer& each) { return view.inputs.IsAnonymous(each.ns); });
  for (Consumer& consumer : consumers) consumer.cluster = view.cluster.name;
  return consumers;
}

void Link(Consumer& consumer, const std::vector<Consumer>& workloads, Notes& notes) {
  const std::vector<std::string> pods = consumer.All(&CpuOrigin::pod);
  std::vector<const Consumer*> by_pod;
  std::vector<const Consumer*> by_name;
  for (const Consumer& workload : workloads) {
    if (!consumer.ns.empty() && consumer.ns != workload.ns) continue;
    const auto is_its = [&](const CpuOrigin& origin) { return std::ranges::binary_search(pods, origin.pod); };
    if (std::ranges::any_of(workload.origins, is_its)) by_pod.push_back(&workload);
    if (Scope{{consumer.name}}.HasWorkload(workload.ns, workload.name)) by_name.push_back(&workload);
  }
  const std::vector<const Consumer*>& found = by_pod.empty() ? by_name : by_pod;
  if (found.size() > 1) notes.Warn("cpu.ambiguous", {{"name", consumer.name}, {"count", found.size()}});
  if (found.size() != 1) return;
  const Consumer& workload = *found.front();
  consumer.cluster = workload.cluster;
  consumer.ns = workload.ns;
  consumer.limits = workload.limits;
  consumer.gpus = workload.gpus;
  if (pods.empty()) Append(consumer.origins, workload.origins);
  if (!consumer.cores && workload.cores && consumer.Measures() == Quantity::kCpu) {
    consumer.cores = workload.cores;
    notes.Assume("cpu.cores-from-metrics", {{"name", consumer.name}});
  }
}

Message LimitsMessage(const CpuLimits& limits) {
  const auto part = [](const char* id, bool is_known) { return Term{is_known ? id : "word.nothing"}; };
  return {"cpu.limits",
          {{"cores", limits.cores},
           {"requested", limits.request_cores.value_or(0)},
           {"limited", limits.limit_cores.value_or(0)},
           {"throttledShare", Ratio{limits.throttled.value_or(0)}},
           {"pressureShare", Ratio{limits.pressure.value_or(0)}},
           {"request", part("cpu.limits-request", limits.request_cores.has_value())},
           {"limit", part("cpu.limits-limit", limits.limit_cores.has_value())},
           {"throttled", part("cpu.limits-throttled", limits.throttled.has_value())},
           {"pressure", part("cpu.limits-pressure", limits.pressure.has_value())}}};
}

}  // namespace gpuplan::cpu
