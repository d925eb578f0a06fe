#include "analysis/serving/horizon.h"

#include "analysis/serving/activity.h"
#include "analysis/serving/traffic.h"
#include "base/numbers.h"
#include "base/text.h"

namespace gpuplan::serving {
namespace {

// Rates where there are any. Utilization is read only if some service has none.
Result<std::vector<Horizon>> ReadLongPast(const Site& site, const Directory& directory, const Range& range,
                                          std::span<const Service> services) {
  ASSIGN_OR_RETURN(std::vector<std::vector<LoadSample>> rates, ReadRates(site, directory, range, services));
  std::vector<Horizon> horizons;
  horizons.reserve(rates.size());
  bool lacks_some = false;
  for (size_t at = 0; at < services.size(); ++at) {
    const bool is_rate = !rates[at].empty();
    horizons.push_back({std::move(rates[at]), is_rate});
    lacks_some |= !is_rate && services[at].sizing;
  }
  if (!lacks_some) return horizons;
  const Range whole_steps = Range::Covering(range.end - range.start, range.end, kLongSteps);
  ASSIGN_OR_RETURN(const std::vector<Stretch> past, ReadActivity(*site.view->history, whole_steps));
  std::vector<Activity> activities = MeasureActivity(directory, services, past);
  for (size_t at = 0; at < services.size(); ++at) {
    if (!horizons[at].is_rate) horizons[at].past = std::move(activities[at].busy);
  }
  return horizons;
}

}  // namespace

void ForecastGrowth(const Site& site, const Directory& directory, const Request& request, Time clock,
                    std::span<Service> services, Notes& notes) {
  Result<std::vector<Horizon>> horizons =
      ReadLongPast(site, directory, LoadRange(request.trend_window, clock, kLongSteps), services);
  if (!horizons) notes.Gap(horizons.error().In("reading history"));
  std::vector<std::string> refused;
  for (size_t at = 0; at < services.size(); ++at) {
    Service& service = services[at];
    if (!service.sizing || service.stated.growth) continue;
    Horizon horizon = horizons ? std::move((*horizons)[at]) : Horizon();
    for (const LoadSample& sample : horizon.past) {
      if (sample.time > clock - request.window) {
        horizon.recent_peak = std::max(horizon.recent_peak, sample.value);
      }
    }
    Result<LoadOutlook> outlook = ForecastLoad(horizon.past, request.horizon.value_or(Duration()));
    // With no load in the last day, nothing says how many replicas the forecast would fill.
    if (!outlook || (horizon.recent_peak <= 0 && outlook->peak.upper > 0)) {
      refused.push_back(service.Text());
      service.sizing.reset();
      service.lacks_trend = true;
      continue;
    }
    horizon.outlook = *std::move(outlook);
    // The peak may come at any time that is nearly as busy, so each gets the peak's margin.
    const double margin = ShareOf(horizon.outlook.peak.upper, horizon.outlook.peak.value).value_or(1);
    for (TrendPoint& point : horizon.outlook.points) {
      point.upper = std::max(point.upper, point.value * margin);
    }
    service.growth = std::max(0.0, ShareOf(horizon.outlook.peak.upper, horizon.recent_peak).value_or(1) - 1);
    service.horizon = std::move(horizon);
  }
  if (!refused.empty()) notes.Gap("note.no-trend", {{"count", refused.size()}, {"names", JoinSome(refused)}});
}

std::optional<Duration> TimeToGrowth(const Horizon& horizon, double growth, double TrendPoint::* figure,
                                     Time clock) {
  const auto passes = [&](const TrendPoint& point) {
    return point.*figure >= horizon.recent_peak * (1 + growth) - kTolerance;
  };
  const LoadOutlook& outlook = horizon.outlook;
  const auto first = std::ranges::find_if(outlook.points, passes);
  if (first == outlook.points.end() && !passes(outlook.peak)) return std::nullopt;
  // A point is the end of its step, and the load may get there at its start.
  const Time time = (first != outlook.points.end() ? *first : outlook.peak).time - outlook.step;
  return Interval{clock, time}.Length();
}

}  // namespace gpuplan::serving
