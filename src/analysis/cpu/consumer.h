#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/cpu/frames.h"
#include "model/message.h"

namespace gpuplan::cpu {

constexpr double kHoursPerYear = 8760;
constexpr double kFewestSamples = 50;

// Which samples and series to count. An empty list passes all.
struct Scope {
  std::vector<std::string> workloads;  // NAME, KIND/NAME or NAMESPACE/NAME.
  std::vector<std::string> namespaces;
  std::vector<std::string> pods;
  std::vector<std::string> containers;
  std::vector<std::string> nodes;

  [[nodiscard]] bool HasWorkload(const std::string& ns, const std::string& name) const;
  // With `is_lenient`, what the origin does not say passes.
  [[nodiscard]] bool HasPlace(const CpuOrigin& origin, bool is_lenient = false) const;
};

// What the kubelet measured of a workload. Shares are weighted by its containers' cores.
struct CpuLimits {
  double cores = 0;
  std::optional<double> request_cores;
  std::optional<double> limit_cores;
  std::optional<double> throttled;
  std::optional<double> pressure;
  bool is_at_limit = false;  // Or at its request, where it has no limit.

  [[nodiscard]] bool IsThrottled() const { return throttled >= 0.25; }
  [[nodiscard]] bool IsSaturated() const { return is_at_limit || IsThrottled() || pressure >= 0.25; }
};
CpuLimits LimitsOf(const std::vector<CpuUse>& containers);

struct HeldGpus {
  double gpus = 0;
  std::optional<double> utilization;
  std::optional<double> cost_per_year;
  bool price_is_assumed = false;

  [[nodiscard]] std::optional<double> IdleCostPerYear() const {
    return utilization && cost_per_year ? std::optional(*cost_per_year * (1 - *utilization)) : std::nullopt;
  }
};

// A row of the ranking.
struct Consumer {
  std::string name;
  std::string cluster;
  std::string ns;
  std::vector<CpuOrigin> origins;
  bool is_actionable = true;

  std::optional<double> cores;
  std::optional<double> share;  // Of all the consumers'.
  std::optional<CpuLimits> limits;
  std::optional<HeldGpus> gpus;

  // The rest is set where there are profiles of it. Idle stacks count in no figure.
  std::vector<const Profile*> profiles;
  std::vector<Judged> stacks;  // In seconds, where the profiles' rate is known.
  std::optional<double> cpu_seconds;
  std::optional<double> window_seconds;
  std::optional<double> samples;

  [[nodiscard]] Quantity Measures() const {
    return profiles.empty() ? Quantity::kCpu : profiles.front()->quantity;
  }
  [[nodiscard]] bool HasFewSamples() const { return samples.value_or(kFewestSamples) < kFewestSamples; }
  // The distinct values of one part of its origins.
  [[nodiscard]] std::vector<std::string> All(std::string CpuOrigin::* part) const;
};

// A pod's name, less what its controller added.
std::string WorkloadOfPod(std::string_view pod);

// Several profiles of one workload are merged: their values add up, over the time that any of them covers.
Result<std::vector<Consumer>> ConsumersOfProfiles(const Frames& frames,
                                                  const std::vector<const Profile*>& profiles,
                                                  const Scope& scope, Notes& notes);
std::vector<Consumer> ConsumersOfUses(const std::vector<CpuUse>& uses, const Scope& scope);

// Drops the profilers, marks what is third-party, and puts the dearest first.
void Rank(std::vector<Consumer>& consumers, Notes& notes);

// Whether the values of all these can be added up.
bool AreCommensurable(const std::vector<const Profile*>& profiles);
// The time that at least one of them covers. Without start times, they are taken to have run side by side.
std::optional<double> WindowOf(const std::vector<const Profile*>& profiles);

}  // namespace gpuplan::cpu
