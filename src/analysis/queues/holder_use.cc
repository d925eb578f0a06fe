#include "analysis/queues/holder_use.h"

#include <set>

#include "analysis/waste/idle.h"

namespace gpuplan {
namespace {

class HolderActivity {
 public:
  explicit HolderActivity(const ClusterView& view) {
    for (const Stretch& stretch : view.past) {
      for (const Series& series : stretch.series) {
        series_[{stretch.signal, series.subject.uuid, series.subject.slice_id}].emplace_back(
            &series, stretch.range.step);
      }
    }
    for (const Gpu& gpu : view.cluster.gpus) {
      for (const Holder* holder : gpu.AllHolders()) tenants_[gpu.node].insert(holder->pod.ns);
    }
  }

  [[nodiscard]] std::optional<double> Of(const HeldDevice& held, const Holding& holding) const {
    // Its device is a guess, so the reading may be another tenant's.
    if (held.holder->inferred && tenants_.at(held.gpu->node).size() > 1) return std::nullopt;
    if (held.holder->utilization) return held.holder->utilization;
    const std::optional<Time> started = holding.object != nullptr ? holding.object->started : std::nullopt;
    for (const Signal signal : {Signal::kUtilization, Signal::kEngineActive}) {
      if (const std::optional<double> mean = started ? MeanSince(*started, signal, held) : std::nullopt) {
        return mean;
      }
    }
    return held.device->utilization;
  }

 private:
  [[nodiscard]] std::optional<double> MeanSince(Time start, Signal signal, const HeldDevice& held) const {
    const Slice* slice = held.AsSlice();
    const auto* found =
        FindOrNull(series_, Key(signal, held.gpu->uuid, slice != nullptr ? slice->id : std::nullopt));
    if (found == nullptr || held.gpu->uuid.empty() || (slice != nullptr && !slice->id)) return std::nullopt;
    Mean mean;
    for (const auto& [series, length] : *found) {
      for (const Step& step : series->steps) {
        if (step.end - length >= start) mean.Add(std::min(step.mean, 1.0));
      }
    }
    return mean.Value();
  }

  using Key = std::tuple<Signal, std::string_view, std::optional<int>>;
  std::map<Key, std::vector<std::pair<const Series*, Duration>>> series_;
  NameMap<std::set<std::string_view>> tenants_;  // The namespaces on each node.
};

void MarkIdle(const IdleHolder& holder, std::map<PodName, PodUse>& uses) {
  if (holder.verdict != Verdict::kIdle) return;
  for (const std::string& pod : holder.pods) {
    PodUse& use = uses[{holder.ns, pod}];
    use.idle = use.held;
    use.idle_for = holder.idle_for;
  }
}

}  // namespace

void GpuUse::Add(const GpuUse& more) {
  held += more.held;
  measured += more.measured;
  busy += more.busy;
  idle += more.idle;
  if (more.idle_for) idle_for = std::min(idle_for.value_or(Duration::max()), *more.idle_for);
}

HolderUses MeasureHolders(const ClusterView& view, const Settings& settings, std::optional<Time> clock,
                          Notes& notes) {
  const std::vector<Holding> holdings = FindHoldings(view, settings);
  const HolderActivity activity(view);
  std::map<PodName, PodUse> uses;
  bool has_readings = false;
  for (const Holding& holding : holdings) {
    PodUse& use =
        uses[holding.pod] = {{}, holding.IsKept(clock.value_or(Time())), holding.team, holding.contact};
    for (const HeldDevice& held : holding.devices) {
      const std::optional<double> mean = activity.Of(held, holding);
      use.Add({held.Gpus(), mean ? held.Gpus() : 0, mean.value_or(0) * held.Gpus()});
      has_readings |= held.device->utilization.has_value();
    }
  }
  if (!clock || !has_readings) return {std::move(uses)};
  const Notes::About telemetry(notes, Note::Topic::kTelemetry);
  Notes unheard;  // They are about the idle rule, which `waste` reports on.
  const Result<IdleHolders> idle =
      FindIdleHolders(holdings, view, {.settings = settings, .clock = *clock}, unheard);
  if (!idle) {
    notes.Gap(idle.error().In("reading history"));
    return {std::move(uses)};
  }
  if (!idle->judged) notes.Assume("note.idle-unjudged");
  for (const IdleHolder& holder : idle->holders) MarkIdle(holder, uses);
  return {std::move(uses), idle->judged};
}

}  // namespace gpuplan
