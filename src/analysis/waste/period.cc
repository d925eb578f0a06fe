#include "analysis/waste/period.h"

#include <algorithm>

#include "analysis/waste/cadence.h"
#include "analysis/waste/frozen.h"
#include "analysis/waste/resolution.h"
#include "fleet/observed.h"
#include "model/xid.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

// Whole hours, then what is left: some stores have no answer for a step that ends in the future.
template <typename AnySeries, typename Read>
Result<std::vector<AnySeries>> ReadHourly(const Range& range, Read read) {
  const Time last_hour = FloorTo(range.end, 1h);
  std::vector<AnySeries> all;
  for (const Range& part :
       {Range{FloorTo(range.start, 1h), last_hour, 1h}, Range{last_hour, range.end, range.step}}) {
    if (part.start >= part.end) continue;
    ASSIGN_OR_RETURN(std::vector<AnySeries> series, read(part));
    Append(all, std::move(series));
  }
  return all;
}

Status AddHourly(History& history, Fact fact, const Wanted& wanted, Period& period) {
  const auto read = [&](const Range& part) { return history.ReadFacts(fact, part, wanted); };
  ASSIGN_OR_RETURN(period.facts[fact], ReadHourly<FactSeries>(period.range, read));
  return Ok();
}

Result<std::vector<Series>> HourlyMaxima(History& history, Signal signal, const Range& range) {
  const Wanted wanted{.mean = signal == Signal::kHealthy};
  return ReadHourly<Series>(range, [&](const Range& part) { return history.Read(signal, part, wanted); });
}

// A short period is read with some of its neighbour, so that there are enough steps to tell the scrape
// interval.
Range RangeFor(const PeriodRequest& request, Duration step) {
  Interval read = request.counted;
  read.end = std::min(request.window.end, std::max(read.end, read.start + 3h));
  read.start = std::max(request.window.start, std::min(read.start, read.end - 3h));
  return {FloorTo(read.start, step), std::min(CeilTo(read.end, step), FloorTo(request.clock, step)), step};
}

// What says that GPUs and nodes existed.
Result<Period> ReadOutline(History& history, const PeriodRequest& request, Duration step) {
  Period period{.counted = request.counted, .range = RangeFor(request, step)};
  if (period.range.start >= period.range.end) return period;
  const Wanted wanted{.mean = false, .samples = true};
  for (const Signal signal : kActivitySignals) {
    ASSIGN_OR_RETURN(period.signals[signal], history.Read(signal, period.range, wanted));
  }
  ASSIGN_OR_RETURN(period.facts[Fact::kNodeAllocatable],
                   history.ReadFacts(Fact::kNodeAllocatable, period.range, wanted));
  return period;
}

// For how long the best-covered series of each step was there.
template <typename AnySeries>
Duration TimeCovered(const std::vector<const std::vector<AnySeries>*>& lists, const Period& period) {
  const Range& range = period.range;
  if (range.start >= range.end) return {};
  Cadence cadence;
  std::vector<int64_t> samples(range.Count());
  for (const std::vector<AnySeries>* list : lists) {
    for (const AnySeries& series : *list) {
      cadence.Observe(series.steps, range.step);
      for (const Step& step : series.steps) {
        samples[range.IndexOf(step.end)] = std::max(samples[range.IndexOf(step.end)], step.samples);
      }
    }
  }
  const double usual = cadence.UsualOrMost();
  double hours = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    const Interval step = Interval{range.EndOf(i) - range.step, range.EndOf(i)}.Within(period.counted);
    hours += ToHours(step.Length()) * std::min(1.0, static_cast<double>(samples[i]) / usual);
  }
  return std::chrono::round<Duration>(hours * 1.0h);
}

struct Covered {
  Duration activity;
  Duration nodes;

  explicit Covered(const Period& period)
      : activity(TimeCovered<Series>({&period.Of(Signal::kUtilization), &period.Of(Signal::kEngineActive)},
                                     period)),
        nodes(TimeCovered<FactSeries>({&period.Of(Fact::kNodeAllocatable)}, period)) {}
};

// Samples that are further apart than the step leave most steps empty, and so does Thanos where it has only
// hourly data. An outage is told from those in that a coarser step covers no more.
Result<Period> ReadAtBestStep(History& history, const PeriodRequest& request) {
  ASSIGN_OR_RETURN(Period best, ReadOutline(history, request, request.step));
  for (const Duration step : kLedgerSteps) {
    const Covered has(best);
    const Duration nearly_all = request.counted.Length() * 9 / 10;
    const bool suffices = has.activity >= nearly_all && (has.nodes >= nearly_all || has.nodes == 0ms);
    if (step <= request.step || suffices) continue;
    ASSIGN_OR_RETURN(Period coarser, ReadOutline(history, request, step));
    const Covered would(coarser);
    const auto is_clearly_more = [&](Duration more, Duration than) {
      return more > than * 5 / 4 && (more >= nearly_all || more - than > 2 * step);
    };
    if (is_clearly_more(would.activity, has.activity) || is_clearly_more(would.nodes, has.nodes)) {
      best = std::move(coarser);
    }
  }
  return best;
}

bool ShowsFault(Signal signal, const Step& step) {
  if (signal == Signal::kLastXid) {
    return step.max < 1000 && ClassOfXid(static_cast<int>(step.max)) == XidClass::kHardware;
  }
  return signal == Signal::kHealthy ? step.mean < 1 : step.max > 0;
}

// Faults are rare, so the hours say whether the steps are worth reading.
Status AddFaults(History& history, Signal signal, Period& period) {
  ASSIGN_OR_RETURN(const std::vector<Series> hourly, HourlyMaxima(history, signal, period.range));
  std::set<std::string> gpus;
  for (const Series& series : hourly) {
    const auto shows = [&](const Step& step) {
      return signal == Signal::kLastXid ? step.max > 0 : ShowsFault(signal, step);
    };
    if (std::ranges::any_of(series.steps, shows)) gpus.insert(series.subject.uuid);
  }
  if (gpus.empty()) return Ok();
  std::vector<Series>& faults = period.signals[signal];
  ASSIGN_OR_RETURN(faults,
                   history.Read(signal, period.range,
                                {.mean = signal == Signal::kHealthy, .gpus = {gpus.begin(), gpus.end()}}));
  for (Series& series : faults) {
    std::erase_if(series.steps, [&](const Step& step) { return !ShowsFault(signal, step); });
  }
  std::erase_if(faults, [](const Series& series) { return series.steps.empty(); });
  return Ok();
}

// The last part of an hour is left out of the comparison, since a counter may move less often than its steps.
Status DropFrozenReadings(History& history, Period& period) {
  const Range hours{FloorTo(period.range.start, 1h), FloorTo(period.range.end, 1h), 1h};
  if (hours.start >= hours.end) return Ok();
  ASSIGN_OR_RETURN(const std::vector<Series> energy,
                   history.Read(Signal::kEnergyJoules, hours, {.mean = false}));
  const NameMap<std::set<Time>> frozen = FrozenSteps(energy, 2);
  for (const Signal signal : kActivitySignals) {
    for (Series& series : period.signals[signal]) {
      const std::set<Time>* own = frozen.empty() ? nullptr : FindOrNull(frozen, GpuKey(series.subject));
      if (own == nullptr) continue;
      std::erase_if(series.steps, [&](const Step& step) {
        return own->contains(std::min(CeilTo(step.end, 1h), hours.end));
      });
    }
    std::erase_if(period.signals[signal], [](const Series& series) { return series.steps.empty(); });
  }
  return Ok();
}

Status AddNodeFacts(History& history, Period& period) {
  std::set<std::string> nodes;
  bool renamed = false;
  for (const FactSeries& series : period.Of(Fact::kNodeAllocatable)) {
    nodes.insert(series.subject.name);
    renamed |= series.subject.renamed;
  }
  RETURN_IF_ERROR(AddHourly(history, Fact::kNodeLabels, {}, period));
  RETURN_IF_ERROR(AddHourly(history, Fact::kNodeSize, {}, period));
  ASSIGN_OR_RETURN(period.facts[Fact::kNodeCapacity],
                   history.ReadFacts(Fact::kNodeCapacity, period.range, {.samples = true}));
  if (nodes.empty()) return Ok();
  const Wanted wanted{.nodes =
                          renamed ? std::vector<std::string>() : std::vector(nodes.begin(), nodes.end())};
  for (const Fact fact : {Fact::kNodeReady, Fact::kNodeCordoned}) {
    ASSIGN_OR_RETURN(period.facts[fact], history.ReadFacts(fact, period.range, wanted));
  }
  // It is the heaviest query, and the least is lost without it.
  Result<std::vector<FactSeries>> requested = history.ReadFacts(Fact::kNodeRequested, period.range, wanted);
  if (requested) {
    period.facts[Fact::kNodeRequested] = *std::move(requested);
  } else {
    period.requests_unread = requested.error();
  }
  return Ok();
}

Status AddHolders(History& history, Period& period) {
  for (const Fact fact : {Fact::kPodRequests, Fact::kPodFinished}) {
    ASSIGN_OR_RETURN(period.facts[fact], history.ReadFacts(fact, period.range, {.samples = true}));
  }
  std::set<std::string> namespaces;
  for (const FactSeries& series : period.Of(Fact::kPodRequests)) namespaces.insert(series.subject.ns);
  for (const Signal signal : kActivitySignals) {
    for (const Series& series : period.Of(signal)) {
      namespaces.insert({series.subject.pod.ns, series.subject.exporter.ns});
    }
  }
  namespaces.erase("");
  return namespaces.empty() ? Ok() : ReadPodFacts(history, namespaces, period);
}

}  // namespace

const std::vector<Series>& Period::Of(Signal signal) const {
  static const std::vector<Series> kNone;
  const std::vector<Series>* series = FindOrNull(signals, signal);
  return series != nullptr ? *series : kNone;
}

const std::vector<FactSeries>& Period::Of(Fact fact) const {
  static const std::vector<FactSeries> kNone;
  const std::vector<FactSeries>* series = FindOrNull(facts, fact);
  return series != nullptr ? *series : kNone;
}

Status ReadPodFacts(History& history, const std::set<std::string>& namespaces, Period& period,
                    std::vector<Fact> more) {
  RETURN_IF_ERROR(AddHourly(history, Fact::kNamespaceLabels, {}, period));
  // Where Prometheus renamed the label, "namespace" is that of kube-state-metrics itself.
  const auto is_renamed = [](const FactSeries& series) { return series.subject.renamed; };
  Wanted wanted{.namespaces = {namespaces.begin(), namespaces.end()}};
  if (period.Of(Fact::kPodRequests).empty() ||
      std::ranges::any_of(period.Of(Fact::kPodRequests), is_renamed)) {
    wanted = {};
  }
  Append(more, {Fact::kPodInfo, Fact::kPodOwner, Fact::kPodLabels, Fact::kReplicaSetOwner, Fact::kJobOwner});
  for (const Fact fact : more) {
    RETURN_IF_ERROR(AddHourly(history, fact, wanted, period));
    std::erase_if(period.facts[fact],
                  [&](const FactSeries& series) { return !namespaces.contains(series.subject.ns); });
  }
  return Ok();
}

Result<Period> ReadPeriod(History& history, const PeriodRequest& request) {
  ASSIGN_OR_RETURN(Period period, ReadAtBestStep(history, request));
  const Covered covered(period);
  if (covered.activity == 0ms && covered.nodes == 0ms) return period;
  for (const Signal signal : kFaultSignals) {
    RETURN_IF_ERROR(AddFaults(history, signal, period));
  }
  RETURN_IF_ERROR(DropFrozenReadings(history, period));
  RETURN_IF_ERROR(AddNodeFacts(history, period));
  RETURN_IF_ERROR(AddHolders(history, period));

  // Without pods to go by, memory tells a free GPU from one that is held and idle.
  period.memory_by_step = period.Of(Fact::kPodRequests).empty();
  constexpr Signal kMemory = Signal::kMemoryUsedMiB;
  if (period.memory_by_step) {
    ASSIGN_OR_RETURN(period.signals[kMemory], history.Read(kMemory, period.range, {.mean = false}));
  } else if (request.memory) {
    ASSIGN_OR_RETURN(period.signals[kMemory], HourlyMaxima(history, kMemory, period.range));
  }
  return period;
}

}  // namespace gpuplan
