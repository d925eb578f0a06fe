#include "analysis/serving/pools.h"

namespace gpuplan::serving {
namespace {

// What a pool's services add up to.
struct PoolSums {
  int64_t serving = 0;
  int64_t measured = 0;
  int64_t chosen = 0;
  double wanted_units = 0;  // Beyond today's.
  double placed_units = 0;
  double busy_units = 0;
  Confidence confidence = Confidence::kHigh;
};

PoolSums SumUp(const std::vector<size_t>& ids, const World& world, const Report& report,
               PoolVerdict& verdict) {
  const auto sooner = [](std::optional<Duration> a, std::optional<Duration> b) {
    return a && b ? std::min(a, b) : FirstOf(a, b);
  };
  PoolSums sums;
  for (const size_t id : ids) {
    const Service& service = world.services[id];
    const std::optional<Prospect>& prospect = report.entries[id].prospect;
    sums.serving += service.Serves() ? 1 : 0;
    sums.chosen += service.is_chosen ? 1 : 0;
    if (service.basis == Basis::kNone || (service.Serves() && !prospect)) sums.confidence = Confidence::kLow;
    if (!prospect) continue;
    ++sums.measured;
    const double units = service.units_per_replica;
    sums.wanted_units += units * static_cast<double>(prospect->wanted - service.replicas);
    sums.placed_units += units * static_cast<double>(prospect->placed - service.running);
    const double busy = std::min(service.activity.Peak().value_or(0) * (1 + service.growth),
                                 static_cast<double>(prospect->placed));
    sums.busy_units += units * (busy - service.activity.busy_now.value_or(0));
    if (id == verdict.headroom.service) sums.confidence = std::min(sums.confidence, prospect->confidence);
    verdict.saturates_in = sooner(verdict.saturates_in, prospect->saturates_in);
    verdict.likely_saturates_in = sooner(verdict.likely_saturates_in, prospect->likely_saturates_in);
  }
  return sums;
}

// Only new replicas take more units and more VRAM.
Projection ProjectionOf(const PoolForecast& pool, const PoolSums& sums, const Headroom& headroom) {
  const double total = std::max(1.0, pool.load.total);
  Projection projection{
      .utilization = std::clamp(pool.utilization.value_or(0) + sums.busy_units / total, 0.0, 1.0),
      .allocated_ratio = (pool.load.allocated + sums.wanted_units) / total,
      .score = pool.projection.score,
      .breaks_at = headroom.breaks_at,
      .constraint = headroom.constraint,
      .risk = headroom.risk,
      .room = headroom.order};
  if (const std::optional<double> vram = std::max(pool.vram_used, pool.vram_allocated)) {
    projection.vram_ratio = std::clamp(*vram + sums.placed_units / total, 0.0, 1.0);
  }
  const Constraint constraint = headroom.constraint.value_or(Constraint::kScheduling);
  projection.risks.at(constraint <= Constraint::kVram ? static_cast<size_t>(constraint) : 0) = headroom.risk;
  return projection;
}

const char* WhyLinearIsSooner(const Projection& linear, const PoolVerdict& verdict, const Service* limiter) {
  if (linear.constraint == Constraint::kVram) return "differs.vram";
  if (linear.constraint == Constraint::kScheduling) {
    return verdict.launched_nodes > 0 ? "differs.pool-grows" : "differs.allocation";
  }
  const bool is_measured =
      limiter != nullptr && limiter->sizing && limiter->sizing->evidence != Evidence::kUtilization;
  return is_measured ? "differs.not-linear" : "differs.more-replicas";
}

const char* WhyLinearIsLater(const Break& breaks) {
  if (breaks.stop == Stop::kQuota || breaks.stop == Stop::kMaxReplicas) return "differs.limits";

  if (breaks.stop != Stop::kNoRoom) return "differs.own-gpus";
  const bool is_scattered = std::ranges::count(breaks.reasons, Blocker::kFragmentation, &Reason::blocker) > 0;
  return is_scattered ? "differs.scattered" : "differs.placement";
}

// They disagree if one says that it breaks and the other does not, or if they put it first for other reasons.
std::optional<Message> Disagreement(const PoolForecast& pool, const PoolSums& sums,
                                    const PoolVerdict& verdict, bool is_first_in_one, const World& world,
                                    const Report& report) {
  if (!verdict.linear || !pool.Judged()) return std::nullopt;
  const Projection& linear = *verdict.linear;
  const PoolHeadroom& headroom = verdict.headroom;
  const bool breaks = headroom.risk >= Severity::kRisk;
  const bool is_same_limit = !breaks || linear.constraint == headroom.constraint;
  const bool agrees = (linear.risk >= Severity::kRisk) == breaks && is_same_limit;
  if (agrees && !is_first_in_one) return std::nullopt;
  const Service* limiter = headroom.service ? &world.services[*headroom.service] : nullptr;
  const char* why = WhyLinearIsSooner(linear, verdict, limiter);
  if (headroom.service && headroom.order < linear.room - kTolerance) {
    why = WhyLinearIsLater(
        report.entries[*headroom.service].prospect.value_or(Prospect()).breaks.value_or(Break()));
  } else if (agrees) {
    why = "differs.score";
  }
  if (sums.serving == 0) why = "differs.nothing-serves";
  return Message{linear.breaks_at ? "differs.breaks" : "differs.never",
                 {{"pool", pool.FullName()},
                  {"breaksAt", Ratio{linear.breaks_at.value_or(0)}},
                  {"constraint", TermOf("constraint", linear.constraint.value_or(Constraint{}))},
                  {"why", Term{why}}}};
}

}  // namespace

void JudgePools(const World& world, Trials& trials, Report& report) {
  Forecast& forecast = report.forecast;
  if (const PoolForecast* first = forecast.FirstBottleneck()) report.linear_first = first->FullName();
  NameMap<std::vector<size_t>> services;
  for (size_t id = 0; id < world.services.size(); ++id) {
    services[world.sites[world.services[id].site].Name() + "/" + world.services[id].pool].push_back(id);
  }
  NameMap<PoolSums> all_sums;
  std::vector<PoolForecast> kept;
  for (PoolForecast& pool : forecast.pools) {
    const auto site = std::ranges::find(world.sites, pool.census.cluster, &Site::Name);
    if (site == world.sites.end()) {
      kept.push_back(std::move(pool));
      continue;
    }
    const auto at = static_cast<size_t>(site - world.sites.begin());
    const std::string& name = pool.census.pool.name;
    const Ramp& base = trials.Base(at);
    PoolVerdict verdict{.headroom = HeadroomOfPool(world, at, name, base),
                        .with_actions = HeadroomOfPool(
                            world, at, name, trials.Try(at, report.advice.taken, {Reach::Kind::kServices})),
                        .linear = pool.Judged() ? std::optional(pool.projection) : std::nullopt,
                        .launched_nodes = Amount(base.launched_nodes, name)};
    const PoolSums& sums = all_sums[pool.FullName()] =
        SumUp(services[pool.FullName()], world, report, verdict);
    if (site->is_lost && sums.chosen == 0) continue;
    pool.has_score = pool.Judged();
    pool.missing.clear();
    if (sums.serving > 0 && sums.measured == 0) pool.missing = {Figure::kUtilization};
    pool.load.total = static_cast<double>(pool.census.units.value_or(pool.census.devices));
    pool.load.allocated = pool.allocated.value_or(0);
    pool.projection = ProjectionOf(pool, sums, verdict.headroom);
    pool.confidence = sums.confidence;
    report.verdicts[pool.FullName()] = std::move(verdict);
    kept.push_back(std::move(pool));
  }
  // The linear score decides ties.
  std::ranges::stable_sort(kept, {}, [](const PoolForecast& pool) {
    return std::pair(!pool.Judged(), std::round(pool.projection.room / kTolerance));
  });
  forecast.pools = std::move(kept);
  const PoolForecast* first = forecast.FirstBottleneck();
  for (const PoolForecast& pool : forecast.pools) {
    PoolVerdict* verdict = FindOrNull(report.verdicts, pool.FullName());
    if (verdict == nullptr || !report.losses.empty()) continue;
    const bool is_first_in_one =
        report.linear_first == pool.FullName() && &pool != first &&
        std::max(forecast.Risk(), std::optional(verdict->linear.value_or(Projection()).risk)) >=
            Severity::kRisk;
    verdict->disagreement =
        Disagreement(pool, all_sums[pool.FullName()], *verdict, is_first_in_one, world, report);
  }
}

}  // namespace gpuplan::serving
