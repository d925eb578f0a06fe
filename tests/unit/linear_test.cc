#include "analysis/forecast/linear.h"

#include <algorithm>
#include <cmath>

#include "seeded.h"

namespace gpuplan {
namespace {

RC_GTEST_PROP(Linear, AtItsBreakingPointAPoolJustReachesALimit, ()) {
  const double total = *rc::gen::inRange(1, 500);
  const auto part = [&] { return total * *rc::gen::inRange(1, 90) / 100; };
  const double allocated = part();
  const Load load{.total = total,
                  .allocated = allocated,
                  .allocated_per_growth = allocated,
                  .busy = part(),
                  .vram = part()};
  const double breaks_at = Project(load, {0, 0.9}).breaks_at.value_or(-1);

  const Projection there = Project(load, {breaks_at, 0.9});
  const double nearest =
      std::max({there.allocated_ratio, there.utilization / 0.9, there.vram_ratio.value_or(0)});
  RC_ASSERT(std::abs(nearest - 1) < 1e-9);
  RC_ASSERT(there.risk == Severity::kRisk);
  RC_ASSERT(Project(load, {breaks_at - 0.01, 0.9}).risk == Severity::kWatch);
  RC_ASSERT(Project(load, {breaks_at - 0.21, 0.9}).risk == Severity::kNormal);
}

}  // namespace
}  // namespace gpuplan
