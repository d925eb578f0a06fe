#include "analysis/mig/trial.h"

#include <algorithm>
#include <set>

#include "fleet/layout.h"
#include "sched/live_jobs.h"
#include "sched/placement/filter.h"

namespace gpuplan::mig {
namespace {

Labels WithAll(Labels labels, const Labels& more) {
  for (const auto& [key, value] : more.Entries()) labels = WithLabel(labels, key, value);
  return labels;
}

Node AfterDrain(const Drain& drain) {
  Node node = *drain.node;
  if (!drain.is_recut) return node;
  std::erase_if(node.allocatable, [](const auto& entry) { return IsGpuResource(entry.first); });
  AddResources(node.allocatable, drain.offered);
  node.meta.labels.Clear();
  for (const auto& [key, value] : drain.node->meta.labels.Entries()) {
    const bool is_of_old_layout =
        key == kMigConfigLabel || key == kPluginConfigLabel || key.starts_with("nvidia.com/mig-");
    if (!is_of_old_layout) node.meta.labels.Add(key, value);
  }
  node.meta.labels = WithAll(node.meta.labels, drain.labels);
  return node;
}

// Preferences refuse no node, and are slow to count.
SharedShape ShapeFor(const Pod& pod, const Resize* resize, const Objects& objects) {
  PodSpec spec = *SpecOf(pod);
  std::erase_if(spec.affinities, [](const PodAffinity& term) { return term.weight.has_value(); });
  std::erase_if(spec.spread, [](const SpreadConstraint& rule) { return !rule.required; });
  spec.node_name.clear();
  if (resize != nullptr) {
    spec.nodes.selector = WithAll(spec.nodes.selector, resize->selector);
    for (Container& container : spec.containers) {
      for (Resources* amounts : {&container.requests, &container.limits}) {
        if (auto entry = amounts->extract(resize->from_resource))
          (*amounts)[resize->resource] = entry.mapped();
      }
    }
  }
  return ShapeOfPod(pod.meta.ns, pod.meta.labels, std::make_shared<const PodSpec>(std::move(spec)), objects,
                    true);
}

bool AreAlike(const Pod& a, const Pod& b) {
  return a.spec && a.spec == b.spec && a.meta.ns == b.meta.ns && a.meta.labels == b.meta.labels;
}

}  // namespace

Trial::Trial(const Objects& objects, const Changes& changes) : objects_(objects) {
  for (const Node& node : objects.nodes) hosts_.Put(node);
  for (const Drain& drain : changes.drains) hosts_.Put(AfterDrain(drain));
  AdoptOthers(changes);
  std::vector<Restart> restarts = changes.restarts;
  std::ranges::sort(restarts, {}, &Restart::pod);
  std::vector<std::vector<PodId>> batches;
  SharedShape shape;
  for (size_t i = 0; i < restarts.size(); ++i) {
    const Restart& restart = restarts[i];
    if (i == 0 || restarts[i - 1].resize != restart.resize || !AreAlike(*restarts[i - 1].pod, *restart.pod)) {
      shape = ShapeFor(*restart.pod, restart.resize ? &changes.resizes[*restart.resize] : nullptr, objects);
      batches.emplace_back();
    }
    batches.back().push_back(
        hosts_.Adopt({.shape = shape, .host = *hosts_.Find(restart.node), .object = restart.pod}));
  }
  for (const std::vector<PodId>& batch : batches) Check(batch);
}

void Trial::AdoptOthers(const Changes& changes) {
  std::set<const Pod*> restarted;
  for (const Restart& restart : changes.restarts) restarted.insert(restart.pod);
  const Pod* last = nullptr;
  SharedShape shape;
  for (const Pod& pod : objects_.pods) {
    const HostId* host = pod.IsBound() ? hosts_.Find(pod.node) : nullptr;
    if (host == nullptr || restarted.contains(&pod)) continue;
    if (last == nullptr || !AreAlike(*last, pod)) shape = ShapeFor(pod, nullptr, objects_);
    last = &pod;
    hosts_.Adopt({.shape = shape, .host = *host, .object = &pod});
  }
}

// Each has to pass the scheduler's filters as if it came last.
void Trial::Check(const std::vector<PodId>& alike) {
  Filter filter(*hosts_.PodAt(alike.front()).shape, hosts_, objects_);
  for (const PodId id : alike) {
    const Resident& pod = hosts_.PodAt(id);
    hosts_.SetBound(id, false);
    filter.neighbours.Count(pod, -1);
    if (filter.Check(pod.host)) refused_.push_back(pod.object);
    hosts_.SetBound(id, true);
    filter.neighbours.Count(pod, 1);
  }
}

}  // namespace gpuplan::mig
