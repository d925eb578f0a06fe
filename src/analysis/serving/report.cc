#include "analysis/serving/report.h"

#include "analysis/serving/findings.h"
#include "analysis/serving/gain.h"
#include "analysis/serving/pools.h"
#include "analysis/serving/survey.h"

namespace gpuplan::serving {
namespace {

// With a horizon each service has a growth of its own. The fleet's is their mean, weighted by GPUs in use.
double OverallGrowth(const World& world) {
  Mean mean;
  for (const Service& service : world.services) {
    if (service.sizing && service.is_chosen && !service.is_launch) {
      mean.Add(service.growth, service.sizing->load * service.units_per_replica);
    }
  }
  return mean.Value().value_or(0);
}

void AddEntries(const World& world, Trials& trials, Report& report) {
  for (size_t site = 0; site < world.sites.size(); ++site) {
    const Ramp& base = trials.Base(site);
    const Ramp& probed = trials.Try(site, {}, {Reach::Kind::kRollouts});
    const Ramp& acted = trials.Try(site, report.advice.taken, {Reach::Kind::kServices});
    if (base.reached < kNever) {
      report.forecast.notes.push_back(
          {base.reached <= world.goal ? Note::Kind::kGap : Note::Kind::kAssumption,
           world.sites[site].Name(),
           {"note.ramp-cut-short", {{"growth", Ratio{std::max(0.0, base.reached)}}}}});
    }
    for (const size_t id : world.IdsIn(site)) {
      const Service& service = world.services[id];
      Entry& entry = report.entries.emplace_back(Entry{.cluster = world.sites[site].Name()});
      if (service.is_chosen) report.ranking.push_back(id);
      if (!service.sizing) continue;
      entry.prospect = ProspectOf(id, world, base, probed);
      entry.prospect->with_actions = HeadroomOf(service, acted.Of(id), world.goal);
    }
  }
}

// A server keeps reports, so what only the analysis needed is let go.
void KeepServices(std::vector<Service> services, Report& report) {
  for (size_t id = 0; id < services.size(); ++id) {
    Service& service = report.entries[id].service = std::move(services[id]);
    service.holdings = {};
    service.replica.reset();
    if (service.traffic) service.traffic->points = std::vector<OperatingPoint>();
  }
  std::ranges::stable_sort(report.ranking, {}, [&](size_t id) {
    const Entry& entry = report.entries[id];
    return std::tuple(!entry.service.Serves(), !entry.prospect,
                      entry.prospect ? entry.prospect->headroom.order : kNever);
  });
}

// Each request counts once, so a prefill server's are left to its decode server.
void CountRequests(const World& world, Forecast& forecast) {
  for (const Service& service : world.services) {
    const auto cluster =
        std::ranges::find(forecast.clusters, world.sites[service.site].Name(), &ClusterForecast::name);
    const std::optional<double> rate = service.traffic ? service.traffic->demand_now : std::nullopt;
    if (!rate || !service.Serves() || service.IsStage("prefill") || cluster == forecast.clusters.end()) {
      continue;
    }
    if (std::exchange(cluster->qps_source, kQpsOfWorkloads) != kQpsOfWorkloads) cluster->qps = 0;
    cluster->qps = cluster->qps.value_or(0) + *rate;
  }
}

void NoteMethod(const World& world, const Request& request, Report& report) {
  Notes notes;
  notes.Assume("note.workload-method", {{"window", request.window}});
  if (request.horizon) notes.Assume("note.horizon", {{"horizon", *request.horizon}});
  if (!report.advice.is_trimmed) notes.Assume("note.actions-untrimmed");
  for (const TriedAction& action : report.advice.actions) {
    const Site& site = world.sites[action.move.site];
    const Node* like = FindObject(site.setup.nodes, "", action.move.like);
    const std::string_view model = std::string_view(action.move.pool).substr(0, action.move.pool.find('/'));
    const Price* price =
        like != nullptr ? world.settings.prices.Find(site.Name(), model, like->meta.labels) : nullptr;
    if (price != nullptr && price->assumed) {
      notes.Assume("note.node-price-assumed", {{"date", kAssumedPricesDate}});
    }
  }
  Append(report.forecast.notes, notes.Take());
}

}  // namespace

const Entry* Report::LimiterOf(const PoolForecast& pool) const {
  const PoolVerdict* verdict = VerdictOf(pool);
  return verdict != nullptr && verdict->headroom.service ? &entries[*verdict->headroom.service] : nullptr;
}

bool Report::IsJudged() const {
  if (forecast.pools.empty()) return !losses.empty();
  return std::ranges::all_of(forecast.pools, &PoolForecast::Judged) ||
         std::ranges::any_of(forecast.pools, &PoolForecast::IsLinear) ||
         std::ranges::any_of(ranking, [&](size_t at) { return entries[at].prospect.has_value(); });
}

bool Report::IsEachMeasured() const {
  return std::ranges::all_of(forecast.pools, &PoolForecast::Judged) &&
         std::ranges::all_of(
             ranking, [&](size_t at) { return entries[at].prospect || !entries[at].service.Serves(); });
}

std::optional<Severity> Report::RiskWithActions() const {
  std::optional<Severity> worst;
  for (const PoolForecast& pool : forecast.pools) {
    const PoolVerdict* verdict = VerdictOf(pool);
    if (!pool.Judged()) continue;
    worst = std::max(worst,
                     std::optional(verdict != nullptr ? verdict->with_actions.risk : pool.projection.risk));
  }
  return worst;
}

Result<Report> ForecastWorkloads(const std::vector<ClusterView>& clusters, const Settings& settings,
                                 std::optional<Time> clock, const Request& request) {
  std::vector<Note> notes;
  ASSIGN_OR_RETURN(World world, SurveyWorkloads(clusters, settings, clock, request, notes));
  if (world.sites.empty()) {
    if (!request.is_required) return Report{ForecastLinear(clusters, request.linear)};
    return Unavailable("the workload method needs the Nodes and Pods of a cluster with GPUs",
                       "Add the output of `kubectl get nodes,pods,hpa -A -o json`, or use --method linear.");
  }
  ForecastRequest linear = request.linear;
  if (request.horizon) linear.scenario.growth = OverallGrowth(world);
  for (const Site& site : world.sites) linear.by_workloads.push_back(site.Name());
  Report report{.forecast = ProjectLinear(clusters, linear),
                .losses = request.losses,
                .horizon = request.horizon,
                .currency = settings.prices.currency};
  Trials trials(world);
  std::vector<Trial> as_it_is;
  for (size_t site = 0; site < world.sites.size(); ++site) {
    Append(as_it_is, {{site, {}, {Reach::Kind::kServices}}, {site, {}, {Reach::Kind::kRollouts}}});
  }
  trials.Prepare(as_it_is);
  ASSIGN_OR_RETURN(report.advice, Advise(world, request, trials, notes));
  NoteMethod(world, request, report);
  Append(report.forecast.notes, std::move(notes));
  AddEntries(world, trials, report);
  JudgePools(world, trials, report);
  CountRequests(world, report.forecast);
  AdviseLinear(report.forecast);
  Append(report.forecast.findings, FindWorkloadRisks(world, trials, report));
  std::ranges::stable_sort(report.forecast.findings, std::greater(), &Finding::severity);
  for (const Release& release : request.releases) report.gains.push_back(GainOf(release, world, trials));
  KeepServices(std::move(world.services), report);
  return report;
}

}  // namespace gpuplan::serving
