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
    if (own < service.holdings.size() || service.HadLoad(world.settings.thresholds.idle_below))
      return std::nullopt;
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

Gain LinearGainOf(const Release& release, const Cluster& cluster, const Forecast& forecast) {
  NameMap<double> freed;
  for (const Gpu& gpu : cluster.gpus) {
    for (const Device* device : gpu.Devices()) {
      Device rest = *device;
      std::erase_if(rest.holders, [&](const Holder& holder) { return Has(release.pods, holder.pod); });
      if (rest.holders.size() == device->holders.size()) continue;
      if (rest.holders.empty()) rest.held = Held::kNo;
      freed[device->pool] += device->Allocation() - rest.Allocation();
    }
  }
  Gain gain;
  for (const PoolForecast& pool : forecast.pools) {
    const std::string& name = pool.census.pool.name;
    if (!pool.IsLinear() || pool.census.cluster != cluster.name || !freed.contains(name)) continue;
    Load load = pool.load;
    load.allocated -= freed[name];
    const Projection after = Project(load, forecast.scenario);
    AddShift({name, pool.projection.breaks_at, after.breaks_at}, gain);
    if (after.risk < pool.projection.risk) gain.eased.push_back({.cluster = cluster.name, .pool = name});
  }
  return gain;
}

}  // namespace gpuplan::serving
