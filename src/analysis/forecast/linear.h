#pragma once

#include <array>
#include <optional>

#include "model/finding.h"

// The linear method's arithmetic. Its known faults are kept on purpose; docs/forecast.md lists them.
namespace gpuplan {

// In the order in which ties are decided. Only the workload method finds the last two.
enum class Constraint { kScheduling, kCompute, kVram, kQuota, kMaxReplicas };
constexpr auto NamesOf(Constraint) {
  return std::array{"scheduling", "compute", "vram", "quota", "max-replicas"};
}

// A pool is at `watch` if it breaks within this much more growth than was asked for.
constexpr double kWatchMargin = 0.20;

// One pool's capacity and demand, all in its own units, so that an action can move them.
struct Load {
  double total = 0;
  double allocated = 0;             // Pending requests included.
  double allocated_per_growth = 0;  // Units more for each 100% of growth.
  double busy = 0;                  // Mean utilization times the total.
  std::optional<double> vram;       // The larger of the used and allocated share, times the total.
};

struct Scenario {
  double growth = 0;
  double utilization_limit = 0;
};

struct Projection {
  // After the growth.
  double utilization = 0;
  double allocated_ratio = 0;
  std::optional<double> vram_ratio;

  double score = 0;
  std::optional<double> breaks_at;  // Empty if no growth breaks it; 0 if it is at or past a limit.
  std::optional<Constraint> constraint;
  Severity risk = Severity::kNormal;
  std::array<Severity, 3> risks{};  // By the first three constraints.
  // The growth that reaches the first limit: negative past it, infinite if there is none.
  double room = 0;
};

Projection Project(const Load& load, const Scenario& scenario);

// The smallest share that is unused now, of the units, the compute and the memory.
double Headroom(const Load& load);

}  // namespace gpuplan
