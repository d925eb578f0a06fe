#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "sched/kueue/quota_tree.h"
#include "sched/kueue/sites.h"

// A workload inside the twin, and what it holds.
namespace gpuplan::kueue {

struct SetShape {
  PodSet pods;
  Asks charged;  // To quota, for one pod, in the order in which Kueue goes through them.
  Asks room;     // On a node, for one pod.
};

// All that admission looks at. Workloads that share one are parked together.
struct Shape {
  int64_t priority = 0;
  std::vector<SetShape> sets;
};

struct SetHolding {
  struct Use {
    Id resource = 0;
    Id flavor = 0;
    int64_t amount = 0;
  };

  int64_t count = 0;
  std::vector<Use> uses;
  std::optional<Id> placed_in;  // The flavor whose topology seats it.
  Seats seats;
};

struct Holding {
  std::vector<SetHolding> sets;
  Usage usage;
};

// Where the search of a resource group's flavors stopped early. The next attempt goes on from there, which is
// how a flavor whose topology is full gives way to the next.
struct ScanStop {
  size_t set = 0;
  size_t group = 0;
  size_t next = 0;

  bool operator==(const ScanStop&) const = default;
};

struct ScanMemory {
  std::vector<ScanStop> stops;
  int64_t cycle = 0;
  int64_t generation = 0;  // Its queue's.
};

struct Entry {
  enum class State {
    kWaiting,
    kAdmitted,
    kEvicted,  // It holds its quota until its pods are gone.
    kFinished,
  };

  size_t id = 0;
  std::string ns;
  std::string name;
  std::string uid;
  std::string local_queue;
  const Shape* shape = nullptr;
  bool active = true;
  int64_t queued_at = 0;  // These two only order things. They are seconds for what the cluster did itself.
  int64_t reserved_at = 0;

  State state = State::kWaiting;
  Queue* queue = nullptr;  // Null while no queue takes it.
  Holding holding;
  ScanMemory scan;

  [[nodiscard]] bool HoldsQuota() const { return state == State::kAdmitted || state == State::kEvicted; }
};

struct QueueOrder {
  bool operator()(const Entry* a, const Entry* b) const {
    return std::tie(b->shape->priority, a->queued_at, a->uid, a->id) <
           std::tie(a->shape->priority, b->queued_at, b->uid, b->id);
  }
};

}  // namespace gpuplan::kueue
