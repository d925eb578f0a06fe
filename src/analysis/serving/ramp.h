#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/serving/move.h"
#include "base/numbers.h"
#include "sched/pod_shape.h"

// Raises one cluster's traffic in a twin. Each replica is placed at the growth at which it is asked for, so
// services compete in the order in which they would.
namespace gpuplan::serving {

// A service with no limit, on a pool with none, would ask for ever.
constexpr double kFarthestGrowth = 100;

// Why a service gets no more replicas.
enum class Stop { kFixed, kLate, kMaxReplicas, kQuota, kNoRoom, kSharedGpus, kLost };
constexpr auto NamesOf(Stop) {
  return std::array{"fixed", "late", "max-replicas", "quota", "no-room", "shared-gpus", "lost"};
}

// Where its demand can no longer be served.
struct Break {
  double growth = 0;
  Stop stop = Stop::kFixed;
  int64_t replicas = 0;
  Reasons reasons;  // The twin's, for the replica that did not start.
};

struct Fate {
  std::optional<Break> breaks;
  // At the goal.
  int64_t placed = 0;
  std::optional<Stop> refused;
  bool is_throttled = false;

  std::optional<bool> has_room_for_one_more;

  [[nodiscard]] bool Holds(double goal) const { return !breaks || breaks->growth > goal + kTolerance; }
};

struct Ramp {
  size_t first = 0;
  std::vector<Fate> fates;
  double reached = kNever;  // The growth at which it stopped, with services still asking.

  // At the goal.
  std::map<std::string, std::vector<Move::QuotaRise>> quota_rises;  // By pool: what its services lack.
  NameMap<int64_t> launched_nodes;                                  // By pool, by an autoscaler.
  NameMap<GpuCount> evicted;                                        // By NAMESPACE/Kind/name.

  [[nodiscard]] const Fate& Of(size_t service) const { return fates[service - first]; }
};

// How far to go.
struct Reach {
  enum class Kind {
    kGoal,
    kRollouts,  // There, each service also tries one more replica.
    kPools,     // Until each of `pools` has broken.
    kServices,
  };

  Kind kind = Kind::kGoal;
  std::set<std::string> pools;

  auto operator<=>(const Reach&) const = default;
};

Ramp RunRamp(const World& world, size_t site, const Moves& moves, const Reach& reach);

}  // namespace gpuplan::serving
