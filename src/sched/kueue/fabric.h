#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/objects.h"
#include "sched/kueue/sites.h"

namespace gpuplan::kueue {

// What pods that no topology placed take of each node, by its name.
using ForeignUse = NameMap<Resources>;

// One flavor's nodes as a tree of domains, and the placing of a pod set in it.
class Fabric {
 public:
  struct Request {
    const PodSet& pods;
    const Asks& room;  // Of one pod.
    int64_t count = 0;
    bool emptied = false;
  };

  struct Placement {
    Seats seats;
    int64_t fitting = 0;  // Short of the count, there are no seats, and this is the most that would fit.
  };

  // Adds its nodes' capacity to the sites that are not yet in `stocked`. `nodes` must outlive it.
  Fabric(const Flavor& flavor, const Topology& topology, const std::vector<Node>& nodes,
         const ForeignUse& foreign, NameTable& resources, Sites& sites, std::set<Id>& stocked);

  [[nodiscard]] bool HasLevel(const std::string& label) const { return Has(labels_, label); }
  [[nodiscard]] Placement Place(const Request& request, const Sites& sites) const;

 private:
  // A domain's children in the next level. Each level is in the order of its domains' paths.
  struct Span {
    size_t begin = 0;
    size_t end = 0;
  };
  struct Leaf {
    Id site = 0;
    const Node* host = nullptr;  // Null where nodes pool their room.
  };
  using Rooms = std::vector<std::vector<int64_t>>;  // By level, then domain.

  [[nodiscard]] const std::vector<bool>& LeavesOpenTo(const SharedSpec& spec) const;
  [[nodiscard]] Rooms RoomsFor(const Request& request, const Sites& sites) const;

  std::vector<std::string> labels_;
  std::vector<Toleration> tolerations_;
  std::vector<std::vector<Span>> branches_;  // Every level but the last.
  std::vector<Leaf> leaves_;
  mutable std::map<SharedSpec, std::vector<bool>>
      open_;  // A search for victims places one pod set many times.
};

}  // namespace gpuplan::kueue
