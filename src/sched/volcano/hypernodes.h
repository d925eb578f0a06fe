#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sched/placement/hosts.h"

namespace gpuplan::volcano {

// The hosts below one HyperNode.
struct Domain {
  std::string name;
  int64_t tier = 0;
  std::vector<HostId> hosts;  // In order.

  [[nodiscard]] bool Holds(std::span<const HostId> some) const;
};

class HyperNodes {
 public:
  HyperNodes() = default;
  HyperNodes(const std::vector<HyperNode>& objects, const Hosts& hosts);

  // Volcano puts the whole cluster one tier above the highest.
  [[nodiscard]] const Domain& Cluster() const { return domains_.back(); }
  // From the lowest tier. The last is the cluster.
  [[nodiscard]] const std::vector<Domain>& Domains() const { return domains_; }
  // The highest that is allowed. Empty if it states none that exists, and so asks for nothing.
  [[nodiscard]] std::optional<int64_t> TierOf(const Nearness& nearness) const;

 private:
  std::vector<Domain> domains_{1};
  NameMap<int64_t> tiers_;
};

}  // namespace gpuplan::volcano
