#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/numbers.h"
#include "model/cluster_view.h"
#include "model/settings.h"

namespace gpuplan {

// What some pods do with the GPUs that they hold. Amounts are in physical GPUs.
struct GpuUse {
  double held = 0;
  double measured = 0;
  double busy = 0;                   // The measured ones, each times its mean activity.
  double idle = 0;                   // Those of holders that are past the idle rule.
  std::optional<Duration> idle_for;  // The shortest.

  void Add(const GpuUse& more);
  // Empty unless at least half are measured.
  [[nodiscard]] std::optional<double> Utilization() const {
    const std::optional<double> mean = measured * 2 >= held ? ShareOf(busy, measured) : std::nullopt;
    // Many readings of 10% must not add up to less.
    return mean ? std::optional(std::round(*mean * 1e9) / 1e9) : mean;
  }
  [[nodiscard]] bool IsAllIdle() const { return held > 0 && idle >= held - kTolerance; }
};

struct PodUse : GpuUse {
  bool is_kept = false;
  std::string team;
  std::string contact;
};

struct HolderUses {
  std::map<PodName, PodUse> pods;
  bool knows_idle = false;  // There was history to apply the idle rule to.
};

// The mean is over the view's past, since each pod started. Without a past it is the latest reading.
HolderUses MeasureHolders(const ClusterView& view, const Settings& settings, std::optional<Time> clock,
                          Notes& notes);

}  // namespace gpuplan
