#include "analysis/serving/survey.h"

#include <set>

#include "analysis/serving/activity.h"
#include "analysis/serving/discover.h"
#include "analysis/serving/horizon.h"
#include "analysis/serving/launch.h"
#include "analysis/serving/loss.h"
#include "analysis/serving/replica.h"
#include "analysis/serving/roles.h"
#include "analysis/serving/sizing.h"
#include "analysis/serving/traffic.h"
#include "analysis/simulate/edit.h"
#include "base/numbers.h"
#include "base/text.h"
#include "sched/twin.h"

namespace gpuplan::serving {
namespace {

// Fine steps of more pods or GPUs than this would be tens of millions of points.
constexpr size_t kMostInFineSteps = 2'000;

bool ShowsPodsAndNodes(const ClusterView& view) {
  const Objects& objects = view.inputs.objects;
  return view.cluster.pods_listed && objects.Listed("Node") && !Has(objects.withheld, "Pod") &&
         !view.cluster.pools.empty();
}

NameMap<SharedPool> SharedPoolsOf(const Cluster& cluster) {
  NameMap<SharedPool> pools;
  NameMap<std::set<std::string_view>> nodes;
  for (const Gpu& gpu : cluster.gpus) {
    for (const Device* device : gpu.Devices()) {
      if (device->sharing == GpuType::kFull || !device->utilization || gpu.node_unavailable) continue;
      SharedPool& pool = pools[device->pool];
      pool.nodes += nodes[device->pool].insert(gpu.node).second ? 1 : 0;
      ++pool.devices;
      pool.busy += *device->utilization;
    }
  }
  return pools;
}

std::optional<double> SuppliedUtilization(const ForecastRequest& request, const std::string& cluster) {
  const auto under = [&](const std::string& name) {
    const SuppliedFigures* figures = FindOrNull(request.supplied, name);
    return figures != nullptr ? figures->utilization : std::nullopt;
  };
  return FirstOf(under(cluster), under(""));
}

// In steps as short as those of the rates, if some service has none and the cluster is small enough.
Result<std::vector<Stretch>> FineActivity(const ClusterView& view, const std::vector<Service>& services,
                                          Duration window, Time clock) {
  const auto lacks_rate = [](const Service& each) {
    return MayServe(each) && (!each.traffic || each.traffic->demand.empty());
  };
  const auto has_series = [](const Stretch& each) { return !each.series.empty(); };
  if (view.cluster.gpus.size() > kMostInFineSteps || std::ranges::none_of(services, lacks_rate) ||
      std::ranges::none_of(view.past, has_series)) {
    return std::vector<Stretch>();
  }
  return ReadActivity(*view.history, Range::Covering(window, clock, kFineSteps));
}

struct Surveyed {
  Site site;
  std::vector<Service> services;
  Notes notes;

  [[nodiscard]] bool KnowsARole() const {
    return std::ranges::any_of(services, [](const Service& each) { return each.basis != Basis::kNone; });
  }
};

Surveyed SurveySite(const ClusterView& view, const World& world, const Request& request) {
  Surveyed found{
      {.view = &view, .holdings = FindHoldings(view, world.settings)}, {}, Notes(view.inputs.name)};
  Site& site = found.site;
  found.services = DiscoverServices(site, world.clock);
  const Directory directory(site, found.services);
  const Range range = LoadRange(request.window, world.clock.value_or(Time()),
                                site.holdings.size() > kMostInFineSteps ? kCoarseSteps : kFineSteps);
  if (!found.services.empty()) {
    const Status read = ReadTraffic(site, directory, range, found.services, found.notes);
    if (!read) found.notes.Gap(read.error().In("reading request metrics"));
  }
  const Result<std::vector<Stretch>> fine = FineActivity(view, found.services, request.window, range.end);
  if (!fine) found.notes.Gap(fine.error().In("reading history"));
  std::vector<Activity> activities =
      MeasureActivity(directory, found.services, fine && !fine->empty() ? *fine : view.past);
  const std::optional<double> supplied = SuppliedUtilization(request.linear, site.Name());
  if (supplied) found.notes.Assume("note.supplied-utilization", {{"value", Ratio{*supplied}}});
  for (size_t at = 0; at < found.services.size(); ++at) {
    Service& service = found.services[at];
    service.activity = supplied ? Activity{.busy_now = *supplied * static_cast<double>(service.holding)}
                                : std::move(activities[at]);
    ApplyRules(request.rules, site.Name(), service);
    AssignRole(service);
    if (!service.Serves()) continue;
    SizeService(request.linear.scenario.utilization_limit, service, found.notes);
    service.growth = service.stated.growth.value_or(request.linear.scenario.growth);
  }
  if (request.horizon) ForecastGrowth(site, directory, request, range.end, found.services, found.notes);
  NoteStoreWarnings(*view.history, view.inputs, found.notes);
  return found;
}

void NoteBasis(Surveyed& surveyed) {
  const auto note_those = [&](void (Notes::*note)(std::string_view, Arguments), std::string_view id,
                              auto holds) {
    std::vector<std::string> names;
    for (const Service& service : surveyed.services) {
      if (service.is_chosen && holds(service)) names.push_back(service.Text());
    }
    if (!names.empty()) (surveyed.notes.*note)(id, {{"count", names.size()}, {"names", JoinSome(names)}});
  };
  const auto rests_on = [](const Service& each, Evidence evidence) {
    return each.sizing && each.sizing->evidence == evidence;
  };
  note_those(&Notes::Gap, "note.load-unknown",
             [](const Service& each) { return each.Serves() && !each.sizing && !each.lacks_trend; });
  note_those(&Notes::Warn, "note.role-unknown",
             [](const Service& each) { return each.basis == Basis::kNone; });
  note_those(&Notes::Warn, "note.gpus-guessed", [&](const Service& each) {
    return rests_on(each, Evidence::kUtilization) && each.activity.is_guessed;
  });
  note_those(&Notes::Warn, "note.utilization-of-batching", [&](const Service& each) {
    return rests_on(each, Evidence::kUtilization) && std::ranges::any_of(each.pods, &Pod::runs_model_server);
  });
  note_those(&Notes::Warn, "note.replicas-untried",
             [](const Service& each) { return each.Serves() && each.Scales() && !each.replica; });
  note_those(&Notes::Warn, "note.partly-scraped",
             [](const Service& each) { return each.sizing && each.traffic && each.traffic->is_partial; });
  note_those(&Notes::Warn, "note.capacity-without-rate", [](const Service& each) {
    return each.Serves() && (each.stated.capacity || !each.stated.load_test.empty()) && !each.peak_rate;
  });
  note_those(&Notes::Warn, "note.capacity-belied", [](const Service& each) {
    return each.sizing && each.Sized().evidence <= Evidence::kLoadTest && each.HasStandingQueue();
  });
  note_those(&Notes::Warn, "note.latency-target-unused",
             [](const Service& each) { return each.lacks_latency; });
  note_those(&Notes::Assume, "note.peak-is-now", [](const Service& each) {
    return each.sizing && !each.peak_rate && each.activity.busy.size() < 2;
  });
  if (!surveyed.site.Live().Listed("HorizontalPodAutoscaler") &&
      !surveyed.site.Live().Listed("ScaledObject") &&
      std::ranges::any_of(surveyed.services, &Service::Serves)) {
    surveyed.notes.Assume("note.no-autoscalers");
  }
}

Status CheckEachFlagMatches(const std::vector<WorkloadRule>& rules, const World& world) {
  for (const WorkloadRule& rule : rules) {
    const auto matches = [&](const Service& service) {
      return service.Serves() && IsInScope(service, world.sites[service.site].Name(), rule.scope);
    };
    if (rule.flag.empty() || std::ranges::any_of(world.services, matches)) continue;
    std::set<std::string> names;
    for (const Service& service : world.services) {
      if (service.Serves()) names.insert(rule.scope.model.empty() ? service.ShortText() : service.model);
    }
    if (!rule.scope.cluster.empty()) names.clear();
    names.erase("");
    const WorkloadScope& scope = rule.scope;
    return BadInput(fmt::format("{}: no serving workload matches", rule.flag),
                    names.empty()
                        ? "`gpuplan forecast --details` lists the workloads, their roles and their models."
                        : Suggest(scope.model + (scope.ns.empty() ? "" : scope.ns + "/") + scope.name,
                                  {names.begin(), names.end()}));
  }
  return Ok();
}

void SetPaces(World& world) {
  for (const Service& service : world.services) world.goal = std::max(world.goal, service.growth);
  for (Service& service : world.services) {
    if (!service.is_launch) service.pace = ShareOf(service.growth, world.goal).value_or(1);
    world.demands.push_back(Demand::Of(service));
  }
}

void AddSite(Surveyed surveyed, const Request& request, World& world, std::vector<Note>& notes) {
  Site& site = surveyed.site;
  site.first = world.services.size();
  site.count = surveyed.services.size();
  site.shared_pools = SharedPoolsOf(site.view->cluster);
  for (Service& service : surveyed.services) {
    service.site = world.sites.size();
    service.is_chosen = request.linear.filter.PassesModel(service.GpuModel());
  }
  FitReplicasToSite(site, surveyed.services, surveyed.notes);
  NoteBasis(surveyed);
  Append(notes, surveyed.notes.Take());
  Append(world.services, std::move(surveyed.services));
  world.sites.push_back(std::move(site));
}

}  // namespace

Result<World> SurveyWorkloads(const std::vector<ClusterView>& clusters, const Settings& settings,
                              std::optional<Time> clock, const Request& request, std::vector<Note>& notes) {
  World world{settings, clock};
  std::vector<Surveyed> all;
  for (const ClusterView& view : clusters) {
    if (ShowsPodsAndNodes(view)) all.push_back(SurveySite(view, world, request));
  }
  if (!request.is_required) {
    const bool knows_any = std::ranges::any_of(all, &Surveyed::KnowsARole);
    std::erase_if(
        all, [&](const Surveyed& each) { return each.services.empty() ? !knows_any : !each.KnowsARole(); });
  }
  if (all.empty()) return world;
  std::vector<const Site*> sites;
  std::vector<const Service*> services;
  for (Surveyed& each : all) {
    each.site.setup = SetupOf(each.site.Live());
    each.site.jobs = LiveJobsOf(each.site.Live());
    ApplyManifests({.node_pools = settings.PoolsOf(each.site.Name())}, each.site.setup);
    sites.push_back(&each.site);
    for (const Service& service : each.services) services.push_back(&service);
  }
  if (const std::optional<Launch>& launch = request.launch) {
    ASSIGN_OR_RETURN(const size_t at, InContext("--add", SiteOfLaunch(*launch, sites)));
    Service service = ServiceOfLaunch(*launch, request, all[at].site, services, all[at].notes);
    const auto is_namesake = [&](const Service& each) { return each.Text() == service.Text(); };
    if (std::ranges::any_of(all[at].services, is_namesake)) {
      return BadInput(fmt::format("--add: {} runs already", service.Text()),
                      "Give it another name, or use --growth-for.");
    }
    all[at].services.push_back(std::move(service));
  }
  for (Surveyed& each : all) AddSite(std::move(each), request, world, notes);
  RETURN_IF_ERROR(CheckEachFlagMatches(request.rules, world));
  SetPaces(world);
  RETURN_IF_ERROR(InContext("--without", ApplyLosses(request.losses, world, notes)));
  return world;
}

}  // namespace gpuplan::serving
