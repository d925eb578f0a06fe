#pragma once

#include <map>
#include <optional>
#include <vector>

#include "sched/volcano/gang.h"
#include "sched/volcano/hypernodes.h"
#include "sched/volcano/queue_tree.h"

namespace gpuplan::volcano {

// All that Volcano's scheduler knows: its settings, the queues, and the gangs that wait or run.
class Board {
 public:
  // Again whenever the objects or the nodes change.
  void Configure(const Objects& setup, Hosts& hosts, bool knows_nodes);
  // Counts a job's pods anew. One that is not Volcano's is passed over.
  void Put(size_t id, const TwinJob& job, Hosts& hosts);

  // Adds up what the gangs hold and want.
  void Tally(QueueTree& tree) const;
  [[nodiscard]] QueueTree QueuesNow() const;

  // Why the queue takes no job, whatever is free.
  [[nodiscard]] std::optional<Message> Obstacle(const std::string& queue, const QueueTree& tree) const;
  // Below zero if the plugins put `a` first.
  [[nodiscard]] int Compare(const Gang& a, const Gang& b) const;
  [[nodiscard]] bool GoesBefore(const Gang& a, const Gang& b) const;

  Config config;
  QueueTree queues;  // Their use is as it was last tallied.
  HyperNodes hypernodes;
  std::map<size_t, Gang> gangs;  // By job.
  bool has_nodes = false;
};

}  // namespace gpuplan::volcano
