#include "sched/replay/usher.h"

#include "sched/replay/as_objects.h"

namespace gpuplan::replay {
namespace {

bool MustBeNearOthers(const PodTemplate& pod) {
  return std::ranges::any_of(pod.spec->affinities, [](const PodAffinity& term) { return !term.anti; });
}

}  // namespace

Usher::Usher(const Trace& trace, std::span<const TraceNode> nodes)
    : trace_(trace), nodes_(nodes), surroundings_(SurroundingsOf(trace, nodes)) {
  for (const Node& node : surroundings_.nodes) hosts_.Put(node);
  hosts_.Equip(surroundings_);
  for (const Pod& pod : surroundings_.pods) {
    if (const HostId* host = hosts_.Find(pod.node)) {
      hosts_.Adopt({ShapeOfPod(pod.meta.ns, pod.meta.labels, pod.spec, surroundings_), *host});
    }
  }
  do_arrivals_open_nodes_ = std::ranges::any_of(trace.templates, [](const PodTemplate& pod) {
    return MustBeNearOthers(pod) || !pod.spec->spread.empty();
  });
}

SharedShape Usher::ShapeIn(const PodTemplate& pod, const Area& area) const {
  PodSpec spec = area.flavors.empty() ? *pod.spec : *pod.before_kueue;
  for (const kueue::Flavor* flavor : area.flavors) Append(spec.nodes.tolerations, flavor->tolerations);
  for (const auto& [key, value] : area.labels.Entries()) spec.nodes.selector.Add(key, value);
  return ShapeOfPod(pod.ns, pod.labels, std::make_shared<const PodSpec>(std::move(spec)), surroundings_);
}

void Usher::Consider(size_t ask, const Area& area) {
  const size_t pod = trace_.asks[ask].pod;
  SharedShape& known = shapes_[{pod, area}];
  if (!known) known = ShapeIn(trace_.templates[pod], area);
  shape_ = known;
  filter_ = std::make_unique<Filter>(*shape_, hosts_, surroundings_);
}

// A node that is yet to be bought has no labels or taints to go by.
bool Usher::MayEverUse(size_t node) const { return !nodes_[node].cluster || !filter_->CheckNode(node); }

bool Usher::MayUseNow(size_t node) const { return !nodes_[node].cluster || !filter_->Check(node); }

PodId Usher::Bind(size_t node) {
  const PodId pod = hosts_.Bind({shape_, node});
  filter_->neighbours.Count(hosts_.PodAt(pod), 1);
  return pod;
}

bool Usher::WantsCompany(size_t ask) const {
  return MustBeNearOthers(trace_.templates[trace_.asks[ask].pod]);
}

}  // namespace gpuplan::replay
