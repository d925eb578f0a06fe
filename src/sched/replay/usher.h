#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "model/trace.h"
#include "sched/placement/filter.h"

namespace gpuplan::replay {

// Where Kueue has let pods in: the labels that their nodes must have, and the flavors that lend them
// tolerations.
struct Area {
  Labels labels;
  std::vector<const kueue::Flavor*> flavors;

  auto operator<=>(const Area&) const = default;
};

// Keeps the twin's hosts in step with a replay of a cluster's own history, so that the twin's filters say
// which nodes a pod may use. Nodes go by their place in `nodes`.
class Usher {
 public:
  // Both must outlive it, and have a ruling cluster.
  Usher(const Trace& trace, std::span<const TraceNode> nodes);
  Usher(const Usher&) = delete;
  Usher& operator=(const Usher&) = delete;

  // The other calls are about this kind of pod. It must be called again once a pod has left.
  void Consider(size_t ask, const Area& area);
  // By its selectors and tolerations, which no other pod bears on.
  [[nodiscard]] bool MayEverUse(size_t node) const;
  [[nodiscard]] bool MayUseNow(size_t node) const;
  PodId Bind(size_t node);

  void Unbind(PodId pod) { hosts_.SetBound(pod, false); }
  // Of the latest that was bound, once it is unbound.
  void ForgetLastPod() { hosts_.ForgetLastPod(); }

  // Whether such pods must be near others, so that the first one's node binds the rest.
  [[nodiscard]] bool WantsCompany(size_t ask) const;
  // Whether a pod that arrives can open a node to one that waits.
  [[nodiscard]] bool DoArrivalsOpenNodes() const { return do_arrivals_open_nodes_; }

 private:
  [[nodiscard]] SharedShape ShapeIn(const PodTemplate& pod, const Area& area) const;

  const Trace& trace_;
  std::span<const TraceNode> nodes_;
  const Objects surroundings_;
  Hosts hosts_;
  std::map<std::pair<size_t, Area>, SharedShape> shapes_;  // By template.
  SharedShape shape_;
  std::unique_ptr<Filter> filter_;
  bool do_arrivals_open_nodes_ = false;
};

}  // namespace gpuplan::replay
