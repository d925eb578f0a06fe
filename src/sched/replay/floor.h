#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/dice.h"
#include "sched/replay/policy.h"
#include "sched/replay/usher.h"

namespace gpuplan::replay {

// Pods of a job that are alike, and where they may go.
struct Part {
  Pods pods;
  size_t area = 0;             // See Floor::AreaOf.
  std::optional<size_t> node;  // If another has chosen it for them.

  auto operator<=>(const Part&) const = default;
};

struct Seat {
  size_t ask = 0;
  size_t machine = 0;
  int gpu = kFreshGpu;
  PodId pod = 0;  // The usher's.
};

// The nodes of a replay, and the pods on them. Each kind of pod keeps its scores of all nodes, and rates
// again only those that have changed since it last looked.
class Floor {
 public:
  // Who puts a cluster's own pods through the twin's filters.
  enum class Filtering { kHere, kElsewhere };

  // Both must outlive it. The seed sets the order in which nodes of equal score are taken.
  Floor(const Trace& trace, std::span<const TraceNode> nodes, Policy policy, uint64_t seed,
        Filtering filtering = Filtering::kHere);
  Floor(const Floor&) = delete;
  Floor& operator=(const Floor&) = delete;

  // Area 0 is all the nodes, with no flavor.
  size_t AreaOf(const Area& area) { return areas_.IdOf(area); }

  // All of them or none. Adds to `seats`.
  bool Place(std::span<const Part> parts, std::vector<Seat>& seats);
  void Release(std::span<const Seat> seats);

  [[nodiscard]] bool DoArrivalsOpenNodes() const { return usher_ && usher_->DoArrivalsOpenNodes(); }
  [[nodiscard]] const TraceNode& NodeOf(const Seat& seat) const { return *machines_[seat.machine].node; }
  // In thousandths of a GPU.
  [[nodiscard]] int64_t Capacity() const { return capacity_; }
  [[nodiscard]] int64_t Idle() const { return idle_; }
  [[nodiscard]] double Fragmented() const { return fragmented_; }

 private:
  // What one ask thinks of each machine of an area.
  struct Ranking {
    std::vector<uint8_t> scores;  // One more than the rating, and 0 where it does not fit.
    std::vector<int32_t> room;    // In pods, and -1 where it may not go.
    int64_t all_room = 0;
    uint64_t seen = 0;
  };
  struct Standing {
    double fragments = 0;
    uint64_t changed = 0;
    std::list<size_t>::iterator place;  // In `by_change_`.
  };

  [[nodiscard]] size_t NodeAt(size_t machine) const {
    return static_cast<size_t>(machines_[machine].node - nodes_.data());
  }
  Ranking NewRanking(const Part& part);
  const Ranking& RankingFor(const Part& part);
  bool SeatAll(std::span<const Part> parts, std::span<const size_t> shunned, std::vector<Seat>& seats);
  std::optional<size_t> Choose(const Part& part, std::span<const size_t> shunned);
  std::optional<size_t> BestAllowed(std::vector<uint8_t> scores, std::span<const size_t> shunned);
  size_t BestOf(const std::vector<uint8_t>& scores);
  size_t AnyOf(const std::vector<uint8_t>& scores);
  int GpuFor(const Ask& ask, size_t machine);
  void NoteChange(size_t machine);

  const Trace& trace_;
  std::span<const TraceNode> nodes_;
  Policy policy_;
  Dice dice_;
  Distinct<std::string> models_;
  Fragments fragments_;
  Rater rater_;
  std::vector<Machine> machines_;  // In the seed's order.
  std::vector<size_t> machine_of_node_;
  std::vector<Standing> standings_;
  std::list<size_t> by_change_;  // The latest first.
  uint64_t changes_ = 0;
  Distinct<Area> areas_;
  std::unique_ptr<Usher> usher_;  // Null unless a cluster rules.
  std::unordered_map<uint64_t, Ranking> rankings_;
  int64_t capacity_ = 0;
  int64_t idle_ = 0;
  double fragmented_ = 0;
};

}  // namespace gpuplan::replay
