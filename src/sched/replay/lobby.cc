#include "sched/replay/lobby.h"

namespace gpuplan::replay {

void Lobby::Join(const Ticket& ticket, const std::vector<Part>& parts) {
  const auto group = groups_.try_emplace(parts).first;
  std::set<Ticket>& tickets = group->second.tickets;
  if (!tickets.empty()) fronts_.erase(*tickets.begin());
  tickets.insert(ticket);
  fronts_.emplace(*tickets.begin(), group);
}

void Lobby::Leave(const Ticket& ticket, const std::vector<Part>& parts) {
  if (const auto group = groups_.find(parts); group != groups_.end()) Remove(ticket, group);
}

void Lobby::Remove(const Ticket& ticket, Groups::iterator group) {
  std::set<Ticket>& tickets = group->second.tickets;
  fronts_.erase(*tickets.begin());
  tickets.erase(ticket);
  if (tickets.empty()) {
    groups_.erase(group);
  } else {
    fronts_.emplace(*tickets.begin(), group);
  }
}

}  // namespace gpuplan::replay
