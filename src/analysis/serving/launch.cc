#include "analysis/serving/launch.h"

#include "analysis/queues/scene.h"
#include "analysis/serving/replica.h"
#include "analysis/serving/roles.h"
#include "analysis/serving/sizing.h"
#include "base/numbers.h"
#include "base/text.h"

namespace gpuplan::serving {
namespace {

// Of those on nodes that suit it, the one with the most free devices.
std::string PoolOfLaunch(const PodShape& pod, const Site& site) {
  const std::string resource = GpuResourceIn(pod.requests);
  NameMap<std::tuple<bool, bool, int64_t>> merits;
  const Node* node = nullptr;
  bool suits = false;
  for (const Gpu& gpu : site.view->cluster.gpus) {
    if (node == nullptr || node->meta.name != gpu.node) {
      node = FindObject(site.setup.nodes, "", gpu.node);
      suits = node != nullptr && CouldHold(*node, pod);
    }
    for (const Device* device : gpu.Devices()) {
      auto& [has_resource, has_node, free] = merits[device->pool];
      has_resource |= resource.empty() || device->resource == resource;
      has_node |= suits;
      free += suits && device->state == State::kFree ? 1 : 0;
    }
  }
  return std::ranges::max_element(merits, {}, [](const auto& each) { return each.second; })->first;
}

std::optional<Sizing> SizingOfLike(const Service& service, const std::vector<const Service*>& others,
                                   Notes& notes) {
  for (const Service* other : others) {
    if (service.model.empty() || other->model != service.model || other->pool != service.pool ||
        other->units_per_replica != service.units_per_replica || !other->sizing || !other->sizing->capacity) {
      continue;
    }
    Sizing sizing = *other->sizing;
    const double load = service.peak_rate.value_or(0) / sizing.capacity.value_or(1);
    const double scale = ShareOf(load, sizing.load).value_or(0);
    sizing.likely_load = scale > 0 ? sizing.likely_load * scale : load;
    sizing.least_load = scale > 0 ? sizing.least_load * scale : load;
    sizing.load = load;
    sizing.confidence = std::min(sizing.confidence, Confidence::kMedium);
    notes.Assume("note.launch-like", {{"workload", service.Text()}, {"other", other->Text()}});
    return sizing;
  }
  return std::nullopt;
}

}  // namespace

Result<size_t> SiteOfLaunch(const Launch& launch, const std::vector<const Site*>& sites) {
  const SharedShape gpu_pod = GpuPodOf(launch.service.replica, sites.front()->setup);
  if (GpuResourceIn(gpu_pod->requests).empty() && gpu_pod->spec->claims.empty()) {
    return BadInput("it asks for no GPU", "Add a limit such as nvidia.com/gpu to its container.");
  }
  std::vector<size_t> suiting;
  std::vector<std::string> names;
  for (size_t at = 0; at < sites.size(); ++at) {
    names.push_back(sites[at]->Name());
    if (std::ranges::any_of(sites[at]->setup.nodes,
                            [&](const Node& node) { return CouldHold(node, *gpu_pod); })) {
      suiting.push_back(at);
    }
  }
  if (!launch.cluster.empty()) {
    if (Has(names, launch.cluster)) return std::ranges::find(names, launch.cluster) - names.begin();
    return BadInput(
        fmt::format("there is no cluster \"{}\" whose workloads are known", Excerpt(launch.cluster)),
        Suggest(launch.cluster, names));
  }
  if (sites.size() == 1) return 0;
  if (suiting.size() == 1) return suiting.front();
  return BadInput("a launch is in one cluster",
                  fmt::format("Add --add-to or --cluster with one of: {}.", Join(names, ", ")));
}

Service ServiceOfLaunch(const Launch& launch, const Request& request, const Site& site,
                        const std::vector<const Service*>& others, Notes& notes) {
  const NewService& manifest = launch.service;
  const Job& replica = manifest.replica;
  Service service{.ns = replica.meta.ns,
                  .name = replica.kind + "/" + replica.meta.name,
                  .model = manifest.model,
                  .pool = PoolOfLaunch(*GpuPodOf(replica, site.setup), site),
                  .role = Role::kServing,
                  .basis = Basis::kManifest,
                  .pods_per_replica = 0,
                  .rollout = manifest.rollout.value_or(RolloutStrategy{"0", "1"}),
                  .replica = replica,
                  .is_launch = true,
                  .peak_rate = launch.rate};
  for (const PodSet& pods : replica.pod_sets) {
    const Resources requests = pods.spec->Requests();
    service.pods_per_replica += pods.count;
    service.units_per_replica +=
        static_cast<double>(Times(Amount(requests, GpuResourceIn(requests)), pods.count));
  }
  if (manifest.autoscaler) {
    service.scaler = manifest.is_keda ? Scaler::kKeda : Scaler::kHpa;
    service.autoscaler = *manifest.autoscaler;
  }
  ApplyRules(request.rules, site.Name(), service);
  SizeService(request.linear.scenario.utilization_limit, service, notes);
  if (!service.sizing) service.sizing = SizingOfLike(service, others, notes);
  if (!service.sizing) {
    const auto replicas = static_cast<double>(std::max<int64_t>(1, manifest.replicas));
    service.sizing = {Evidence::kManifest, replicas, replicas, replicas};
    notes.Gap("note.launch-capacity-unknown", {{"workload", service.Text()}, {"count", RoundUp(replicas)}});
  }
  service.declared_replicas =
      std::max(manifest.replicas, service.Scales() ? 0 : RoundUp(service.sizing->load));
  return service;
}

}  // namespace gpuplan::serving
