#pragma once

#include <vector>

#include "sched/kueue/board.h"

namespace gpuplan::kueue {

struct Victim {
  Entry* entry = nullptr;
  EvictionCause cause = EvictionCause::kInQueue;
};
using Victims = std::vector<Victim>;

// What a workload wants room for.
struct Claim {
  const Entry& entry;
  const Usage& usage;
  const std::vector<Slot>& lacking;
  const Holding* to_place = nullptr;  // If it needs seats too.
};

// The fewest workloads whose eviction lets it in, by its queue's policies. Empty if none would do.
Victims FindVictims(const Claim& claim, Board& board);

// A quick test, true only if it would find none for any claim that has at least this charge.
bool FindsNoVictims(const Entry& entry, Charge charge, const Board& board);

// Whether its priority protects this holder from the preemptor, and all that come after it in its queue.
bool IsSparedFrom(const Entry& holder, const Entry& preemptor);

// One search. It takes workloads off the board, and puts them all back when it ends.
class Hunt {
 public:
  Hunt(const Claim& claim, Board& board);
  Hunt(const Hunt&) = delete;
  Hunt& operator=(const Hunt&) = delete;
  ~Hunt() { PutAllBack(); }

  // Whether the preemptor's policies let it evict this holder, and that would help.
  [[nodiscard]] bool MayEvict(const Entry& holder) const;
  // Whether the claim would take its queue past its own quota.
  [[nodiscard]] bool Borrows() const;
  [[nodiscard]] bool IsOver(const QuotaNode& node) const { return node.IsOverInAny(claim_.lacking); }

  void Take(Victim victim);
  void PutAllBack();
  bool Fits(bool may_borrow);
  // Once it fits: the victims, less those that turn out not to be needed.
  Victims Fewest(bool may_borrow);

 private:
  const Claim& claim_;
  Board& board_;
  std::optional<Holding> trial_;
  Victims taken_;
};

// Among equals: the lowest priority first, then the one that has run for the shortest time.
inline auto CheapestFirst(const Entry& entry) {
  return std::tuple<int64_t, int64_t, const std::string&, size_t>(entry.shape->priority, -entry.reserved_at,
                                                                  entry.uid, entry.id);
}

// Puts it among its queue's holders, which are kept with the next to be evicted last.
void RankAmongHolders(Entry& entry);

Victims FindClassicVictims(const Claim& claim, Board& board);
Victims FindFairVictims(const Claim& claim, Board& board);

}  // namespace gpuplan::kueue
