#include "commands/forecast/views.h"

namespace gpuplan {

LoadChart LoadChartOf(const serving::Entry& entry) {
  const serving::Service& service = entry.service;
  const serving::Sizing& sizing = service.Sized();
  const serving::Prospect prospect = entry.prospect.value_or(serving::Prospect());
  LoadChart chart{.is_rate = service.peak_rate.has_value()};
  if (const std::optional<serving::Horizon>& horizon = service.horizon) {
    chart = {horizon->is_rate, horizon->past, horizon->outlook.points, horizon->recent_peak};
  } else if (service.traffic && chart.is_rate) {
    chart.past = service.traffic->demand;
  } else {
    chart.past = service.activity.busy;
  }
  if (!service.horizon) chart.peak = FirstOf(service.peak_rate, service.activity.Peak()).value_or(0);
  chart.grown_peak = chart.peak * (1 + service.growth);
  const std::optional<double> per_replica = ShareOf(chart.peak, sizing.load);
  if (!per_replica) return chart;
  // Traffic that it takes over from a lost cluster is on top of what it has had.
  chart.grown_peak *= prospect.load / sizing.load;
  chart.capacity_now = *per_replica * static_cast<double>(service.running - service.broken);
  const auto limit_of = [&](const serving::Headroom& headroom) -> std::optional<double> {
    if (!headroom.breaks_at) return std::nullopt;
    return *per_replica * prospect.load * (1 + *headroom.breaks_at);
  };
  chart.limit = limit_of(prospect.headroom);
  if (prospect.breaks && prospect.breaks->stop != serving::Stop::kSharedGpus) {
    chart.limit =
        *per_replica * static_cast<double>(std::max<int64_t>(0, prospect.breaks->replicas - service.broken));
  }
  if (prospect.with_actions.risk != Severity::kCritical) {
    chart.limit_with_actions = limit_of(prospect.with_actions);
  }
  if (chart.limit && sizing.least_load > 0) {
    chart.hopeful_limit = *chart.limit * sizing.load / sizing.least_load;
  }
  return chart;
}

}  // namespace gpuplan
