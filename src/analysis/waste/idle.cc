#include "analysis/waste/idle.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/waste/frozen.h"
#include "analysis/waste/spells.h"
#include "base/numbers.h"
#include "base/text.h"
#include "fleet/node_health.h"
#include "fleet/observed.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

using namespace std::chrono_literals;

// Where no input names a pod's devices, it may be on any that is not known to be another pod's alone.
std::vector<HeldDevice> PossibleDevices(const HeldDevice& held, const Cluster& cluster) {
  if (!held.holder->inferred) return {held};
  std::vector<HeldDevice> possible;
  for (const Gpu& gpu : std::ranges::equal_range(cluster.gpus, held.gpu->node, NaturalLess, &Gpu::node)) {
    for (const Device* device : gpu.Devices()) {
      const bool is_taken =
          device->replicas == 1 && !device->holders.empty() && !device->holders.front().inferred;
      if (device->resource == held.device->resource && !is_taken) {
        possible.push_back({&gpu, device, held.holder});
      }
    }
  }
  return possible;
}

class IdleFinder {
 public:
  IdleFinder(const ClusterView& view, const WasteRequest& request)
      : view_(view), request_(request), thresholds_(request.settings.thresholds) {}

  Result<IdleHolders> Run(const std::vector<Holding>& holdings, Notes& notes) && {
    for (const Holding& holding : holdings) Watch(holding);
    if (unmeasured_ > 0) notes.Gap("note.holders-unmeasured", {{"count", unmeasured_}});
    if (spells_.empty()) return IdleHolders();
    ASSIGN_OR_RETURN(evidence_, FollowSpells(spells_, view_, request_));
    if (!evidence_.has_history) notes.Gap("note.no-recent-history", {{"idleFor", thresholds_.idle_for}});
    if (evidence_.sparse) {
      notes.Gap("note.sparse-samples", {{"spacing", *evidence_.sparse}, {"gap", thresholds_.longest_gap}});
    }
    RETURN_IF_ERROR(CutAtFrozenReadings());
    RETURN_IF_ERROR(ReadPower());
    for (const Holding& holding : holdings) Judge(holding);
    IdleHolders found{.judged = evidence_.has_history};
    for (auto& [key, holder] : groups_) {
      holder.waiting_pods = WaitingFor(holder);
      found.holders.push_back(std::move(holder));
    }
    return found;
  }

 private:
  [[nodiscard]] bool IsQuietNow(const HeldDevice& held) const {
    const std::optional<double> now = held.holder->inferred
                                          ? held.device->utilization
                                          : FirstOf(held.holder->utilization, held.device->utilization);
    return now && *now < thresholds_.idle_below - kTolerance;
  }

  void Watch(const Holding& holding) {
    const auto is_unmeasured = [](const HeldDevice& held) {
      return !held.device->utilization && !held.gpu->fault;
    };
    unmeasured_ += std::ranges::any_of(holding.devices, is_unmeasured) ? 1 : 0;
    // A pod with a faulty GPU is a matter for `inventory`.
    if (std::ranges::any_of(holding.devices,
                            [](const HeldDevice& held) { return held.gpu->fault.has_value(); })) {
      return;
    }
    for (const HeldDevice& held : holding.devices) {
      const std::vector<HeldDevice> possible = PossibleDevices(held, view_.cluster);
      const bool is_certain = std::ranges::all_of(possible, [&](const HeldDevice& each) {
        return std::ranges::find(holding.devices, each.device, &HeldDevice::device) != holding.devices.end();
      });
      const std::vector<HeldDevice> watched = is_certain ? std::vector{held} : possible;
      if (!std::ranges::all_of(watched, [&](const HeldDevice& each) { return IsQuietNow(each); })) continue;
      for (const HeldDevice& each : watched) {
        spells_of_[held.holder].push_back(spells_.size());
        spells_.push_back({.gpu = GpuKey(*each.gpu),
                           .slice = each.AsSlice() != nullptr ? each.AsSlice()->id : std::nullopt,
                           .pod = holding.pod,
                           .started = holding.object != nullptr ? holding.object->started : std::nullopt,
                           .exclusive = !each.IsShared(),
                           .own_figures = held.holder->utilization.has_value()});
      }
    }
  }

  [[nodiscard]] bool IsPastRule(const Spell& spell) const {
    return request_.clock - spell.since > thresholds_.idle_for;
  }

  // While an exporter repeats old values nothing is measured, so that is a gap like any other.
  Status CutAtFrozenReadings() {
    std::set<std::string> gpus;
    for (const Spell& spell : spells_) {
      if (IsPastRule(spell)) gpus.insert(spell.gpu);
    }
    if (gpus.empty()) return Ok();
    const Duration step = kStaleWindow / kStaleSteps;
    const Duration span = std::min<Duration>(thresholds_.idle_for + kStaleWindow, 23h);
    const Range range{FloorTo(request_.clock - span, step), FloorTo(request_.clock, step), step};
    ASSIGN_OR_RETURN(const std::vector<Series> energy,
                     view_.history->Read(Signal::kEnergyJoules, range,
                                         {.mean = false, .gpus = {gpus.begin(), gpus.end()}}));
    const NameMap<std::set<Time>> frozen = FrozenSteps(energy, kStaleSteps);
    for (Spell& spell : spells_) {
      if (const std::set<Time>* steps = FindOrNull(frozen, spell.gpu)) {
        spell.since = std::max(spell.since, *steps->rbegin());
      }
    }
    return Ok();
  }

  // Power is the whole board's, so it speaks only of a GPU on which nothing ran.
  Status ReadPower() {
    std::set<std::string> gpus;
    for (const Spell& spell : spells_) {
      if (IsPastRule(spell) && evidence_.last_active[spell.gpu] <= request_.clock - thresholds_.idle_for) {
        gpus.insert(spell.gpu);
      }
    }
    if (gpus.empty()) return Ok();
    const Duration span = std::min<Duration>(thresholds_.idle_for, 24h);
    const Range range{CeilTo(request_.clock - span, 5min), FloorTo(request_.clock, 5min), 5min};
    if (range.start >= range.end) return Ok();
    ASSIGN_OR_RETURN(const std::vector<Series> power,
                     view_.history->Read(Signal::kPowerWatts, range, {.gpus = {gpus.begin(), gpus.end()}}));
    for (const Series& series : power) {
      if (!gpus.contains(GpuKey(series.subject))) continue;
      power_metric_ = series.subject.metric;
      for (const Step& step : series.steps) watts_[GpuKey(series.subject)].Add(step.mean);
    }
    return Ok();
  }

  [[nodiscard]] std::optional<double> WattsOf(const HeldDevice& held) const {
    const Mean* mean = FindOrNull(watts_, GpuKey(*held.gpu));
    return mean != nullptr ? mean->Value() : std::nullopt;
  }

  // The shortest of those that it may have. Null unless that is past the rule.
  [[nodiscard]] const Spell* IdleSpellOf(const HeldDevice& held) const {
    const std::vector<size_t>* own = FindOrNull(spells_of_, held.holder);
    if (own == nullptr) return nullptr;
    const Spell& shortest =
        spells_[*std::ranges::max_element(*own, {}, [&](size_t at) { return spells_[at].since; })];
    return IsPastRule(shortest) ? &shortest : nullptr;
  }

  [[nodiscard]] Verdict VerdictOn(const Holding& holding, const std::vector<HeldDevice>& idle) const {
    if (holding.IsKept(request_.clock)) return Verdict::kKept;
    const auto draws_power = [&](const HeldDevice& held) {
      return WorkingWatts(*held.gpu) && WattsOf(held) > WorkingWatts(*held.gpu);
    };
    if (std::ranges::any_of(idle, draws_power)) return Verdict::kContradicted;
    if (idle.size() < holding.devices.size()) return Verdict::kPartlyIdle;
    return holding.at_minimum ? Verdict::kStandby : Verdict::kIdle;
  }

  void Judge(const Holding& holding) {
    std::vector<HeldDevice> idle = holding.devices;
    std::erase_if(idle, [&](const HeldDevice& held) { return IdleSpellOf(held) == nullptr; });
    if (std::ranges::none_of(idle, [&](const HeldDevice& held) {
          return request_.filter.PassesNode(held.gpu->node) && request_.filter.PassesModel(held.gpu->model);
        })) {
      return;
    }
    const Verdict verdict = VerdictOn(holding, idle);
    IdleHolder& group = groups_[{holding.pod.ns, holding.workload, holding.team, verdict}];
    if (group.pods.empty()) {
      group = {verdict, view_.cluster.name, holding.pod.ns, holding.workload, holding.team, holding.contact};
      group.idle_for = Duration::max();
    }
    group.pods.push_back(holding.pod.name);
    group.pods_in_workload = holding.pods_in_workload;
    group.keep_until = std::max(group.keep_until, holding.keep.until);
    group.min_replicas = holding.min_replicas;
    for (const HeldDevice& held : holding.devices) group.held_gpus += held.Gpus();
    for (const HeldDevice& held : idle) AddDevice(held, group);
  }

  void AddDevice(const HeldDevice& held, IdleHolder& group) const {
    const Spell& spell = *IdleSpellOf(held);
    group.devices.push_back(held);
    group.gpus += held.Gpus();
    if (request_.clock - spell.since < group.idle_for) {
      group.idle_for = request_.clock - spell.since;
      group.or_longer = spell.or_longer;
    }
    const std::optional<double> price = MonthlyPrice(*held.gpu, view_, request_.settings.prices);
    group.cost_per_month = price && group.cost_per_month
                               ? std::optional(*group.cost_per_month + *price * held.Gpus())
                               : std::nullopt;
    group.watts = std::max(group.watts, WattsOf(held));
    std::vector<std::string> metrics = spell.metrics;
    if (WattsOf(held) && WattsOf(held) <= WorkingWatts(*held.gpu)) metrics.push_back(power_metric_);
    for (const std::string& metric : metrics) {
      if (!Has(group.metrics, metric)) group.metrics.push_back(metric);
    }
  }

  [[nodiscard]] int64_t WaitingFor(const IdleHolder& holder) const {
    return std::ranges::count_if(view_.cluster.pending, [&](const PendingPod& pod) {
      return std::ranges::any_of(holder.devices,
                                 [&](const HeldDevice& held) { return Has(pod.pools, held.device->pool); });
    });
  }

  const ClusterView& view_;
  const WasteRequest& request_;
  const Thresholds& thresholds_;
  std::vector<Spell> spells_;
  std::map<const Holder*, std::vector<size_t>> spells_of_;
  SpellEvidence evidence_;
  NameMap<Mean> watts_;
  std::string power_metric_;
  int64_t unmeasured_ = 0;
  std::map<std::tuple<std::string, std::string, std::string, Verdict>, IdleHolder> groups_;
};

}  // namespace

// With a context and nothing to do, a small GPU draws half its limit.
std::optional<double> WorkingWatts(const Gpu& gpu) {
  const std::optional<double> limit = PowerLimitOf(gpu);
  return limit ? std::optional(std::max(*limit / 2, 50.0)) : std::nullopt;
}

Result<IdleHolders> FindIdleHolders(const std::vector<Holding>& holdings, const ClusterView& view,
                                    const WasteRequest& request, Notes& notes) {
  return IdleFinder(view, request).Run(holdings, notes);
}

}  // namespace gpuplan
