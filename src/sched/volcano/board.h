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
  void Erase(size_t id);

  // A gang that has all its pods is put to rest: cycles pass it over, and its use is added up only once. It
  // must be stirred before anything changes it.
  void Rest(Gang& gang);
  void Stir(size_t id);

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
  std::map<size_t, Gang> gangs;     // By job.
  std::map<size_t, Gang*> stirred;  // Those that are not at rest.
  bool has_nodes = false;

 private:
  // What some gangs of one queue hold and want: see Account.
  struct Use {
    Amounts allocated;
    Amounts requested;
    Amounts inqueue;
    Amounts elastic;
    int64_t gangs = 0;

    void Count(const Gang& gang, int64_t sign);
  };

  [[nodiscard]] bool Stalls(const Gang& gang) const;

  std::vector<Use> at_rest_;  // By queue.
};

}  // namespace gpuplan::volcano
