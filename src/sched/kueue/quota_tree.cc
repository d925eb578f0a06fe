#include "sched/kueue/quota_tree.h"

#include <ranges>

namespace gpuplan::kueue {
namespace {

// Far above any quota, and far enough below the range of int64 to add to.
constexpr int64_t kBoundless = int64_t{1} << 61;

int64_t BoundedSum(int64_t a, int64_t b) { return std::min(a + b, kBoundless); }

int64_t Unclamped(const QuotaNode& node, Slot slot) {
  const QuotaNode::Cell& cell = node.cells[slot];
  if (node.parent == nullptr) return cell.subtree - cell.usage;
  int64_t from_parent = Unclamped(*node.parent, slot);
  if (cell.borrowing_limit) {
    const int64_t lent_unused = cell.subtree - std::max(cell.kept, cell.usage);
    from_parent = std::min(from_parent, lent_unused + *cell.borrowing_limit);
  }
  return BoundedSum(cell.KeptFree(), from_parent);
}

void SetQuotas(QuotaNode& node, const QuotaHolder& spec, NameTable& flavors, NameTable& resources) {
  node.weight = spec.weight;
  for (const ResourceGroup& group : spec.groups) {
    for (const auto& [flavor, quotas] : group.flavors) {
      for (const Quota& quota : quotas) {
        const Slot slot = node.tree->SlotOf({flavors.IdOf(flavor), resources.IdOf(quota.resource)});
        node.cells[slot] = {quota.nominal, quota.borrowing_limit, quota.lending_limit, quota.nominal, 0, 0,
                            true};
      }
    }
  }
}

void SumUp(QuotaTree& tree, size_t resources) {
  for (QuotaNode* node : std::views::reverse(tree.nodes)) {
    for (Slot slot = 0; slot < tree.pairs.size(); ++slot) {
      QuotaNode::Cell& cell = node->cells[slot];
      if (cell.lending_limit) cell.kept = std::max<int64_t>(0, cell.subtree - *cell.lending_limit);
      if (node->parent == nullptr) continue;
      QuotaNode::Cell& above = node->parent->cells[slot];
      above.subtree = BoundedSum(above.subtree, cell.subtree - cell.kept);
      above.listed |= cell.listed;
    }
    if (node->parent != nullptr) node->parent->height = std::max(node->parent->height, node->height + 1);
  }
  for (QuotaNode* node : tree.nodes) {
    node->lendable.resize(resources);
    for (Slot slot = 0; node->parent != nullptr && slot < tree.pairs.size(); ++slot) {
      int64_t& lendable = node->lendable[tree.pairs[slot].resource];
      lendable = BoundedSum(lendable, node->parent->Ceiling(slot));
    }
  }
}

}  // namespace

int64_t AmountAt(const Usage& usage, Slot slot) {
  const auto found = std::ranges::find(usage, slot, &Charge::slot);
  return found != usage.end() ? found->amount : 0;
}

void AddCharge(Usage& usage, Charge charge) {
  const auto found = std::ranges::find(usage, charge.slot, &Charge::slot);
  if (found == usage.end()) return usage.push_back(charge);
  found->amount = BoundedSum(found->amount, charge.amount);
}

int64_t QuotaNode::Available(Slot slot) const { return std::max<int64_t>(0, Unclamped(*this, slot)); }

int64_t QuotaNode::Ceiling(Slot slot) const {
  const Cell& cell = cells[slot];
  if (parent == nullptr) return cell.subtree;
  const int64_t reach = BoundedSum(cell.kept, parent->Ceiling(slot));
  return cell.borrowing_limit ? std::min(reach, cell.subtree + *cell.borrowing_limit) : reach;
}

bool QuotaNode::HasRoomFor(const Usage& usage) const {
  return std::ranges::all_of(usage,
                             [&](const Charge& charge) { return charge.amount <= Available(charge.slot); });
}

QuotaNode::Borrowing QuotaNode::BorrowingFor(Charge charge) const {
  for (const QuotaNode* node = this;; node = node->parent) {
    const Cell& cell = node->cells[charge.slot];
    if (node->parent == nullptr) return {node->height, false};
    if (cell.usage + charge.amount <= cell.subtree) return {node->height, true};
    charge.amount -= cell.KeptFree();
  }
}

bool QuotaNode::IsOverInAny(const std::vector<Slot>& slots) const {
  return std::ranges::any_of(slots, [&](Slot slot) { return IsOver(slot); });
}

bool QuotaNode::IsAtOrAbove(const QuotaNode& other) const {
  const QuotaNode* node = &other;
  while (node != nullptr && node != this) node = node->parent;
  return node == this;
}

void QuotaNode::Change(const Usage& usage, int64_t sign) {
  for (const auto& [slot, amount] : usage) {
    int64_t change = sign * amount;
    for (QuotaNode* node = this; node != nullptr && change != 0; node = node->parent) {
      Cell& cell = node->cells[slot];
      const int64_t before = std::max(cell.usage, cell.kept);
      cell.usage += change;
      change = std::max(cell.usage, cell.kept) - before;
    }
  }
}

Slot QuotaTree::SlotOf(Pair pair) {
  const auto [entry, is_new] = slots_.try_emplace(pair, pairs.size());
  if (is_new) {
    pairs.push_back(pair);
    for (QuotaNode* node : nodes) node->cells.emplace_back();
  }
  return entry->second;
}

QuotaNode& QuotaForest::CohortNamed(const std::string& name) {
  QuotaNode*& node = cohorts_[name];
  if (node == nullptr) node = &nodes_.emplace_back(QuotaNode{.name = name});
  return *node;
}

// A link that would close a cycle is left out, which makes `child` the root of that tree.
void QuotaForest::Link(QuotaNode& child, const std::string& parent, std::vector<QuotaNode*>& in_cycles) {
  if (parent.empty()) return;
  QuotaNode& above = CohortNamed(parent);
  if (child.IsAtOrAbove(above)) return in_cycles.push_back(&child);
  child.parent = &above;
  above.children.push_back(&child);
}

QuotaForest::QuotaForest(const std::vector<ClusterQueue>& queues, const std::vector<Cohort>& cohorts,
                         NameTable& flavors, NameTable& resources) {
  for (const ClusterQueue& queue : queues) nodes_.push_back({.name = queue.meta.name});
  std::vector<QuotaNode*> in_cycles;
  for (size_t i = 0; i < queues.size(); ++i) Link(nodes_[i], queues[i].parent, in_cycles);
  for (const Cohort& cohort : cohorts) Link(CohortNamed(cohort.meta.name), cohort.parent, in_cycles);
  for (QuotaNode& root : nodes_) {
    if (root.parent != nullptr) continue;
    QuotaTree& tree = trees_.emplace_back();
    tree.has_cycle = Has(in_cycles, &root);
    tree.nodes = {&root};
    for (size_t i = 0; i < tree.nodes.size(); ++i) {
      tree.nodes[i]->tree = &tree;
      Append(tree.nodes, tree.nodes[i]->children);
    }
  }
  for (size_t i = 0; i < queues.size(); ++i) SetQuotas(nodes_[i], queues[i], flavors, resources);
  for (const Cohort& cohort : cohorts) SetQuotas(CohortNamed(cohort.meta.name), cohort, flavors, resources);
  for (QuotaTree& tree : trees_) SumUp(tree, resources.Size());
}

}  // namespace gpuplan::kueue
