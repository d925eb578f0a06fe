#pragma once

#include <optional>
#include <vector>

#include "sched/placement/hosts.h"
#include "sched/placement/node_kinds.h"

namespace gpuplan {

// The pools that an autoscaler can add nodes to, as far as their limits go. Whether the cloud has the
// machines, nobody here can know.
class Growth {
 public:
  struct Pool {
    NodePool spec;
    NodeKinds kinds;
    Resources used;  // By its nodes and claims, and those that were launched here.
  };

  struct Launch {
    HostId host = 0;
    size_t pool = 0;
    Resources capacity;
    bool is_estimate = false;
  };

  Growth() = default;
  // In the long run, nodes that cannot be used are replaced, and count against no limit.
  Growth(const Objects& objects, const NameMap<Resources>& daemons, bool in_the_long_run);

  // Nodes that were asked for, and have not joined yet.
  [[nodiscard]] const std::vector<Node>& Arriving() const { return arriving_; }
  [[nodiscard]] const std::vector<Pool>& Pools() const { return pools_; }

  // Adds a node that takes this pod: from the heaviest pool, and of its smallest kind or its largest.
  std::optional<Launch> LaunchFor(const PodShape& shape, bool largest, Hosts& hosts, const Objects& objects);
  // Of the last launch that stands.
  void Cancel(const Launch& launch, Hosts& hosts);

  // Why no pool launches nodes for so many. The blocker is unknown if some pool might.
  [[nodiscard]] Reasons Explain(const PodShape& shape, int64_t count) const;

 private:
  std::vector<Pool> pools_;
  std::vector<Node> arriving_;
};

// How many more nodes of this capacity its limits allow. Empty if they set no bound.
std::optional<int64_t> NodesLeft(const Growth::Pool& pool, const Resources& capacity);

}  // namespace gpuplan
