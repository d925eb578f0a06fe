#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sched/kueue/cycle.h"
#include "sched/kueue/shapes.h"

namespace gpuplan::kueue {

// An admission or an eviction, with its reason.
struct Decision {
  size_t workload = 0;
  std::optional<EvictionCause> eviction;
  std::optional<size_t> by;
  int borrow_level = 0;
};

struct Settled {
  std::vector<Decision> decisions;  // In order.
  std::vector<size_t> circling;     // Workloads that would go on evicting each other for ever.
};

// Kueue's scheduler. Time stands still in it: whatever is evicted stops at once, and nothing ends by itself.
class Admitter {
 public:
  // `objects` must last until the next call to Reconfigure. Its Workloads are not read.
  Admitter(const Objects& objects, const ForeignUse& foreign);

  // After a change to the objects. It wakes the trees of the queues in `changed`, or with none, all.
  void Reconfigure(const Objects& objects, const ForeignUse& foreign,
                   const std::vector<std::string>& changed);

  // Takes it as it is, admitted or waiting. One with no creation time is newer than all so far.
  size_t Add(const Workload& workload);
  void Finish(size_t workload);
  // Gives back its quota and waits again.
  void Requeue(size_t workload);

  // Runs until nothing more happens.
  Settled Settle();

  [[nodiscard]] const Entry& operator[](size_t workload) const { return entries_[workload]; }
  [[nodiscard]] size_t Size() const { return entries_.size(); }
  [[nodiscard]] const NameMap<Queue>& Queues() const { return board_.queues; }
  [[nodiscard]] const Board& State() const { return board_; }
  [[nodiscard]] Admission AdmissionOf(size_t workload) const;
  Reasons WhyWaiting(size_t workload);

 private:
  [[nodiscard]] tl::expected<std::string, Message> RouteOf(const Entry& entry) const;
  void Route(Entry& entry);
  void Adopt(Entry& entry, const Workload& workload);
  void Hold(Entry& entry);
  void Unhold(Entry& entry);
  void MarkEvicted(Entry& entry);
  void Evict(Entry& entry, EvictionCause cause, std::optional<size_t> by);
  void EvictIfStopped(Entry& entry);
  void WakeSoon(const Queue& queue);
  void NoteStatusChange(const Queue& queue);

  enum class Progress { kNone, kScanned, kDecided };
  Progress Carry(Verdict& verdict);
  bool FindHeads();
  void RunCycles();

  const Objects* objects_;
  Board board_;
  ShapeTable shapes_{board_.resources};
  std::deque<Entry> entries_;
  std::vector<Entry*> evicted_;
  std::vector<Entry*> heads_;  // Of this cycle, by the names of their queues.
  std::vector<Entry*> hopeless_;
  std::set<const QuotaTree*> to_wake_;
  std::vector<Decision> decisions_;
  int64_t clock_ = 0;
  int64_t cycle_ = 0;
  uint64_t fingerprint_ = 0;  // Of who holds quota.
};

}  // namespace gpuplan::kueue
