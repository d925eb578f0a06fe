#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analysis/quota_plan/plan.h"
#include "analysis/replay/results.h"

// Who gains by a plan, and who loses.
namespace gpuplan::replay {

enum class Effect { kGains, kSame, kLoses };
constexpr auto NamesOf(Effect) { return std::array{"gains", "same", "loses"}; }

// By its jobs that never start, then by its mean wait. A change of under a minute or a twentieth is none.
Effect EffectOn(const Figures& today, const Figures& planned);
// Likewise, for blocked GPU-hours.
Effect EffectOn(double today, double planned);

// A usage table under its own quotas and under a plan's.
struct UsageVerdict {
  UsageTotals totals;  // Of the whole table.
  Interval judged;
  bool is_held_out = false;  // The plan has not seen that time.
  Shortfall today;
  Shortfall planned;
};
UsageVerdict JudgeOnUsage(const UsageTable& table, const QuotaPlan& plan, Time until);

// The GPUs that each team is sure of today, where the regime has a quota of its name.
NameMap<double> QuotasToday(const Regime& regime, const QuotaPlan& plan);

}  // namespace gpuplan::replay
