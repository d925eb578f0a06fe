#pragma once

#include <memory>
#include <vector>

#include "analysis/waste/idle.h"
#include "analysis/waste/ledger.h"
#include "analysis/waste/right_size.h"
#include "analysis/waste/showback.h"
#include "model/finding.h"

namespace gpuplan {

// Points into the cluster that it was made from.
struct ClusterWaste {
  std::unique_ptr<const std::vector<Holding>> holdings;
  IdleHolders idle;
  std::vector<Oversized> oversized;
  Ledger ledger;
  std::vector<Note> notes;
};

struct Waste {
  WasteRequest request;
  std::vector<std::unique_ptr<const std::vector<Holding>>> holdings;
  std::vector<IdleHolder> holders;  // Of every verdict, the dearest first.
  std::vector<Oversized> oversized;
  Showback showback;
  std::vector<Hours> timeline;
  std::vector<Coverage> coverage;
  std::vector<Finding> findings;
  std::vector<Note> notes;
  bool judged = false;  // Some history was read, or there are no GPUs to have one.

  [[nodiscard]] std::vector<const IdleHolder*> With(Verdict verdict) const;
  // Whether free hours can be told from these.
  [[nodiscard]] bool Knows(Use use) const;
};

// Right-sizing is of what runs now, so it needs a long window that ends now.
bool AllowsRightSizing(const WasteRequest& request);

// Only the peaks that right-sizing goes by.
Result<std::vector<Usage>> MeasureUsage(const ClusterView& view, const WasteRequest& request,
                                        const std::vector<Holding>& holdings);

// Reads the cluster's history a period at a time. What cannot be read is a note. Clusters share nothing, so
// they can be done side by side.
ClusterWaste MeasureWaste(const ClusterView& view, const WasteRequest& request);

Waste AddUpWaste(std::vector<ClusterWaste> clusters, WasteRequest request);

}  // namespace gpuplan
