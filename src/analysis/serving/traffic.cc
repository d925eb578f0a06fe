#include "analysis/serving/traffic.h"

#include <map>
#include <set>

#include "base/numbers.h"
#include "base/text.h"

namespace gpuplan::serving {
namespace {

// One measure of one service, added up over its servers.
class Column {
 public:
  void Add(const LoadSeries& series, const Range& range) {
    cells_.resize(range.Count());
    // The models of one server follow each other, and it is one replica.
    const std::string& server = series.subject.pod.empty() ? series.subject.address : series.subject.pod;
    if (servers_ == 0 || server != last_server_) ++servers_;
    last_server_ = server;
    for (const Step& step : series.steps) {
      if (!range.Holds(step.end)) continue;
      Cell& cell = cells_[range.IndexOf(step.end)];
      cell.sum += step.mean;
      cell.servers += std::exchange(cell.last_server, servers_) != servers_ ? 1 : 0;
    }
  }

  [[nodiscard]] bool IsEmpty() const { return cells_.empty(); }
  [[nodiscard]] std::optional<double> Sum(size_t step) const {
    return step < cells_.size() && cells_[step].servers > 0 ? std::optional(cells_[step].sum) : std::nullopt;
  }
  [[nodiscard]] std::optional<double> PerServer(size_t step) const {
    return step < cells_.size() ? ShareOf(cells_[step].sum, cells_[step].servers) : std::nullopt;
  }

 private:
  struct Cell {
    double sum = 0;
    int32_t servers = 0;
    int32_t last_server = 0;
  };

  std::vector<Cell> cells_;
  std::string last_server_;
  int32_t servers_ = 0;
};

// All that one engine says about one service.
struct Sheet {
  std::array<Column, NamesOf(Measure{}).size()> columns;
  std::set<std::string> models;
  bool names_servers = true;  // Otherwise its figures are totals, and say nothing of one replica.

  Column& operator[](Measure measure) { return columns.at(static_cast<size_t>(measure)); }
  const Column& operator[](Measure measure) const { return columns.at(static_cast<size_t>(measure)); }
};

using Sheets = std::map<Engine, Sheet>;

// One measure is held at a time, since a large cluster has millions of steps of each.
Result<std::vector<Sheets>> ReadSheets(const Site& site, const Directory& directory, const Range& range,
                                       size_t services, const std::vector<Measure>& measures,
                                       std::set<std::string>& strays) {
  std::vector<Sheets> all(services);
  for (const Measure measure : measures) {
    ASSIGN_OR_RETURN(const std::vector<LoadSeries> answer, site.view->history->ReadLoad(measure, range));
    for (const LoadSeries& series : answer) {
      const LoadSubject& subject = series.subject;
      const std::optional<size_t> service = directory.Find(subject);
      if (!service) {
        if (subject.pod.empty() && subject.engine < Engine::kRay) strays.emplace(NameOf(subject.engine));
        continue;
      }
      Sheet& sheet = all[*service][subject.engine];
      sheet[measure].Add(series, range);
      if (!subject.model.empty()) sheet.models.insert(subject.model);
      sheet.names_servers &= !subject.pod.empty() || subject.workload.empty();
    }
  }
  return all;
}

// Each request is counted once: by the engine if it counts them, else by the nearest proxy.
const Sheets::value_type* CountingSheet(const Sheets& sheets) {
  const auto counts = std::ranges::find_if(
      sheets, [](const Sheets::value_type& each) { return !each.second[Measure::kRequests].IsEmpty(); });
  if (counts != sheets.end()) return &*counts;
  return sheets.empty() ? nullptr : &*sheets.begin();
}

std::optional<double> Quotient(std::optional<double> sum, std::optional<double> count) {
  return sum && count ? ShareOf(*sum, *count) : std::nullopt;
}

OperatingPoint PointAt(size_t step, const Sheet& counters, const Sheet& gauges) {
  using enum Measure;
  const auto per = [&](Measure sum, Measure count) {
    return Quotient(counters[sum].Sum(step), counters[count].Sum(step));
  };
  return {.rate = counters[kRequests].PerServer(step).value_or(0),
          .running = gauges[kRunning].PerServer(step),
          .waiting = gauges[kWaiting].PerServer(step),
          .kv_use = gauges[kKvUse].PerServer(step),
          .latency_seconds = per(kLatencySum, kLatencyCount),
          .first_token_seconds = per(kFirstTokenSum, kFirstTokenCount),
          .inter_token_seconds = per(kInterTokenSum, kInterTokenCount),
          .input_tokens = per(kInputTokens, kRequests),
          .output_tokens = per(kOutputTokens, kRequests)};
}

// Counters count what was served. A full server also turns requests away, and lets its queue grow.
std::optional<double> DemandAt(size_t step, const Range& range, const Sheet& counters, const Sheet& gauges) {
  const std::optional<double> served = counters[Measure::kRequests].Sum(step);
  if (!served) return std::nullopt;
  const std::optional<double> waiting = gauges[Measure::kWaiting].Sum(step);
  const std::optional<double> before = step > 0 ? gauges[Measure::kWaiting].Sum(step - 1) : std::nullopt;
  const double queued = waiting && before ? std::max(0.0, *waiting - *before) : 0;
  return *served + counters[Measure::kFailures].Sum(step).value_or(0) + queued / ToSeconds(range.step);
}

// `gauges` is the innermost engine's sheet, which may count no requests.
Traffic TrafficOf(const Sheets::value_type& counting, const Sheet& gauges, const Range& range,
                  const Service& service) {
  const Sheet& counters = counting.second;
  Traffic traffic{.engine = counting.first};
  // Only some of its servers may have been scraped, so the others are taken to be like them.
  const auto of_all = [&](const Column& column, size_t step) -> std::optional<double> {
    const std::optional<double> each = column.PerServer(step);
    if (!each || step + 1 < range.Count()) return column.Sum(step);
    return *each * static_cast<double>(service.running - service.broken);
  };
  for (size_t step = 0; step < range.Count(); ++step) {
    traffic.demand_now = DemandAt(step, range, counters, gauges);
    if (traffic.demand_now) traffic.demand.push_back({range.EndOf(step), *traffic.demand_now});
    if (traffic.demand_now && counters.names_servers) {
      traffic.points.push_back(PointAt(step, counters, gauges));
    }
    traffic.most_running = FirstOf(gauges[Measure::kMostRunning].PerServer(step), traffic.most_running);
    traffic.peak_kv_use = std::max(traffic.peak_kv_use, of_all(gauges[Measure::kKvUse], step));
    traffic.peak_running = std::max(traffic.peak_running, of_all(gauges[Measure::kRunning], step));
  }
  if (counters.names_servers) traffic.now = PointAt(range.Count() - 1, counters, gauges);
  return traffic;
}

}  // namespace

Status ReadTraffic(const Site& site, const Directory& directory, const Range& range,
                   std::span<Service> services, Notes& notes) {
  std::set<std::string> strays;
  ASSIGN_OR_RETURN(const std::vector<Sheets> all,
                   ReadSheets(site, directory, range, services.size(), AllOf<Measure>(), strays));
  for (size_t at = 0; at < services.size(); ++at) {
    const Sheets::value_type* counting = CountingSheet(all[at]);
    if (counting == nullptr) continue;
    Service& service = services[at];
    const Sheet& innermost = all[at].begin()->second;
    service.traffic = TrafficOf(*counting, innermost, range, service);
    if (!innermost.models.empty()) {
      service.model = Join({innermost.models.begin(), innermost.models.end()}, ",");
    }
  }
  if (!strays.empty()) {
    notes.Warn("note.load-unattributed", {{"names", JoinSome({strays.begin(), strays.end()})}});
  }
  return Ok();
}

Result<std::vector<std::vector<LoadSample>>> ReadRates(const Site& site, const Directory& directory,
                                                       const Range& range,
                                                       std::span<const Service> services) {
  std::set<std::string> strays;
  ASSIGN_OR_RETURN(
      const std::vector<Sheets> all,
      ReadSheets(site, directory, range, services.size(), {Measure::kRequests, Measure::kFailures}, strays));
  std::vector<std::vector<LoadSample>> rates(services.size());
  for (size_t at = 0; at < services.size(); ++at) {
    if (const Sheets::value_type* counting = CountingSheet(all[at])) {
      rates[at] = TrafficOf(*counting, counting->second, range, services[at]).demand;
    }
  }
  return rates;
}

}  // namespace gpuplan::serving
