#include "sched/kueue/share.h"

namespace gpuplan::kueue {
namespace {

int64_t Borrowed(const QuotaNode::Cell& cell) {
  return cell.listed ? std::max<int64_t>(0, cell.usage - cell.subtree) : 0;
}

}  // namespace

Share ShareOf(const QuotaNode& node) {
  const std::vector<QuotaTree::Pair>& pairs = node.tree->pairs;
  double ratio = 0;
  for (Slot slot = 0; node.parent != nullptr && slot < pairs.size(); ++slot) {
    const Id resource = pairs[slot].resource;
    if (Borrowed(node.cells[slot]) == 0 || node.lendable[resource] == 0) continue;
    int64_t borrowed = 0;
    for (Slot other = 0; other < pairs.size(); ++other) {
      if (pairs[other].resource == resource) borrowed += Borrowed(node.cells[other]);
    }
    ratio =
        std::max(ratio, static_cast<double>(borrowed) * 1000 / static_cast<double>(node.lendable[resource]));
  }
  if (ratio == 0) return {};
  return node.weight == 0 ? Share{true, ratio} : Share{false, ratio / node.weight};
}

bool Borrows(const QuotaNode& node) {
  return node.parent != nullptr &&
         std::ranges::any_of(node.cells, [](const QuotaNode::Cell& cell) { return Borrowed(cell) > 0; });
}

}  // namespace gpuplan::kueue
