#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sched/placement/filter.h"
#include "sched/placement/growth.h"
#include "sched/placement/shortlist.h"

namespace gpuplan {

// Pods that are alike, and want nodes.
struct Batch {
  SharedShape shape;
  int64_t count = 0;
  Labels domain;  // Only nodes with these labels, where Kueue has placed them by topology.
};

struct PlacementRequest {
  std::span<const Batch> batches;
  size_t job = 0;
  std::optional<Time> now;
  bool is_gang = false;
  bool may_grow = false;
  bool are_real = false;  // They run already, on nodes that are not known.
};

struct Placement {
  std::vector<int64_t> counts;  // By batch. For a gang, all or none.
  std::vector<PodId> pods;
  std::vector<PodId> victims;  // They are off their nodes.
  std::vector<Growth::Launch> launches;
  Reasons reasons;         // Why the first that did not fit did not.
  bool numa_trap = false;  // The scheduler may pick a node whose kubelet then refuses the pod.
};

// kube-scheduler, with an autoscaler behind it.
class Placer {
 public:
  // `objects` gives the labels of namespaces, and must outlive it.
  explicit Placer(const Objects& objects) : objects_(objects) {}

  Placement Place(const PlacementRequest& request);
  // Of the latest placement that stands.
  void Undo(const Placement& placement);

  Hosts hosts;
  Growth growth;
  std::optional<Shortlists> shortlists;  // If set, it scores only a sample of a large cluster's hosts.
  // Saying why a pod has no room takes a look at every node, so it is done only if someone will read it.
  bool explains = true;

 private:
  Placement PlaceInOrder(const PlacementRequest& request, const std::vector<size_t>& order, bool large_nodes);
  int64_t PlaceBatch(const Batch& batch, const PlacementRequest& request, bool large_nodes,
                     Placement& placement);
  std::optional<HostId> ChooseHost(Filter& filter, std::vector<HostId>& candidates, Placement& placement);
  std::optional<HostId> ChooseFromShortlist(Filter& filter, Shortlist& list, Placement& placement);
  Reasons ExplainRefusal(const Filter& filter, const Batch& batch, Shortlist* list) const;
  [[nodiscard]] std::vector<HostId> HostsIn(const Labels& domain) const;

  const Objects& objects_;
  HostId next_to_clear_ = 0;
};

}  // namespace gpuplan
