#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analysis/forecast/linear.h"
#include "analysis/serving/ramp.h"

namespace gpuplan::serving {

// How far a service or a pool gets.
struct Headroom {
  double order = kNever;            // On the scale that all services share: the lowest breaks first.
  std::optional<double> breaks_at;  // In the service's own growth; 0 if it is past its limit.
  std::optional<Constraint> constraint;
  Severity risk = Severity::kNormal;
};

// A service that is throttled within its growth is not in order, even if it holds.
Headroom HeadroomOf(const Service& service, const Fate& fate, double goal);

// That of the pool's service which breaks first, with the worst risk of any.
struct PoolHeadroom : Headroom {
  std::optional<size_t> service;
};
PoolHeadroom HeadroomOfPool(const World& world, size_t site, const std::string& pool, const Ramp& ramp);

// A rolling update at the grown peak.
struct Rollout {
  enum class Outcome {
    kFits,
    kDips,    // The replicas that stay up cannot serve the load.
    kStalls,  // It may take none down, and there is no room for one more.
  };

  Outcome outcome = Outcome::kFits;
  int64_t surge = 0;
  int64_t unavailable = 0;
  bool has_room = false;
};
constexpr auto NamesOf(Rollout::Outcome) { return std::array{"fits", "dips", "stalls"}; }

struct Readiness {
  int64_t pods = 0;
  Duration median{};
  Duration longest{};
};

// All that is said of one serving workload whose load is known.
struct Prospect {
  Headroom headroom;
  Headroom with_actions;
  std::optional<Break> breaks;
  Message why;
  double load = 0;     // At the peak, with what it takes over from a lost cluster.
  int64_t needed = 0;  // These three are replicas at the grown peak.
  int64_t wanted = 0;
  int64_t placed = 0;
  std::optional<int64_t> min_replicas;  // To set before the growth arrives.
  std::optional<Rollout> rollout;
  std::optional<Readiness> readiness;
  Confidence confidence = Confidence::kLow;
  std::optional<Duration> saturates_in;  // By the trend's upper bound, and by its middle.
  std::optional<Duration> likely_saturates_in;
};

// `probed` is a ramp that tried rollouts.
Prospect ProspectOf(size_t id, const World& world, const Ramp& base, const Ramp& probed);

}  // namespace gpuplan::serving
