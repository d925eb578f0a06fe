#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "sched/replay/floor.h"

namespace gpuplan::replay {

// A gang, or without gangs one pod, that waits for nodes.
struct Ticket {
  int64_t rank = 0;  // Its priority, negated.
  Time since;
  int64_t pod = 0;  // Jobs that arrive together create their pods in turns.
  size_t job = 0;

  auto operator<=>(const Ticket&) const = default;
};

// Those that wait for nodes. Any that fits may overtake one that does not. They are kept by what they ask
// for, so that one refusal answers for all that are alike.
class Lobby {
 public:
  void Join(const Ticket& ticket, const std::vector<Part>& parts);
  // It need not be there.
  void Leave(const Ticket& ticket, const std::vector<Part>& parts);
  void NoteRoomFreed() { ++frees_; }

  // Calls `place(ticket, parts)` in order. Those for which it is true leave. Returns whether any did.
  template <typename Place>
  bool Serve(const Place& place) {
    bool has_placed = false;
    for (auto front = fronts_.begin(); front != fronts_.end();) {
      const auto [ticket, group] = *front;
      if (group->second.refused_at == frees_ || !place(ticket, group->first)) {
        group->second.refused_at = frees_;
        ++front;
      } else {
        Remove(ticket, group);
        front = fronts_.upper_bound(ticket);
        has_placed = true;
      }
    }
    return has_placed;
  }

 private:
  struct Group {
    std::set<Ticket> tickets;
    int64_t refused_at = -1;
  };
  using Groups = std::map<std::vector<Part>, Group>;

  void Remove(const Ticket& ticket, Groups::iterator group);

  Groups groups_;
  std::map<Ticket, Groups::iterator> fronts_;  // The first of each group.
  int64_t frees_ = 0;
};

}  // namespace gpuplan::replay
