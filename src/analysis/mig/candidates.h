#pragma once

#include <map>
#include <vector>

#include "analysis/mig/stock.h"
#include "analysis/waste/usage.h"

namespace gpuplan::mig {

// A workload that holds GPUs, and how small its devices may become.
struct Candidate {
  std::vector<const Holding*> pods;
  const Usage* usage = nullptr;
  std::optional<SizeId> smallest;  // Empty if they stay as they are.
  Unchanged why = Unchanged::kNoGain;
  bool is_shown = true;  // It passes the filter, and is the viewer's to see.
  bool is_kept = false;
  bool is_refused = false;  // By the trial.

  [[nodiscard]] const Holding& First() const { return *pods.front(); }
};

// It points into its arguments.
class Candidates {
 public:
  Candidates(const std::vector<Holding>& holdings, const std::vector<Usage>& usages,
             const std::vector<Stock>& stocks, const ClusterView& view, const WasteRequest& request);

  [[nodiscard]] const std::vector<Candidate>& All() const { return all_; }
  // Null for a pod that holds nothing.
  [[nodiscard]] const Candidate* Of(const Pod* pod) const;
  // From now on its workload is neither resized nor restarted.
  void Refuse(const Pod* pod);

 private:
  std::vector<Candidate> all_;
  std::map<const Pod*, size_t> by_pod_;
};

// Whether stopping it loses more than the requests that it is serving.
bool LosesWork(const Pod& pod, const Candidate& candidate);

}  // namespace gpuplan::mig
