#pragma once

#include <cstdint>
#include <limits>

#include "analysis/serving/service.h"

namespace gpuplan::serving {

constexpr double kNever = std::numeric_limits<double>::infinity();

// A service's load, and the replicas that it asks for, as the traffic grows. Load is in full replicas.
// `growth` is that of the service which grows most; the others keep their pace.
struct Demand {
  double base = 0;
  double slope = 0;
  double cap = kNever;      // Set by a throttle.
  double ceiling = kNever;  // The growth at which the GPUs that it shares are full, whatever its replicas.

  int64_t replicas = 0;
  int64_t broken = 0;
  int64_t least = 0;
  int64_t most = 0;
  double eagerness = 0;  // Replicas that its metrics ask for, for each that the load fills.
  double tolerance = 0;
  bool is_late = false;  // Otherwise it also adds a replica whenever those that it has are full.

  static Demand Of(const Service& service);

  [[nodiscard]] double LoadAt(double growth) const { return std::min(cap, base + slope * growth); }
  // The growth at which so many replicas are full: negative if they are overfull already.
  [[nodiscard]] double FillsAt(int64_t count) const;
  // The growth at which it asks for one more than so many.
  [[nodiscard]] double AsksAt(int64_t count) const;
  [[nodiscard]] int64_t WantedAt(double growth) const;
  // The fewest that are not full at this growth.
  [[nodiscard]] int64_t NeededAt(double growth) const;

  // Takes on a share of another's traffic, of which one full replica there is `weight` here.
  void Receive(const Demand& other, double share, double weight);

 private:
  [[nodiscard]] double GrowthToLoad(double load) const;
};

// The replicas of `to` that do the work of one of `from`. Empty unless it can take its traffic.
std::optional<double> WeightOfRoute(const Service& from, const Service& to);

}  // namespace gpuplan::serving
