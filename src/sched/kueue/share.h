#pragma once

#include <compare>

#include "sched/kueue/quota_tree.h"

namespace gpuplan::kueue {

// A node's dominant resource share: how much it borrows of what its parent could lend, by its weight.
struct Share {
  bool unweighted = false;  // It borrows with a weight of 0, which puts it above all others.
  double value = 0;         // In thousandths.

  auto operator<=>(const Share&) const = default;
};

Share ShareOf(const QuotaNode& node);
bool Borrows(const QuotaNode& node);

}  // namespace gpuplan::kueue
