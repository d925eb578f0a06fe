#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/kueue.h"
#include "sched/names.h"

namespace gpuplan::kueue {

// A pair of flavor and resource, numbered within one tree.
using Slot = size_t;

struct Charge {
  Slot slot = 0;
  int64_t amount = 0;
};
using Usage = std::vector<Charge>;  // Each slot once.

int64_t AmountAt(const Usage& usage, Slot slot);
void AddCharge(Usage& usage, Charge charge);

struct Queue;
struct QuotaTree;

// A ClusterQueue or a cohort.
struct QuotaNode {
  struct Cell {
    int64_t nominal = 0;
    std::optional<int64_t> borrowing_limit;
    std::optional<int64_t> lending_limit;
    int64_t subtree = 0;  // Its own quota, and what its children lend.
    int64_t kept = 0;     // The part of that which it does not lend.
    int64_t usage = 0;    // For a cohort, what its children use beyond what they keep.
    bool listed = false;  // By it or below it.

    [[nodiscard]] int64_t KeptFree() const { return std::max<int64_t>(0, kept - usage); }
  };

  struct Borrowing {
    int level = 0;  // The height of the lowest cohort that has the quota. 0 is no borrowing.
    bool may_reclaim = false;
  };

  std::string name;
  double weight = 1;
  Queue* queue = nullptr;  // Null for a cohort.
  QuotaTree* tree = nullptr;
  QuotaNode* parent = nullptr;
  std::vector<QuotaNode*> children;
  int height = 0;
  std::vector<Cell> cells;        // By slot.
  std::vector<int64_t> lendable;  // By resource: the most that its parent could give.

  // What it could take now, and what it could if nobody used anything.
  [[nodiscard]] int64_t Available(Slot slot) const;
  [[nodiscard]] int64_t Ceiling(Slot slot) const;
  [[nodiscard]] bool HasRoomFor(const Usage& usage) const;
  [[nodiscard]] Borrowing BorrowingFor(Charge charge) const;
  [[nodiscard]] bool IsOver(Slot slot) const { return cells[slot].usage > cells[slot].subtree; }
  [[nodiscard]] bool IsOverInAny(const std::vector<Slot>& slots) const;
  [[nodiscard]] bool IsAtOrAbove(const QuotaNode& other) const;

  void Add(const Usage& usage) { Change(usage, 1); }
  void Remove(const Usage& usage) { Change(usage, -1); }

 private:
  void Change(const Usage& usage, int64_t sign);
};

// A root, and all below it. Nothing is shared between two trees.
struct QuotaTree {
  struct Pair {
    Id flavor = 0;
    Id resource = 0;

    auto operator<=>(const Pair&) const = default;
  };

  std::vector<QuotaNode*> nodes;  // Parents before children.
  std::vector<Pair> pairs;        // By slot.
  bool has_cycle = false;         // Its cohorts name each other as parents.

  // A pair that is new has no quota anywhere.
  Slot SlotOf(Pair pair);

 private:
  std::map<Pair, Slot> slots_;
};

class QuotaForest {
 public:
  QuotaForest(const std::vector<ClusterQueue>& queues, const std::vector<Cohort>& cohorts, NameTable& flavors,
              NameTable& resources);
  QuotaForest(const QuotaForest&) = delete;
  QuotaForest& operator=(const QuotaForest&) = delete;

  // In the order in which they were given.
  QuotaNode& NodeOfQueue(size_t index) { return nodes_[index]; }

 private:
  QuotaNode& CohortNamed(const std::string& name);
  void Link(QuotaNode& child, const std::string& parent, std::vector<QuotaNode*>& in_cycles);

  std::deque<QuotaNode> nodes_;
  NameMap<QuotaNode*> cohorts_;
  std::deque<QuotaTree> trees_;
};

}  // namespace gpuplan::kueue
