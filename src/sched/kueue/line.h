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
  // Those of its shape, and any that join, are passed over until they are woken.
  void Park(const Entry& entry);
  void WakeAll();

 private:
  struct Group {
    std::set<Entry*, QueueOrder> entries;
    int64_t parked_at = -1;  // The number of wakes then.
  };
  struct Front {
    Entry* entry = nullptr;
    Group* group = nullptr;
  };

  [[nodiscard]] bool IsParked(const Group& group) const { return group.parked_at == wakes_; }
  [[nodiscard]] size_t PlaceOf(const Group& group) const;
  void Show(Group& group);
  void Hide(const Group& group);
  void PassParked();

  std::unordered_map<const Shape*, Group> groups_;
  std::vector<Front> fronts_;  // The first of each group, in order.
  size_t first_awake_ = 0;
  int64_t wakes_ = 0;
  Entry* sticky_ = nullptr;
};

}  // namespace gpuplan::kueue
