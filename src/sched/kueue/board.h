#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sched/kueue/fabric.h"
#include "sched/kueue/line.h"
#include "sched/reason.h"

// The queues, flavors and topologies, with all that is held in them.
namespace gpuplan::kueue {

struct FlavorState {
  Flavor spec;
  std::optional<Fabric> fabric;
};

struct Queue {
  struct Offer {
    Id flavor = 0;
    std::vector<Slot> slots;  // In the order of the group's resources.
  };
  struct Group {
    std::vector<Id> resources;
    std::vector<Offer> offers;
  };

  ClusterQueue spec;
  QuotaNode* node = nullptr;  // Null once it is deleted.
  std::vector<Group> groups;
  bool only_topologies = false;
  std::optional<Message> inactive;  // Why it admits nothing.

  Line line;
  std::vector<Entry*> holders;
  int64_t generation = 0;  // Goes up when it may have room that it had not.

  [[nodiscard]] std::optional<size_t> GroupOf(Id resource) const;
};

struct Board {
  NameTable resources;
  NameTable flavor_names;
  std::vector<FlavorState> flavors;  // By id.
  NameMap<Queue> queues;
  std::vector<Queue*> active;  // Those that admit, by name.
  Sites sites;
  std::unique_ptr<QuotaForest> forest;
  Config config;
  bool preempts = true;  // Off once preemptions go round in circles.

  // Reads the queues and nodes anew. Lines and holders stay, but their usage has to be added again. `objects`
  // must last until the next call.
  void Lay(const Objects& objects, const ForeignUse& foreign);

  // Counts a holding in its queue's quota and its sites, or with a sign of -1 takes it out.
  void Count(const Entry& entry, const Holding& holding, int64_t sign);

  struct Unplaced {
    size_t set = 0;
    int64_t fitting = 0;
  };
  // Gives seats to the sets that a topology places, in order and with no going back.
  std::optional<Unplaced> Place(const Shape& shape, Holding& holding, bool emptied);
};

}  // namespace gpuplan::kueue
