#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sched/placement/placer.h"
#include "sched/volcano/board.h"

namespace gpuplan::volcano {

// A pod that gets a node, or loses it.
struct Move {
  size_t job = 0;
  size_t role = 0;
  PodId pod = 0;
  bool is_eviction = false;
};

// One cycle of the scheduler, in which every move can be taken back.
class Session {
 public:
  // Gives one of the gang's pods a node in the domain, and returns whether it did.
  using Seating = std::function<bool(size_t role, const Domain& domain)>;

  // `objects` gives the labels of namespaces.
  Session(Board& its_board, Placer& its_placer, const Objects& objects);

  void Bind(Gang& gang, size_t role, HostId host);
  void Evict(PodId pod);
  // Takes back all moves but the first so many.
  void RollBack(size_t kept);
  [[nodiscard]] const std::vector<Move>& Moves() const { return moves_; }

  // It holds until another role's is asked for.
  Filter& FilterFor(const Role& role);
  // Seats pods until the gang is ready; if it is already, one more pod or subgroup. Failing that, none.
  bool Advance(Gang& gang, const Seating& seat);
  // The same, without regard to HyperNodes.
  bool AdvanceAnywhere(Gang& gang, const Seating& seat);
  // Whether it is enqueued, has pods that wait, and has enough pods to be tried at all.
  [[nodiscard]] bool WantsNodes(const Gang& gang) const;

  // The highest tier that the scheduler holds these pods to, if any.
  [[nodiscard]] std::optional<int64_t> TierLimit(const std::optional<Nearness>& nearness) const;
  [[nodiscard]] bool Explains() const { return placer.explains; }
  // The gangs that could be given nodes, and for which `holds` does, by queue. The last of a line is served
  // first.
  std::vector<std::vector<Gang*>> Lines(const std::function<bool(const Gang&)>& holds);
  // Of the queues that have a line, the one that is served next.
  [[nodiscard]] std::optional<size_t> NextQueue(const std::vector<std::vector<Gang*>>& lines) const;

  Board& board;
  Placer& placer;
  Hosts& hosts;
  const bool holds_gangs;  // Without the gang plugin, pods start one by one.

 private:
  using Filling = std::function<bool(const Domain&)>;

  void Count(const Move& move, int64_t sign);
  bool FillBestDomain(const Gang& gang, std::optional<size_t> part, const Domain& within,
                      const Filling& fill);
  bool FillParts(Gang& gang, const Domain& domain, const Seating& seat);
  bool FillPart(Gang& gang, size_t part, const Domain& domain, const Seating& seat) const;

  const Objects& objects_;
  std::vector<Move> moves_;
  std::optional<Filter> filter_;
  bool minds_hypernodes_ = false;
};

// Whether two gangs that hold nothing would fare alike in one queue: they ask for the same, with no regard to
// other pods or to HyperNodes.
bool AskAlike(const Gang& a, const Gang& b, const Hosts& hosts);

// The actions. This one returns the gangs that it lets in.
std::vector<size_t> Enqueue(Session& session);
void Allocate(Session& session);
void Backfill(Session& session);
// These stop at the first gang that evicts, and return it: what its victims' controllers do bears on the
// next.
std::optional<size_t> Preempt(Session& session);
std::optional<size_t> Reclaim(Session& session);

}  // namespace gpuplan::volcano
