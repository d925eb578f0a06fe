#include "analysis/serving/gain.h"

#include <set>

#include "analysis/simulate/edit.h"

namespace gpuplan::serving {
namespace {

void AddShift(Gain::Shift shift, Gain& gain) {
  constexpr double kLeastShift = 0.01;
  const bool moves = shift.from && shift.to ? std::abs(*shift.to - *shift.from) >= kLeastShift - kTolerance
                                            : shift.from != shift.to;
  if (!moves) return;
  const auto from = [](const Gain::Shift& each) { return each.from.value_or(kNever); };
  const auto place = std::ranges::upper_bound(gain.shifts, from(shift), {}, from);
  gain.shifts.insert(place, std::move(shift));
}

// Empty unless the pods are whole services, none of which had load in the window.
std::optional<Move> EndingOf(const std::vector<PodName>& pods, size_t site, const World& world) {
  Move move{.kind = Move::Kind::kFreeIdle, .site = site};
  size_t found = 0;
  for (const size_t id : world.IdsIn(site)) {
    const Service& service = world.services[id];
    const auto own = static_cast<size_t>(
        std::ranges::count_if(service.holdings, [&](const Holding* each) { return Has(pods, each->pod); }));
    if (own == 0) continue;
    if (own < service.holdings.size() || service.HadLoad(world.settings.thresholds.idle_below)) {
      return std::nullopt;
    }
    found += own;
    move.idlers.push_back({id});
  }
  return found == pods.size() ? std::optional(move) : std::nullopt;
}

Gain GainBetween(const Ramp& before, const Ramp& after, size_t site, const Move& ending, const World& world) {
  Gain gain;
  const std::string& cluster = world.sites[site].Name();
  std::set<std::string> pools;
  for (const size_t id : world.IdsIn(site)) {
    const Service& service = world.services[id];
    if (!service.sizing || std::ranges::count(ending.idlers, id, &Move::Idler::service) > 0) continue;
    pools.insert(service.pool);
    if (HeadroomOf(service, after.Of(id), world.goal).risk <
        HeadroomOf(service, before.Of(id), world.goal).risk) {
      gain.eased.push_back({.cluster = cluster, .ns = service.ns, .workload = service.name});
    }
  }
  for (const std::string& pool : pools) {
    const PoolHeadroom old = HeadroomOfPool(world, site, pool, before);
    const PoolHeadroom now = HeadroomOfPool(world, site, pool, after);
    // A ramp that was cut short does not show that nothing breaks.
    if ((!old.breaks_at && before.reached < kNever) || (!now.breaks_at && after.reached < kNever)) continue;
    AddShift({pool, old.breaks_at, now.breaks_at}, gain);
  }
  return gain;
}

// The memory of a device that others still share is taken to stay in use.
Cluster Without(const std::vector<PodName>& pods, Cluster cluster) {
  for (Gpu& gpu : cluster.gpus) {
    for (Device* device : gpu.Devices()) {
      const size_t gone =
          std::erase_if(device->holders, [&](const Holder& each) { return Has(pods, each.pod); });
      if (gone == 0 || device->HeldUnits() > 0) continue;
      device->held = Held::kNo;
      device->state = State::kFree;
      if (device->memory_used_mib) device->memory_used_mib = 0;
    }
  }
  return cluster;
}

}  // namespace

Gain GainOf(const Release& release, World& world, Trials& trials) {
  const auto site = std::ranges::find(world.sites, release.cluster, &Site::Name);
  if (site == world.sites.end()) return {};
  const auto at = static_cast<size_t>(site - world.sites.begin());
  const std::optional<Move> ending = EndingOf(release.pods, at, world);
  if (!ending || std::ranges::none_of(world.ServicesOf(*site), &Service::CanBeResized)) return {};
  const Ramp& before = trials.Base(at);
  Objects setup = std::exchange(site->setup, WithNodeInOrder(site->setup, release.node));
  const Ramp after = RunRamp(world, at, {*ending}, {Reach::Kind::kServices});
  site->setup = std::move(setup);
  return GainBetween(before, after, at, *ending, world);
}

Gain LinearGainOf(const Release& release, const ClusterView& view, const Forecast& forecast) {
  const std::string& cluster = view.cluster.name;
  const auto is_own = [&](const PoolForecast& pool) {
    return pool.IsLinear() && pool.census.cluster == cluster;
  };
  if (release.pods.empty() || std::ranges::none_of(forecast.pools, is_own)) return {};
  const Cluster freed = Without(release.pods, view.cluster);
  const Forecast then = ProjectLinear({{view.inputs, freed, view.history}}, {.scenario = forecast.scenario});
  Gain gain;
  for (const PoolForecast& before : forecast.pools) {
    const auto after = std::ranges::find(then.pools, before.FullName(), &PoolForecast::FullName);
    if (!is_own(before) || after == then.pools.end() || !after->Judged()) continue;
    const std::string& pool = before.census.pool.name;
    AddShift({pool, before.projection.breaks_at, after->projection.breaks_at}, gain);
    if (after->projection.risk < before.projection.risk) {
      gain.eased.push_back({.cluster = cluster, .pool = pool});
    }
  }
  return gain;
}

}  // namespace gpuplan::serving
