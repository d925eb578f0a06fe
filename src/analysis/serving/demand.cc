#include "analysis/serving/demand.h"

#include <cmath>

#include "base/numbers.h"

namespace gpuplan::serving {
namespace {

int64_t WholeReplicas(double count) {
  return RoundUp(std::clamp(count, 0.0, static_cast<double>(limits::kResourceAmount)));
}

}  // namespace

Demand Demand::Of(const Service& service) {
  const int64_t replicas = std::max(service.replicas, service.CanBeResized() ? service.declared_replicas : 0);
  Demand demand{.replicas = service.replicas, .broken = service.broken, .least = replicas, .most = replicas};
  if (!service.Serves() || !service.sizing) return demand;
  demand.base = service.sizing->load;
  demand.slope = demand.base * service.pace;
  if (!service.Scales() || !service.replica) return demand;
  demand.most = std::max(replicas, service.autoscaler.max_replicas);
  demand.least = std::clamp(service.autoscaler.min_replicas, replicas, demand.most);
  demand.eagerness = ShareOf(service.asked_replicas, demand.base).value_or(0);
  demand.tolerance = service.autoscaler.tolerance;
  demand.is_late = service.scales_late;
  return demand;
}

double Demand::GrowthToLoad(double load) const {
  if (cap <= load + kTolerance) return kNever;
  if (slope > 0) return (load - base) / slope;
  return base > load + kTolerance ? -1 : kNever;
}

double Demand::FillsAt(int64_t count) const {
  return GrowthToLoad(static_cast<double>(std::max<int64_t>(0, count - broken)));
}

double Demand::AsksAt(int64_t count) const {
  if (count < least) return -kNever;
  if (count >= most) return kNever;
  const double unmoved =
      std::max(static_cast<double>(count), static_cast<double>(replicas) * (1 + tolerance));
  return std::min(eagerness > 0 ? GrowthToLoad(unmoved / eagerness) : kNever,
                  is_late ? kNever : FillsAt(count));
}

int64_t Demand::WantedAt(double growth) const {
  const double load = LoadAt(growth);
  const bool is_moved = load * eagerness > static_cast<double>(replicas) * (1 + tolerance) + kTolerance;
  const int64_t asked = is_moved ? WholeReplicas(load * eagerness) : 0;
  return std::clamp(std::max(asked, is_late ? 0 : WholeReplicas(load) + broken), least, most);
}

int64_t Demand::NeededAt(double growth) const {
  const int64_t full = WholeReplicas(LoadAt(growth)) + broken;
  return FillsAt(full) > growth + kTolerance ? full : full + 1;
}

void Demand::Receive(const Demand& other, double share, double weight) {
  base += other.base * share * weight;
  slope += other.slope * share * weight;
}

std::optional<double> WeightOfRoute(const Service& from, const Service& to) {
  const auto is_whole = [](const Service& service) {
    return service.Serves() && service.sizing && !service.IsStage("prefill") && !service.IsStage("decode");
  };
  // Where a model is not named, a workload of the same name is taken to be the same service.
  const bool is_same = from.model.empty() || to.model.empty() ? from.ns == to.ns && from.name == to.name
                                                              : from.model == to.model;
  if (from.site == to.site || !is_same || !is_whole(from) || !is_whole(to)) return std::nullopt;
  const std::optional<double> here = from.Sized().capacity;
  const std::optional<double> there = to.Sized().capacity;
  if (here && there) return *here / *there;
  const bool is_alike =
      from.pool == to.pool && std::abs(from.units_per_replica - to.units_per_replica) < kTolerance;
  return is_alike ? std::optional(1.0) : std::nullopt;
}

}  // namespace gpuplan::serving
