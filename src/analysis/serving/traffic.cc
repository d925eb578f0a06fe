#include "analysis/serving/traffic.h"

#include "analysis/serving/sheets.h"
#include "base/numbers.h"
#include "base/text.h"

namespace gpuplan::serving {
namespace {

class TrafficReader {
 public:
  // There is at least one sheet.
  TrafficReader(const Sheets& sheets, const Range& range, const Service& service)
      : sheets_(sheets), gauges_(sheets.begin()->second), range_(range), service_(service) {}

  [[nodiscard]] Traffic Read() const {
    Traffic traffic{.engine = sheets_.begin()->first, .stage = gauges_.stage};
    for (size_t step = 0; step < range_.Count(); ++step) {
      const Sheets::value_type* counting = CountingAt(step);
      traffic.demand_now.reset();
      if (counting != nullptr) AddRequests(step, *counting, traffic);
      traffic.most_running = FirstOf(gauges_[Measure::kMostRunning].PerServer(step), traffic.most_running);
      traffic.peak_kv_use = std::max(traffic.peak_kv_use, OfAllReplicas(Measure::kKvUse, step));
      traffic.peak_running = std::max(traffic.peak_running, OfAllReplicas(Measure::kRunning, step));
    }
    const size_t last = range_.Count() - 1;
    const Sheet& counters = CountingAt(last) != nullptr ? CountingAt(last)->second : gauges_;
    if (counters.names_servers) traffic.now = PointAt(last, counters);
    return traffic;
  }

 private:
  // Each request is counted once: by the engine if it counts them, else by the nearest proxy.
  [[nodiscard]] const Sheets::value_type* CountingAt(size_t step) const {
    const auto counts = std::ranges::find_if(sheets_, [&](const Sheets::value_type& each) {
      return each.second[Measure::kRequests].Servers(step) > 0;
    });
    return counts != sheets_.end() ? &*counts : nullptr;
  }

  // Replicas that served throughout a step, and are not in its series, are taken to be like those that are.
  [[nodiscard]] double ScaleToAll(const Column& column, size_t step) const {
    const auto serving = std::ranges::upper_bound(service_.serving_since, range_.EndOf(step) - range_.step) -
                         service_.serving_since.begin();
    return std::max(1.0, ShareOf(serving, column.Servers(step)).value_or(1));
  }

  [[nodiscard]] std::optional<double> OfAllReplicas(Measure gauge, size_t step) const {
    const std::optional<double> sum = gauges_[gauge].Sum(step);
    return sum ? std::optional(*sum * ScaleToAll(gauges_[gauge], step)) : sum;
  }

  // Counters count what was served. A full server also turns requests away, and lets its queue grow.
  void AddRequests(size_t step, const Sheets::value_type& counting, Traffic& traffic) const {
    const auto& [engine, counters] = counting;
    const std::optional<double> waiting = gauges_[Measure::kWaiting].Sum(step);
    const std::optional<double> before = step > 0 ? gauges_[Measure::kWaiting].Sum(step - 1) : std::nullopt;
    const double queued = waiting && before ? std::max(0.0, *waiting - *before) : 0;
    // Ray's replicas are actors, wherever they run.
    const bool is_by_pod = counters.names_servers && engine != Engine::kRay;
    const double scale = is_by_pod ? ScaleToAll(counters[Measure::kRequests], step) : 1;
    traffic.demand_now =
        scale * (counters[Measure::kRequests].Sum(step).value_or(0) +
                 counters[Measure::kFailures].Sum(step).value_or(0) + queued / ToSeconds(range_.step));
    traffic.demand.push_back({range_.EndOf(step), *traffic.demand_now});
    traffic.engine = engine;
    traffic.is_partial = scale > 1;
    if (is_by_pod) traffic.points.push_back(PointAt(step, counters));
  }

  [[nodiscard]] OperatingPoint PointAt(size_t step, const Sheet& counters) const {
    using enum Measure;
    const auto per = [&](Measure sum, Measure count) {
      const std::optional<double> total = counters[sum].Sum(step);
      return total ? ShareOf(*total, counters[count].Sum(step).value_or(0)) : total;
    };
    return {.rate = counters[kRequests].PerServer(step).value_or(0),
            .running = gauges_[kRunning].PerServer(step),
            .waiting = gauges_[kWaiting].PerServer(step),
            .kv_use = gauges_[kKvUse].PerServer(step),
            .latency_seconds = per(kLatencySum, kLatencyCount),
            .first_token_seconds = per(kFirstTokenSum, kFirstTokenCount),
            .inter_token_seconds = per(kInterTokenSum, kInterTokenCount),
            .input_tokens = per(kInputTokens, kRequests),
            .output_tokens = per(kOutputTokens, kRequests)};
  }

  const Sheets& sheets_;
  const Sheet& gauges_;  // The innermost engine's, which may count no requests.
  const Range& range_;
  const Service& service_;
};

}  // namespace

Status ReadTraffic(const Site& site, const Directory& directory, const Range& range,
                   std::span<Service> services, Notes& notes) {
  ASSIGN_OR_RETURN(const SheetsOfSite all,
                   ReadSheets(*site.view->history, directory, range, services.size(), AllOf<Measure>()));
  for (size_t at = 0; at < services.size(); ++at) {
    const Sheets& sheets = all.by_service[at];
    if (sheets.empty()) continue;
    Service& service = services[at];
    service.traffic = TrafficReader(sheets, range, service).Read();
    const std::set<std::string>& models = sheets.begin()->second.models;
    if (!models.empty()) service.model = Join({models.begin(), models.end()}, ",");
  }
  if (!all.strays.empty()) {
    notes.Warn("note.load-unattributed", {{"names", JoinSome({all.strays.begin(), all.strays.end()})}});
  }
  return Ok();
}

Result<std::vector<std::vector<LoadSample>>> ReadRates(const Site& site, const Directory& directory,
                                                       const Range& range,
                                                       std::span<const Service> services) {
  ASSIGN_OR_RETURN(const SheetsOfSite all, ReadSheets(*site.view->history, directory, range, services.size(),
                                                      {Measure::kRequests, Measure::kFailures}));
  std::vector<std::vector<LoadSample>> rates(services.size());
  for (size_t at = 0; at < services.size(); ++at) {
    if (!all.by_service[at].empty()) {
      rates[at] = TrafficReader(all.by_service[at], range, services[at]).Read().demand;
    }
  }
  return rates;
}

}  // namespace gpuplan::serving
