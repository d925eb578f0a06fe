#include "analysis/forecast/actions.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/numbers.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

constexpr double kRoutingHeadroom = 0.30;

Load WithMoreUnits(Load load, double units) {
  load.total += units;
  return load;
}

// `load`, plus this multiple of the demand on `other`.
Load WithDemandOf(Load load, const Load& other, double multiple) {
  load.allocated += multiple * other.allocated;
  load.allocated_per_growth += multiple * other.allocated_per_growth;
  load.busy += multiple * other.busy;
  if (other.vram) load.vram = load.vram.value_or(0) + multiple * *other.vram;
  return load;
}

// The target's units that do the work of one of the source's: as much GPU, or more if it is said to be
// slower.
double UnitsNeededThere(const PoolForecast& source, const PoolForecast& target) {
  double gpus = source.GpusPerUnit();
  if (source.qps && target.qps_per_gpu) {
    gpus = std::max(gpus, ShareOf(*source.qps / *target.qps_per_gpu, source.load.allocated).value_or(0));
  }
  return gpus / target.GpusPerUnit();
}

bool HasSmallerSlices(const PoolForecast& a, const PoolForecast& b) {
  const auto slice_memory = [](const PoolForecast& pool) {
    return ProfileGigabytes(pool.census.pool.profile);
  };
  return slice_memory(a) && slice_memory(a) < slice_memory(b);
}

// A size for an action, and the growth that the pools then take.
struct Trial {
  int64_t size = 0;
  double room = 0;
};

// The least size up to `most` that takes more than `goal`; failing that, the one that takes most.
template <typename RoomAt>
Trial BestSize(int64_t most, double goal, RoomAt room_at) {
  Trial best{0, room_at(0)};
  for (int64_t size = 1; size <= most && best.room <= goal + kTolerance; ++size) {
    if (const double room = room_at(size); room > best.room + kTolerance) best = {size, room};
  }
  return best;
}

class Adviser {
 public:
  explicit Adviser(const Forecast& forecast) : forecast_(forecast), pools_(forecast.pools) {
    // The method counts cordoned and faulty units as capacity, but no advice may lean on them.
    for (const PoolForecast& pool : pools_) {
      promised_.push_back(WithMoreUnits(pool.load, -static_cast<double>(pool.census.unusable_units)));
    }
  }

  std::vector<Action> Advise() && {
    const bool all_saturated = AllClustersNearSaturation();
    for (size_t at = 0; at < pools_.size(); ++at) {
      if (pools_[at].IsLinear() && pools_[at].projection.risk > Severity::kNormal) {
        AdviseOn(at, all_saturated);
      }
    }
    return std::move(actions_);
  }

 private:
  void AdviseOn(size_t at, bool all_saturated) {
    const PoolForecast& pool = pools_[at];
    const bool passing_load = forecast_.temporary && pool.projection.constraint == Constraint::kCompute;
    const bool can_scale = pool.load.allocated < pool.load.total &&
                           (!pool.demand.HasAutoscaler() || pool.demand.AutoscaledUnits() > 0);
    const bool routed = Route(at);
    if (passing_load) Throttle(at);
    if (!passing_load || all_saturated) Scale(at);
    if (!passing_load && (all_saturated || (!can_scale && !routed))) Throttle(at);
    if (pool.census.pool.mode == Mode::kMig) Reconfigure(at);
  }

  [[nodiscard]] bool AllClustersNearSaturation() const {
    NameMap<Severity> worst;
    for (const PoolForecast& pool : pools_) {
      if (pool.Judged()) {
        worst[pool.census.cluster] = std::max(worst[pool.census.cluster], pool.projection.risk);
      }
    }
    return std::ranges::none_of(worst, [](const auto& entry) { return entry.second == Severity::kNormal; });
  }

  [[nodiscard]] double Room(const Load& load) const {
    return load.total > 0 ? Project(load, forecast_.scenario).room : -1;
  }

  // A pool that breaks must get past the asked growth; one at `watch`, past the margin too.
  [[nodiscard]] double Goal(size_t at) const {
    return forecast_.scenario.growth + (pools_[at].projection.risk == Severity::kWatch ? kWatchMargin : 0);
  }

  [[nodiscard]] bool SameModel(size_t a, size_t b) const {
    return pools_[a].census.pool.model == pools_[b].census.pool.model;
  }

  // Of the pools for which `try_with` helps, the best: the same model first, then the greatest effect.
  template <typename TryWith>
  [[nodiscard]] std::optional<std::pair<size_t, Trial>> BestPartner(size_t at, TryWith try_with) const {
    std::optional<std::pair<size_t, Trial>> best;
    const auto merit = [&](size_t other, const Trial& trial) {
      return std::pair(SameModel(at, other), trial.room);
    };
    for (size_t other = 0; other < pools_.size(); ++other) {
      if (!pools_[other].IsLinear()) continue;
      const Trial trial = try_with(other);
      if (trial.size == 0 || trial.room <= std::max(0.0, pools_[at].projection.room) + kTolerance) continue;
      if (!best || merit(other, trial) > merit(best->first, best->second)) best = {other, trial};
    }
    return best;
  }

  bool Route(size_t at) {
    const PoolForecast& source = pools_[at];
    const auto with_traffic = [&](size_t target, int64_t percent) {
      const double units_each = UnitsNeededThere(source, pools_[target]);
      return WithDemandOf(promised_[target], source.load, static_cast<double>(percent) / 100 * units_each);
    };
    const auto best = BestPartner(at, [&](size_t target) {
      const PoolForecast& other = pools_[target];
      if (other.census.cluster == source.census.cluster ||
          other.census.pool.mode != source.census.pool.mode ||
          Headroom(other.load) <= kRoutingHeadroom + kTolerance || HasSmallerSlices(other, source)) {
        return Trial{};
      }
      return BestSize(100, Goal(at), [&](int64_t percent) {
        const Load kept = WithDemandOf(source.load, source.load, -static_cast<double>(percent) / 100);
        return std::min(Room(kept), Room(with_traffic(target, percent)));
      });
    });
    if (!best) return false;
    const auto [target, trial] = *best;
    promised_[target] = with_traffic(target, trial.size);
    const double share = static_cast<double>(trial.size) / 100;
    Add({.type = ActionType::kRoute,
         .pool = at,
         .target = target,
         .share = share,
         .absorbs_growth = trial.room},
        SameModel(at, target) ? "action.route" : "action.route-other-model", {{"share", Ratio{share}}});
    return true;
  }

  void Scale(size_t at) {
    const PoolForecast& pool = pools_[at];
    const Load& load = pool.load;
    const double factor = 1 + Goal(at);
    const double needed =
        std::max({load.allocated + Goal(at) * load.allocated_per_growth,
                  factor * load.busy / forecast_.scenario.utilization_limit, factor * load.vram.value_or(0)});
    // Capacity comes in whole GPUs, and a pool that only just reaches its limit still counts as breaking.
    const int64_t per_gpu = UnitsPerGpu(pool);
    const int64_t short_by = static_cast<int64_t>(std::floor(needed - load.total + 1e-6)) + 1;
    const int64_t gpus = DivideRoundingUp(std::max<int64_t>(short_by, 1), per_gpu);
    const int64_t units = gpus * per_gpu;
    Add({.type = ActionType::kScale,
         .pool = at,
         .units = units,
         .absorbs_growth = Room(WithMoreUnits(load, static_cast<double>(units)))},
        pool.census.pool.mode == Mode::kGpu ? "action.scale" : "action.scale-shared",
        {{"count", units}, {"gpus", gpus}, {"newTotal", load.total + static_cast<double>(units)}});
  }

  // Holds the traffic at the first limit. It serves no more growth than before; it keeps the excess out.
  void Throttle(size_t at) {
    const PoolForecast& pool = pools_[at];
    const double cap = 1 + pool.projection.room;
    const double shed = std::clamp(1 - cap / (1 + forecast_.scenario.growth), 0.0, 1.0);
    Add({.type = ActionType::kThrottle,
         .pool = at,
         .share = shed,
         .absorbs_growth = pool.projection.breaks_at.value_or(0)},
        pool.qps ? "action.throttle-qps" : "action.throttle",
        {{"cap", Ratio{std::max(cap, 0.0)}},
         {"qps", pool.qps.value_or(0) * std::max(cap, 0.0)},
         {"share", Ratio{shed}},
         {"effect", Term{shed > 0 ? "action.sheds" : "action.sheds-nothing"}}});
  }

  // Spare whole GPUs of the same model are cut into the profile. One of another model takes one slice's work.
  void Reconfigure(size_t at) {
    const PoolForecast& pool = pools_[at];
    const auto slices_from = [&](size_t donor, int64_t gpus) {
      return gpus * (SameModel(at, donor) ? UnitsPerGpu(pool) : 1);
    };
    const auto best = BestPartner(at, [&](size_t donor) {
      const PoolCensus& other = pools_[donor].census;
      if (other.cluster != pool.census.cluster || other.pool.mode != Mode::kGpu) return Trial{};
      return BestSize(other.states[State::kFree], Goal(at), [&](int64_t gpus) {
        return std::min(Room(WithMoreUnits(pool.load, static_cast<double>(slices_from(donor, gpus)))),
                        Room(WithMoreUnits(promised_[donor], -static_cast<double>(gpus))));
      });
    });
    if (!best) return;
    const auto [donor, trial] = *best;
    promised_[donor] = WithMoreUnits(promised_[donor], -static_cast<double>(trial.size));
    const int64_t units = slices_from(donor, trial.size);
    Add({.type = ActionType::kReconfigure,
         .pool = at,
         .target = donor,
         .units = units,
         .absorbs_growth = trial.room},
        SameModel(at, donor) ? "action.reconfigure" : "action.migrate",
        {{"gpus", trial.size}, {"count", units}, {"profile", pool.census.pool.profile}});
  }

  static int64_t UnitsPerGpu(const PoolForecast& pool) {
    const Pool& kind = pool.census.pool;
    const int64_t replicas = DivideRoundingUp(pool.census.units.value_or(1), pool.census.devices);
    return replicas * InstancesPerGpu(kind.model, kind.profile).value_or(1);
  }

  void Add(Action action, std::string_view message, Arguments arguments) {
    const PoolForecast& pool = pools_[action.pool];
    action.urgency = pool.projection.risk == Severity::kWatch ? Urgency::kMonitor : Urgency::kImmediate;
    if (action.type == ActionType::kReconfigure) action.urgency = Urgency::kLater;  // It drains a node.
    action.confidence = pool.confidence;
    if (action.target) {
      action.confidence = std::min(action.confidence, pools_[*action.target].confidence);
      arguments.emplace_back("target", pools_[*action.target].FullName());
    }
    Append(arguments, PoolArguments(pool, forecast_.scenario));
    action.description = {message, std::move(arguments)};
    actions_.push_back(std::move(action));
  }

  const Forecast& forecast_;
  const std::vector<PoolForecast>& pools_;
  std::vector<Load>
      promised_;  // Each pool's load with what earlier actions asked of it, so none is promised twice.
  std::vector<Action> actions_;
};

}  // namespace

std::vector<Action> RecommendActions(const Forecast& forecast) { return Adviser(forecast).Advise(); }

}  // namespace gpuplan
