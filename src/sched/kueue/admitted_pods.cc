#include "sched/kueue/admitted_pods.h"

namespace gpuplan::kueue {
namespace {

SharedShape ShapeUnder(const PodSetAssignment& given, const PodSet& pods, const std::string& ns,
                       const Objects& objects) {
  PodSpec spec = *WithDefaults(pods.spec, ns, objects, Defaulting::kApiServer);
  std::set<std::string> names;
  for (const FlavorUse& use : given.uses) {
    const Flavor* flavor = FindObject(objects.flavors, "", use.flavor);
    if (flavor == nullptr || !names.insert(use.flavor).second) continue;
    for (const auto& [key, value] : flavor->node_labels.Entries()) spec.nodes.selector.Add(key, value);
    Append(spec.nodes.tolerations, flavor->tolerations);
  }
  return ShapeOfPod(ns, pods.labels, std::make_shared<const PodSpec>(std::move(spec)), objects);
}

}  // namespace

std::vector<Batch> PodsOf(const Workload& workload, const Admission& admission, const Objects& objects) {
  std::vector<Batch> batches;
  for (const PodSetAssignment& given : admission.pod_sets) {
    const auto pods = std::ranges::find(workload.pod_sets, given.name, &PodSet::name);
    if (pods == workload.pod_sets.end()) continue;
    const SharedShape shape = ShapeUnder(given, *pods, workload.meta.ns, objects);
    if (given.domains.empty()) batches.push_back({shape, given.count});
    for (const Domain& domain : given.domains) {
      Batch& batch = batches.emplace_back(Batch{shape, domain.count});
      for (size_t i = 0; i < std::min(given.levels.size(), domain.values.size()); ++i) {
        batch.domain.Add(given.levels[i], domain.values[i]);
      }
    }
  }
  return batches;
}

}  // namespace gpuplan::kueue
