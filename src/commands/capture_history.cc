#include "commands/capture_history.h"

#include <set>

#include "analysis/cpu/cluster_use.h"
#include "analysis/waste/period.h"
#include "analysis/waste/resolution.h"
#include "fleet/layout.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

// From a whole hour, since facts that seldom change are read by the hour.
Range Reaching(Duration window, Time clock, Duration step) {
  return {FloorTo(clock - window - step, 1h), FloorTo(clock, step), step};
}

// The window, a week and a day, each if its steps are finer than those of the one before.
std::vector<Range> LedgerRanges(const Resolution& resolution, Duration window, Time clock) {
  std::vector<Range> ranges = {Reaching(window, clock, kLedgerSteps.back())};
  for (const Duration longest : {window, Duration(kLongestSpell), Duration(7 * 24h), Duration(24h)}) {
    const Duration span = std::min(window, longest);
    if (resolution.LedgerStep(span) < ranges.back().step) {
      ranges.push_back(Reaching(span, clock, resolution.LedgerStep(span)));
    }
  }
  return ranges;
}

class HistoryKeeper {
 public:
  HistoryKeeper(ClusterInputs& inputs, History& history) : inputs_(inputs), history_(history) {}

  Status Keep(Signal signal, const Range& range) {
    ASSIGN_OR_RETURN(std::vector<Series> series, history_.Read(signal, range, {.samples = true}));
    // It takes the place of one with the same steps and no sample counts.
    std::erase_if(inputs_.past, [&](const Stretch& other) {
      return other.signal == signal && other.range.step == range.step && other.range.start >= range.start;
    });
    for (const Series& each : series) namespaces_.insert({each.subject.pod.ns, each.subject.exporter.ns});
    inputs_.past.push_back({signal, range, std::move(series)});
    return Ok();
  }

  Status Keep(Fact fact, const Range& range) {
    ASSIGN_OR_RETURN(std::vector<FactSeries> series,
                     history_.ReadFacts(fact, range, {.samples = Has(kStepFacts, fact)}));
    if (fact == Fact::kPodRequests) {
      for (const FactSeries& each : series) namespaces_.insert(each.subject.ns);
    }
    std::erase_if(series, [&](const FactSeries& each) {
      return !each.subject.ns.empty() && !namespaces_.contains(each.subject.ns);
    });
    inputs_.facts.push_back({fact, range, std::move(series)});
    return Ok();
  }

  Status KeepLedger(const Range& range) {
    for (const Fact fact : kStepFacts) {
      RETURN_IF_ERROR(Keep(fact, range));
    }
    std::vector<Signal> signals(kActivitySignals.begin(), kActivitySignals.end());
    for (const Signal signal : kFaultSignals) {
      if (range.step == kLedgerSteps.back() || ShowedAnything(signal)) signals.push_back(signal);
    }
    if (range.step == kLedgerSteps.back() || !HadRequestsThroughout()) {
      signals.push_back(Signal::kMemoryUsedMiB);
    }
    if (range.step == kLedgerSteps.back()) signals.push_back(Signal::kEnergyJoules);
    for (const Signal signal : signals) {
      RETURN_IF_ERROR(Keep(signal, range));
    }
    return Ok();
  }

 private:
  [[nodiscard]] bool ShowedAnything(Signal signal) const {
    const auto shows = [&](const Step& step) {
      return signal == Signal::kHealthy ? step.mean < 1 : step.max > 0;
    };
    return std::ranges::any_of(inputs_.past, [&](const Stretch& stretch) {
      return stretch.signal == signal && std::ranges::any_of(stretch.series, [&](const Series& series) {
               return std::ranges::any_of(series.steps, shows);
             });
    });
  }

  [[nodiscard]] bool HadRequestsThroughout() const {
    const FactStretch& hourly = *std::ranges::find(inputs_.facts, Fact::kPodRequests, &FactStretch::fact);
    std::set<Time> hours;
    for (const FactSeries& series : hourly.series) {
      for (const Step& step : series.steps) hours.insert(step.end);
    }
    return hours.size() + 1 >= hourly.range.Count();
  }

  ClusterInputs& inputs_;
  History& history_;
  std::set<std::string> namespaces_;  // Those in which GPUs were held.
};

}  // namespace

Status KeepWasteHistory(ClusterInputs& inputs, History& history, const Cluster& cluster, Duration window,
                        Time clock) {
  const Resolution resolution(cluster);
  HistoryKeeper keeper(inputs, history);
  window = std::max<Duration>(window, 3h);
  for (const Range& range : LedgerRanges(resolution, window, clock)) {
    RETURN_IF_ERROR(keeper.KeepLedger(range));
  }
  for (const Signal signal : kActivitySignals) {
    RETURN_IF_ERROR(
        keeper.Keep(signal, Reaching(std::min(window, resolution.FineSpan()), clock, kSpellStep)));
  }
  for (const Fact fact : AllOf<Fact>()) {
    if (Has(kStepFacts, fact)) continue;
    RETURN_IF_ERROR(keeper.Keep(fact, Reaching(window, clock, kLedgerSteps.back())));
    RETURN_IF_ERROR(keeper.Keep(fact, Reaching(1h, clock, kLedgerSteps.front())));
  }
  return Ok();
}

Status KeepCpuUse(ClusterInputs& inputs, History& history, Duration window, Time clock) {
  for (const Duration length : {1h, 24h}) {
    if (length > std::max<Duration>(window, 1h)) continue;
    const Range range = cpu::UseRange(length, clock);
    ASSIGN_OR_RETURN(std::vector<CpuUse> uses, history.ReadCpuUse(range));
    // Aliases lose what a pod's name says of its workload.
    for (CpuUse& use : uses) use.origin.workload = cpu::WorkloadOfPod(use.origin.pod);
    inputs.cpu.push_back({range, std::move(uses)});
  }
  return Ok();
}

Status KeepLoadHistory(ClusterInputs& inputs, History& history, Duration window, Time clock) {
  // A mesh reports on every service, and only those beside GPUs are of use.
  std::set<std::string> namespaces = {""};
  for (const Pod& pod : inputs.objects.pods) {
    if (UsesGpus(pod)) namespaces.insert(pod.meta.ns);
  }
  std::vector<Range> ranges = {LoadRange(std::min<Duration>(window, 24h), clock, kFineSteps)};
  if (window > 24h) ranges.push_back(LoadRange(window, clock, kLongSteps));
  for (const Range& range : ranges) {
    for (const Measure measure : AllOf<Measure>()) {
      ASSIGN_OR_RETURN(std::vector<LoadSeries> series, history.ReadLoad(measure, range));
      std::erase_if(series, [&](const LoadSeries& each) { return !namespaces.contains(each.subject.ns); });
      inputs.load.push_back({measure, range, std::move(series)});
    }
  }
  return Ok();
}

}  // namespace gpuplan
