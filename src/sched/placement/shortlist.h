#pragma once

#include <deque>
#include <map>
#include <vector>

#include "sched/placement/filter.h"

namespace gpuplan {

// The hosts that may still take pods of one size and selector. It spares a long run of placements a look at
// every node for every pod.
class Shortlist {
 public:
  // Lists again the hosts that this log has gained since the last call.
  void CatchUp(const std::vector<HostId>& openings, size_t hosts);

  // Hosts that the scheduler would accept, in order. Of many it takes only a few, going on from where it last
  // stopped, as kube-scheduler does in a large cluster.
  std::vector<HostId> Sample(const Filter& filter, const Hosts& hosts);

  [[nodiscard]] bool IsEmpty() const { return listed_.empty(); }

  Reasons refusal;  // Why no host is left, once that has been asked.

 private:
  std::vector<HostId> listed_;
  std::vector<bool> is_listed_;
  size_t next_ = 0;
  size_t openings_seen_ = 0;
};

class Shortlists {
 public:
  Shortlist& Of(Filter& filter, const Hosts& hosts);

 private:
  // Pods with one selector and the same tolerations.
  struct Family {
    SharedSpec spec;
    std::vector<HostId> openings;  // Those of the hosts' that are open to it.
    size_t openings_seen = 0;
    NodeChecks checks;

    std::map<Resources, Shortlist> by_size;
  };

  std::deque<Family> families_;
};

}  // namespace gpuplan
