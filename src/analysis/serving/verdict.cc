#include "analysis/serving/verdict.h"

#include <cmath>

#include "analysis/serving/horizon.h"
#include "base/text.h"

namespace gpuplan::serving {
namespace {

Constraint ConstraintOf(Stop stop, const Service& service) {
  switch (stop) {
    case Stop::kMaxReplicas:
      return Constraint::kMaxReplicas;
    case Stop::kQuota:
      return Constraint::kQuota;
    case Stop::kNoRoom:
    case Stop::kLost:
      return Constraint::kScheduling;
    case Stop::kSharedGpus:
      return Constraint::kCompute;
    case Stop::kFixed:
    case Stop::kLate:
      break;
  }
  const bool fills_cache = service.sizing && service.sizing->limit == CapacityEstimate::Limit::kKvCache;
  return fills_cache ? Constraint::kVram : Constraint::kCompute;
}

Message WhyOf(const Break& breaks, const Service& service) {
  Arguments arguments = {{"count", breaks.replicas}, {"next", breaks.replicas + 1}};
  if (breaks.stop == Stop::kFixed && service.scaler != Scaler::kNone) {
    return {service.autoscaler.is_paused ? "stop.paused" : "stop.untried", arguments};
  }
  std::vector<std::string> metrics;
  metrics.reserve(service.autoscaler.metrics.size());
  for (const ScalingMetric& metric : service.autoscaler.metrics) metrics.push_back(metric.name);
  arguments.emplace_back("metrics", JoinSome(metrics));
  const Reasons& reasons = breaks.reasons;
  const auto of_pool = std::ranges::find_if(reasons, [](const Reason& reason) {
    return Has(std::array{"why.pool-limit", "why.pool-unknown", "why.pool-devices"}, reason.message.id);
  });
  const Message nothing{"word.nothing"};
  arguments.emplace_back("reason", reasons.empty() ? nothing : reasons.front().message);
  arguments.emplace_back("more",
                         of_pool != reasons.end() && of_pool != reasons.begin() ? of_pool->message : nothing);
  constexpr std::array kIds = {"stop.fixed",   "stop.late",        "stop.max-replicas", "stop.refused",
                               "stop.refused", "stop.shared-gpus", "stop.lost"};
  return {kIds.at(static_cast<size_t>(breaks.stop)), std::move(arguments)};
}

// A percentage of the replicas, or a count.
double AmountOf(std::string_view text, int64_t replicas) {
  const bool is_share = ConsumeSuffix(text, "%");
  const double number = std::clamp(ParseNumber(text).value_or(0), 0.0, 1e6);
  return is_share ? number * static_cast<double>(replicas) / 100 : number;
}

Rollout RolloutAt(double goal, const Service& service, const Demand& demand, int64_t replicas,
                  bool has_room) {
  Rollout rollout{
      .surge = RoundUp(AmountOf(service.rollout.max_surge, replicas)),
      .unavailable = static_cast<int64_t>(AmountOf(service.rollout.max_unavailable, replicas) + kTolerance),
      .has_room = has_room};
  if (rollout.surge == 0 && rollout.unavailable == 0) rollout.unavailable = 1;
  if (rollout.unavailable == 0) {
    rollout.outcome = has_room ? Rollout::Outcome::kFits : Rollout::Outcome::kStalls;
  } else if (demand.FillsAt(replicas - rollout.unavailable) < goal - kTolerance) {
    rollout.outcome = Rollout::Outcome::kDips;
  }
  return rollout;
}

// From a pod's creation, so that it includes the wait for a node and for the image. A pod that restarted, or
// took very long, became ready at that time for another reason.
std::optional<Readiness> ReadinessOf(const Service& service) {
  constexpr std::chrono::hours kLongestBelieved{2};
  std::vector<Duration> times;
  for (const Holding* holding : service.holdings) {
    const Pod& pod = *holding->object;
    const std::optional<Time> start =
        pod.created <= pod.started ? FirstOf(pod.created, pod.started) : pod.started;
    if (!start || !pod.ready_since || pod.has_restarted) continue;
    const Duration time = *pod.ready_since - *start;
    if (time > Duration::zero() && time <= kLongestBelieved) times.push_back(time);
  }
  if (times.empty()) return std::nullopt;
  std::ranges::sort(times);
  return Readiness{std::ssize(times), (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2,
                   times.back()};
}

}  // namespace

Headroom HeadroomOf(const Service& service, const Fate& fate, double goal) {
  const Severity least = fate.is_throttled ? Severity::kWatch : Severity::kNormal;
  if (!fate.breaks) return {.risk = least};
  const double growth = fate.breaks->growth;
  const double own = growth < kTolerance ? 0 : growth * service.pace;
  Severity risk = own <= service.growth + kWatchMargin + kTolerance ? Severity::kWatch : least;
  if (growth <= goal + kTolerance) risk = Severity::kRisk;
  if (growth < -kTolerance && !service.is_launch) risk = Severity::kCritical;
  return {service.is_launch ? 0 : growth, own, ConstraintOf(fate.breaks->stop, service), risk};
}

PoolHeadroom HeadroomOfPool(const World& world, size_t site, const std::string& pool, const Ramp& ramp) {
  PoolHeadroom first;
  Severity worst = Severity::kNormal;
  for (const size_t id : world.IdsIn(site)) {
    if (world.services[id].pool != pool) continue;
    const Headroom headroom = HeadroomOf(world.services[id], ramp.Of(id), world.goal);
    worst = std::max(worst, headroom.risk);
    if (headroom.order < first.order - kTolerance) first = {headroom, id};
  }
  first.risk = worst;
  return first;
}

Prospect ProspectOf(size_t id, const World& world, const Ramp& base, const Ramp& probed) {
  const Service& service = world.services[id];
  const Demand& demand = world.demands[id];
  const Fate& fate = base.Of(id);
  const int64_t wanted = demand.WantedAt(world.goal);
  Prospect prospect{.headroom = HeadroomOf(service, fate, world.goal),
                    .breaks = fate.breaks,
                    .why = fate.breaks ? WhyOf(*fate.breaks, service) : Message{"stop.none"},
                    .load = demand.base,
                    .needed = RoundUp(std::min(demand.LoadAt(world.goal), 1e15)) + service.broken,
                    .wanted = wanted,
                    .placed = std::min(wanted, fate.placed),
                    .readiness = ReadinessOf(service),
                    .confidence = service.Sized().confidence};
  if (service.Scales()) {
    prospect.confidence = std::min(prospect.confidence, world.sites[service.site].confidence);
  }
  if (fate.breaks && std::ranges::count(fate.breaks->reasons, Blocker::kUnknown, &Reason::blocker) > 0) {
    prospect.confidence = Confidence::kLow;
  }
  if (service.Scales() && prospect.placed > std::max(service.running, service.autoscaler.min_replicas)) {
    prospect.min_replicas = prospect.placed;
  }
  if (const std::optional<bool> has_room = probed.Of(id).has_room_for_one_more;
      has_room && prospect.placed > 0) {
    prospect.rollout =
        RolloutAt(world.goal, service, demand, prospect.placed, *has_room || fate.placed > prospect.placed);
  }
  if (service.horizon && fate.breaks && world.clock) {
    const double at = service.pace > 0 ? fate.breaks->growth * service.pace
                                       : ShareOf(fate.breaks->replicas, demand.base).value_or(1) - 1;
    prospect.saturates_in = TimeToGrowth(*service.horizon, at, &TrendPoint::upper, *world.clock);
    prospect.likely_saturates_in = TimeToGrowth(*service.horizon, at, &TrendPoint::value, *world.clock);
  }
  return prospect;
}

}  // namespace gpuplan::serving
