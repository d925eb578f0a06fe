#include "sched/kueue/cycle.h"

#include "sched/kueue/share.h"

namespace gpuplan::kueue {
namespace {

// Keeps others from taking, in this cycle, the quota that it waits for and could not take back.
Holding Reservation(const Verdict& head) {
  Holding reserved = head.assignment.holding;
  for (Charge& charge : reserved.usage) {
    const QuotaNode::Cell& cell = head.entry->queue->node->cells[charge.slot];
    if (head.assignment.level == 0) {
      charge.amount = std::clamp<int64_t>(cell.nominal - cell.usage, 0, charge.amount);
    } else if (cell.borrowing_limit) {
      charge.amount = std::min(charge.amount, cell.nominal + *cell.borrowing_limit - cell.usage);
    }
  }
  return reserved;
}

// Under fair sharing each cohort puts forward one head, of those that its children put forward.
class Tournament {
 public:
  explicit Tournament(std::vector<Verdict>& heads) {
    for (Verdict& head : heads) waiting_[head.entry->queue] = &head;
  }

  // Null once the tree has none left.
  Verdict* Next(const QuotaTree& tree) {
    Verdict* winner = WinnerAt(*tree.nodes.front());
    if (winner != nullptr) waiting_.erase(winner->entry->queue);
    return winner;
  }

 private:
  using Rank = std::tuple<bool, Share, int64_t, int64_t>;

  static Rank RankAt(const QuotaNode& node, const Verdict& head) {
    const Usage& usage = head.assignment.holding.usage;
    head.entry->queue->node->Add(usage);
    const bool borrows = std::ranges::any_of(
        usage, [&](const Charge& charge) { return charge.amount > 0 && node.IsOver(charge.slot); });
    const Share share = ShareOf(node);
    head.entry->queue->node->Remove(usage);
    return {borrows, share, -head.entry->shape->priority, head.entry->queued_at};
  }

  Verdict* WinnerAt(const QuotaNode& node) {
    if (Verdict** head = FindOrNull(waiting_, node.queue)) return *head;
    Verdict* winner = nullptr;
    Rank best;
    for (const QuotaNode* child : node.children) {
      Verdict* head = WinnerAt(*child);
      if (head == nullptr) continue;
      if (const Rank rank = RankAt(*child, *head); winner == nullptr || rank < best) {
        winner = head;
        best = rank;
      }
    }
    return winner;
  }

  std::unordered_map<const Queue*, Verdict*> waiting_;
};

class Cycle {
 public:
  explicit Cycle(Board& board) : board_(board) {}
  Cycle(const Cycle&) = delete;
  Cycle& operator=(const Cycle&) = delete;
  ~Cycle() {
    for (const auto& [entry, holding] : reserved_) board_.Count(*entry, holding, -1);
    for (const Verdict* head : going_) board_.Count(*head->entry, head->assignment.holding, -1);
  }

  void Decide(Verdict& head) {
    Assignment& assignment = head.assignment;
    if (assignment.mode == Assignment::Mode::kNoFit) return;
    Room room = RoomFor(head);
    if (room == Room::kNoSeats) {
      const Holding before = std::move(assignment.holding);
      assignment = Assign(*head.entry, {.held_to = &before}, board_);
      room = RoomFor(head);
    }
    if (assignment.mode == Assignment::Mode::kNoFit) return;
    if (!assignment.CanGoAhead()) {
      if (head.entry->queue->spec.reclaim == Policy::kAny) return;
      return board_.Count(*head.entry, reserved_.emplace_back(head.entry, Reservation(head)).second, 1);
    }
    const auto is_taken = [&](const Victim& victim) { return Has(victims_, victim.entry); };
    if (room != Room::kEnough || std::ranges::any_of(assignment.victims, is_taken)) {
      head.kind = Verdict::Kind::kSkipped;
      return;
    }
    head.kind = assignment.victims.empty() ? Verdict::Kind::kAdmitted : Verdict::Kind::kPreempts;
    for (const Victim& victim : assignment.victims) victims_.push_back(victim.entry);
    board_.Count(*head.entry, assignment.holding, 1);
    going_.push_back(&head);
  }

 private:
  enum class Room { kEnough, kNoQuota, kNoSeats };

  // With the victims so far gone, and its own.
  Room RoomFor(const Verdict& head) {
    std::vector<Entry*> gone = victims_;
    for (const Victim& victim : head.assignment.victims) {
      if (!Has(victims_, victim.entry)) gone.push_back(victim.entry);
    }
    for (const Entry* entry : gone) board_.Count(*entry, entry->holding, -1);
    const bool has_quota = head.entry->queue->node->HasRoomFor(head.assignment.holding.usage);
    const bool has_seats = HasSeats(head);
    for (const Entry* entry : gone) board_.Count(*entry, entry->holding, 1);
    if (!has_quota) return Room::kNoQuota;
    return has_seats ? Room::kEnough : Room::kNoSeats;
  }

  // Like Kueue, it looks at each pod set alone.
  [[nodiscard]] bool HasSeats(const Verdict& head) const {
    const std::vector<SetHolding>& sets = head.assignment.holding.sets;
    for (size_t i = 0; i < sets.size(); ++i) {
      for (const Seat& seat : sets[i].seats) {
        if (board_.sites.Room(seat.site, head.entry->shape->sets[i].room, false) < seat.count) return false;
      }
    }
    return true;
  }

  Board& board_;
  std::vector<Entry*> victims_;
  std::vector<const Verdict*> going_;
  std::vector<std::pair<const Entry*, Holding>> reserved_;
};

}  // namespace

std::vector<Verdict> RunCycle(int64_t number, std::span<Entry* const> entries, Board& board) {
  if (entries.empty()) return {};
  std::vector<Verdict> heads;
  heads.reserve(entries.size());
  for (Entry* head : entries) {
    ScanMemory& scan = head->scan;
    if (number - scan.cycle > 1 && head->queue->generation > scan.generation) scan.stops.clear();
    heads.push_back({head, Assign(*head, {scan.stops}, board)});
  }
  std::vector<Verdict*> order;
  order.reserve(heads.size());
  for (Verdict& head : heads) order.push_back(&head);
  std::ranges::stable_sort(order, {}, [](const Verdict* head) {
    return std::tuple(head->assignment.level, -head->entry->shape->priority, head->entry->queued_at);
  });
  {
    Cycle cycle(board);
    if (board.config.fair_sharing) {
      Tournament tournament(heads);
      for (const Verdict* each : order) {
        if (Verdict* head = tournament.Next(*each->entry->queue->node->tree)) cycle.Decide(*head);
      }
    } else {
      for (Verdict* head : order) cycle.Decide(*head);
    }
  }
  return heads;
}

}  // namespace gpuplan::kueue
