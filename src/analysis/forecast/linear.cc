#include "analysis/forecast/linear.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/numbers.h"

namespace gpuplan {
namespace {

constexpr double kVramWeight = 0.8;

// The growth at which a demand that rises by `per_growth` reaches its limit.
double GrowthToReach(double limit, double now, double per_growth) {
  if (per_growth > 0) return (limit - now) / per_growth;
  return now > limit ? -1 : std::numeric_limits<double>::infinity();
}

Severity RiskOf(double room, double growth) {
  if (room < -kTolerance) return Severity::kCritical;
  if (room <= growth + kTolerance) return Severity::kRisk;
  return room <= growth + kWatchMargin + kTolerance ? Severity::kWatch : Severity::kNormal;
}

}  // namespace

Projection Project(const Load& load, const Scenario& scenario) {
  const double factor = 1 + scenario.growth;
  Projection projection{
      .utilization = factor * load.busy / load.total,
      .allocated_ratio = (load.allocated + scenario.growth * load.allocated_per_growth) / load.total};
  if (load.vram) projection.vram_ratio = factor * *load.vram / load.total;
  projection.score =
      projection.utilization + projection.allocated_ratio + kVramWeight * projection.vram_ratio.value_or(0);

  const std::array rooms = {GrowthToReach(load.total, load.allocated, load.allocated_per_growth),
                            GrowthToReach(scenario.utilization_limit * load.total, load.busy, load.busy),
                            GrowthToReach(load.total, load.vram.value_or(0), load.vram.value_or(0))};
  projection.room = std::ranges::min(rooms);
  projection.risk = RiskOf(projection.room, scenario.growth);
  std::ranges::transform(rooms, projection.risks.begin(),
                         [&](double room) { return RiskOf(room, scenario.growth); });
  if (std::isinf(projection.room)) return projection;

  // Limits that are already passed all tie, however far each is passed.
  const double tie = projection.risk == Severity::kCritical ? -kTolerance : projection.room + kTolerance;
  const auto* first = std::ranges::find_if(rooms, [&](double room) { return room <= tie; });
  projection.constraint = static_cast<Constraint>(first - rooms.begin());
  projection.breaks_at = projection.room < kTolerance ? 0 : projection.room;
  return projection;
}

double Headroom(const Load& load) {
  return 1 - std::max({load.allocated, load.busy, load.vram.value_or(0)}) / load.total;
}

}  // namespace gpuplan
