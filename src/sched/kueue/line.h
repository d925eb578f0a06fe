#pragma once

#include <set>
#include <unordered_map>
#include <vector>

#include "sched/kueue/entry.h"

namespace gpuplan::kueue {

// The workloads that wait in one ClusterQueue. They are kept by shape, so that parking and waking thousands
// of like ones takes one step.
class Line {
 public:
  void Join(Entry& entry);
  void Leave(Entry& entry);

  // Null if all are parked.
  [[nodiscard]] Entry* Head() const;

  // It waits for its victims, and nothing overtakes it meanwhile. Null lets go.
  void KeepAtHead(Entry* entry) { sticky_ = entry; }
  // Those of this shape, and any that join, are passed over until they are woken.
  void Park(const Shape& shape);
  void WakeAll();

 private:
  struct Group {
    std::set<Entry*, QueueOrder> entries;
    bool parked = false;
  };

  void Show(const Group& group);
  void Hide(const Group& group);

  std::unordered_map<const Shape*, Group> groups_;
  std::set<Entry*, QueueOrder> fronts_;  // The first of each group that is not parked.
  std::vector<Group*> parked_;
  Entry* sticky_ = nullptr;
};

}  // namespace gpuplan::kueue
