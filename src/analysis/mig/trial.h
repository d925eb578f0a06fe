#pragma once

#include <vector>

#include "analysis/mig/plan.h"
#include "sched/placement/hosts.h"

namespace gpuplan::mig {

// A copy of the cluster in the scheduler's twin, with the changes made. It knows nothing of the solver.
class Trial {
 public:
  // `objects` must outlive it.
  Trial(const Objects& objects, const Changes& changes);

  // The restarted pods that kube-scheduler would not put on their new nodes.
  [[nodiscard]] const std::vector<const Pod*>& Refused() const { return refused_; }
  [[nodiscard]] const Node& NodeNamed(const std::string& name) const {
    return hosts_[*hosts_.Find(name)].node;
  }
  [[nodiscard]] int64_t Free(const std::string& node, std::string_view resource) const {
    return hosts_.Free(*hosts_.Find(node), resource);
  }

 private:
  void AdoptOthers(const Changes& changes);
  void Check(const std::vector<PodId>& alike);

  const Objects& objects_;
  Hosts hosts_;
  std::vector<const Pod*> refused_;
};

}  // namespace gpuplan::mig
