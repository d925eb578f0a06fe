#include "analysis/serving/sizing.h"

#include <cmath>

#include "base/numbers.h"

namespace gpuplan::serving {
namespace {

using MetricKind = ScalingMetric::Kind;
using Limit = CapacityEstimate::Limit;

constexpr double kFullKvUse = 0.8;
// A server that batches keeps its GPU busy long before it is full. With no queue it is trusted this far.
constexpr double kBatchingAllowance = 2;
// A reading and a rate that are this close are in the same unit.
constexpr double kSameUnit = 1.25;

// How far a reading of this moment is scaled up to the peak. CPU has a floor, and a queue a threshold.
constexpr double kFarthestOfLoad = 10;
constexpr double kFarthestOfOther = 2;

bool FollowsLoad(const ScalingMetric& metric) {
  return Has(std::array{MetricKind::kOther, MetricKind::kRequestRate, MetricKind::kGpuUtilization},
             metric.kind);
}

class Sizer {
 public:
  Sizer(double full, const Service& service)
      : full_(full),
        service_(service),
        traffic_(service.traffic ? &*service.traffic : nullptr),
        serving_(static_cast<double>(service.running - service.broken)) {}

  [[nodiscard]] std::optional<Sizing> Best() const {
    if (std::optional<Sizing> stated = FromStatement()) return stated;
    const std::optional<Sizing> measured = Measured();
    const double firm = AskedBy(true);
    const double asked = std::max(firm, AskedBy(false));
    const bool is_proven =
        measured && (measured->evidence == Evidence::kQueue || measured->limit == Limit::kSaturation ||
                     measured->limit == Limit::kLatencyTarget);
    // A target on load is the owner's word for capacity, unless the service was seen to fail below it. One on
    // CPU, queue or latency says little about the GPU, and counts only if it is the tighter.
    if (asked == 0 || (measured && measured->load > asked && (firm == 0 || is_proven))) return measured;
    return Finished({.evidence = Evidence::kAutoscalerTarget,
                     .load = asked,
                     .likely_load = measured ? std::min(asked, measured->likely_load) : asked,
                     .least_load = measured ? std::min(asked, measured->least_load) : asked,
                     .confidence = firm > 0 && service_.peak_rate ? Confidence::kHigh : Confidence::kMedium});
  }

  // The replicas that the metrics of one sort ask for at the peak. 0 if none tells.
  [[nodiscard]] double AskedBy(bool is_of_load) const {
    double most = 0;
    for (const ScalingMetric& metric : service_.autoscaler.metrics) {
      if (FollowsLoad(metric) == is_of_load && metric.kind != MetricKind::kMemory) {
        most = std::max(most, Asked(metric));
      }
    }
    return most;
  }

  // Nothing that it watches would move in time. A queue, a latency or a metric that does not tell might.
  [[nodiscard]] bool IsEachMetricForeseen() const {
    const std::vector<ScalingMetric>& metrics = service_.autoscaler.metrics;
    return !metrics.empty() && std::ranges::all_of(metrics, [&](const ScalingMetric& metric) {
      const bool follows_saturation =
          metric.kind == MetricKind::kQueue || metric.kind == MetricKind::kLatency;
      return metric.kind == MetricKind::kMemory || (!follows_saturation && Asked(metric) > 0);
    });
  }

 private:
  [[nodiscard]] double Asked(const ScalingMetric& metric) const {
    if (metric.target <= 0) return 0;
    const double total_now = metric.current.value_or(0) * serving_;
    if (metric.kind == MetricKind::kRequestRate && service_.peak_rate) {
      const double rate_now = traffic_ != nullptr ? traffic_->demand_now.value_or(0) : 0;
      const bool is_other_unit = total_now > 0 && rate_now > 0 &&
                                 std::max(total_now, rate_now) > kSameUnit * std::min(total_now, rate_now);
      if (!is_other_unit) return std::max(*service_.peak_rate, total_now) / metric.target;
    }
    const double factor = PeakOverNow();
    const bool is_too_far = factor > (FollowsLoad(metric) ? kFarthestOfLoad : kFarthestOfOther);
    if (metric.kind == MetricKind::kGpuUtilization && (!metric.current || is_too_far)) {
      // Exporters give it from 0 to 100, or from 0 to 1.
      return service_.activity.Peak().value_or(0) / (metric.target > 1 ? metric.target / 100 : metric.target);
    }
    return is_too_far ? 0 : total_now / metric.target * factor;
  }

  [[nodiscard]] double PeakOverNow() const {
    const bool has_rate = traffic_ != nullptr && traffic_->demand_now;
    const double peak = (has_rate ? service_.peak_rate : service_.activity.Peak()).value_or(0);
    const double now = (has_rate ? traffic_->demand_now : service_.activity.busy_now).value_or(peak);
    return peak > 0 ? ShareOf(peak, now).value_or(HUGE_VAL) : 1;
  }

  [[nodiscard]] Sizing Finished(Sizing sizing) const {
    if (!sizing.capacity && service_.peak_rate > 0.0) {
      sizing.capacity = ShareOf(service_.peak_rate.value_or(0), sizing.load);
    }
    return sizing;
  }

  [[nodiscard]] std::optional<Sizing> FromEstimate(const std::optional<CapacityEstimate>& estimate,
                                                   Evidence evidence) const {
    if (!estimate || estimate->low <= 0 || !service_.peak_rate) return std::nullopt;
    const double peak = *service_.peak_rate;
    const bool is_seen = evidence != Evidence::kHistory || estimate->limit == Limit::kSaturation;
    return Sizing{evidence,
                  peak / estimate->low,
                  peak / estimate->likely,
                  peak / estimate->high,
                  estimate->low,
                  evidence == Evidence::kStated ? std::nullopt : std::optional(estimate->limit),
                  is_seen ? Confidence::kHigh : Confidence::kMedium};
  }

  [[nodiscard]] std::optional<Sizing> FromStatement() const {
    const WorkloadRule& stated = service_.stated;
    if (const std::optional<double> capacity = stated.capacity) {
      return FromEstimate(CapacityEstimate{*capacity, *capacity, *capacity}, Evidence::kStated);
    }
    if (stated.load_test.empty()) return std::nullopt;
    return FromEstimate(EstimateFromLoadTest(stated.load_test, stated.latency), Evidence::kLoadTest);
  }

  [[nodiscard]] std::optional<Sizing> Measured() const {
    const std::optional<Sizing> by_utilization = FromUtilization();
    if (traffic_ == nullptr) return by_utilization;
    std::optional<Sizing> best =
        FromEstimate(EstimateFromHistory(traffic_->points, service_.stated.latency, traffic_->most_running),
                     Evidence::kHistory);
    // A GPU that is seldom busy proves room that a curve from light loads cannot.
    if (best && best->limit == Limit::kLatencyCurve && by_utilization && by_utilization->load < best->load) {
      best->load = std::max(best->likely_load, by_utilization->load);
      best->capacity = ShareOf(service_.peak_rate.value_or(0), best->load);
    }
    if (!best) best = FirstOf(FromCache(by_utilization), by_utilization);
    const std::optional<Sizing> by_queue = FromQueue();
    return by_queue && (!best || by_queue->load > best->load) ? by_queue : best;
  }

  // With a standing queue, what it serves now is all that it can, and the queue is demand on top.
  [[nodiscard]] std::optional<Sizing> FromQueue() const {
    const OperatingPoint now = traffic_->now.value_or(OperatingPoint());
    const double waiting = now.waiting.value_or(0);
    if (!service_.HasStandingQueue()) return std::nullopt;
    double load = serving_ * (1 + std::min(1.0, waiting / std::max(1.0, now.running.value_or(0))));
    if (now.rate > 0) {
      load = std::max(service_.peak_rate.value_or(0) / now.rate,
                      serving_ * (1 + waiting / (now.rate * ToSeconds(kLookBack))));
    }
    return Sizing{Evidence::kQueue,
                  load,
                  load,
                  load,
                  now.rate > 0 ? std::optional(now.rate) : std::nullopt,
                  Limit::kSaturation,
                  Confidence::kMedium};
  }

  // Requests in flight, and the cache that they fill, grow faster than the rate: as its square at the
  // cautious end, and in proportion at the hopeful one.
  [[nodiscard]] std::optional<Sizing> FromCache(const std::optional<Sizing>& by_utilization) const {
    if (!traffic_->peak_kv_use || serving_ <= 0) return std::nullopt;
    const double cache = *traffic_->peak_kv_use / kFullKvUse;
    const double batch =
        ShareOf(traffic_->peak_running.value_or(0), traffic_->most_running.value_or(0)).value_or(0);
    const double least = std::max(cache, batch);
    const double cautious = std::max(least, std::sqrt(least * serving_));
    const double compute = by_utilization ? std::min(by_utilization->load, serving_ / kBatchingAllowance) : 0;
    const double load = std::max(cautious, compute);
    return Finished(
        {.evidence = Evidence::kKvCache,
         .load = load,
         .likely_load = load,
         .least_load = least,
         .limit = cache >= batch && cautious >= compute ? std::optional(Limit::kKvCache) : std::nullopt});
  }

  [[nodiscard]] std::optional<Sizing> FromUtilization() const {
    const std::optional<double> busy = service_.activity.Peak();
    if (!busy) return std::nullopt;
    const bool is_doubtful =
        service_.activity.is_guessed || std::ranges::any_of(service_.pods, &Pod::runs_model_server);
    return Finished({.load = *busy / full_,
                     .likely_load = *busy / full_,
                     .least_load = *busy,
                     .confidence = is_doubtful ? Confidence::kLow : Confidence::kMedium});
  }

  double full_;
  const Service& service_;
  const Traffic* traffic_;
  double serving_;
};

// Memory does not follow the traffic, so it asks for as many at the peak as now.
int64_t AskedForMemory(const Service& service) {
  int64_t most = 0;
  for (const ScalingMetric& metric : service.autoscaler.metrics) {
    const double ratio = ShareOf(metric.current.value_or(0), metric.target).value_or(0);
    if (metric.kind != MetricKind::kMemory || ratio <= 1 + service.autoscaler.tolerance + kTolerance) {
      continue;
    }
    most = std::max(most, RoundUp(std::min(ratio, 1e6) * static_cast<double>(service.running)));
  }
  return service.Scales() ? std::min(most, service.autoscaler.max_replicas) : 0;
}

bool MeasuresEachBound(const std::vector<OperatingPoint>& points, const LatencyTarget& target) {
  const auto measures = [&](std::optional<double> bound, std::optional<double> OperatingPoint::* reading) {
    return !bound || std::ranges::any_of(
                         points, [&](const OperatingPoint& point) { return (point.*reading).has_value(); });
  };
  return measures(target.latency_seconds, &OperatingPoint::latency_seconds) &&
         measures(target.first_token_seconds, &OperatingPoint::first_token_seconds) &&
         measures(target.inter_token_seconds, &OperatingPoint::inter_token_seconds);
}

// Drops a target that cannot be met at all.
void CheckLatencyTarget(Service& service, Notes& notes) {
  WorkloadRule& stated = service.stated;
  if (!stated.latency.IsSet()) return;
  std::optional<CapacityEstimate> estimate;
  bool is_measured = false;
  if (!stated.load_test.empty()) {
    estimate = EstimateFromLoadTest(stated.load_test, stated.latency);
    is_measured = MeasuresEachBound(stated.load_test, stated.latency);
  } else if (service.traffic && !stated.capacity) {
    estimate = EstimateFromHistory(service.traffic->points, stated.latency, service.traffic->most_running);
    is_measured = MeasuresEachBound(service.traffic->points, stated.latency);
  }
  service.lacks_latency = !estimate || !is_measured;
  if (!estimate || estimate->low > 0) return;
  notes.Gap("note.latency-target-unreachable", {{"workload", service.Text()}});
  stated.latency = {};
}

}  // namespace

void SizeService(double full, Service& service, Notes& notes) {
  if (const auto peak = service.traffic ? PeakOf(service.traffic->demand) : std::nullopt) {
    service.peak_rate = peak->value;
  }
  CheckLatencyTarget(service, notes);
  const Sizer sizer(full, service);
  service.sizing = sizer.Best();
  service.asked_replicas = std::max(sizer.AskedBy(true), sizer.AskedBy(false));
  service.declared_replicas = std::max(service.declared_replicas, AskedForMemory(service));
  service.scales_late =
      service.Scales() && sizer.IsEachMetricForeseen() &&
      service.asked_replicas * (1 + service.autoscaler.tolerance) < service.Sized().load - kTolerance;
  if (service.sizing && service.Sized().evidence <= Evidence::kLoadTest && service.HasStandingQueue()) {
    service.sizing->confidence = Confidence::kLow;
  }
}

}  // namespace gpuplan::serving
