#include "commands/replay/inputs.h"

#include "analysis/replay/cluster.h"
#include "analysis/replay/history.h"
#include "analysis/replay/stage.h"
#include "base/quantity.h"
#include "commands/common_parameters.h"
#include "commands/twin_support.h"
#include "formats/objects/manifests.h"
#include "sources/files/dumps.h"
#include "sources/files/file.h"

namespace gpuplan::replay {
namespace {

constexpr const char* kCurrentQuotas = "current";
constexpr const char* kNoQuotas = "none";

Result<Content> WholeFileOf(const Request& request, std::string_view parameter) {
  const std::string value = request.values.Text(parameter);
  if (!request.reads_files) return Content{fmt::format("--{}", parameter), value};
  ASSIGN_OR_RETURN(std::string text, ReadLongTextFile(value, limits::kTraceBytes));
  return Content{value == "-" ? "standard input" : value, std::move(text)};
}

Status CheckOneStandardInput(const Values& values) {
  int64_t uses = 0;
  for (const char* flag : {"trace", "nodes-file", "quotas", "file"}) {
    uses += std::ranges::count_if(
        values.All(flag), [](const std::string& path) { return path == "-" || path.ends_with("=-"); });
  }
  return uses > 1 ? BadInput("standard input can be read only once", "Save the other inputs to files.")
                  : Ok();
}

bool HoldsObjects(std::string_view text) { return Contains(text, "kind:") || Contains(text, "\"kind\""); }

bool NamesCluster(const Values& values) {
  constexpr std::array kFlags = {"file",         "demo",   "kubeconfig", "context",
                                 "all-contexts", "server", "dce",        "cluster"};
  return Has(values.All("quotas"), kCurrentQuotas) ||
         std::ranges::any_of(kFlags, [&](const char* flag) { return values.Given(flag); });
}

Status AddNodesOfCluster(const Objects& objects, const Cluster& cluster, Site& site, Notes& notes) {
  if (const int64_t shared = SharedGpusIn(cluster); shared > 0) {
    notes.Assume("replay.shared-gpus", {{"count", shared}});
  }
  site.all_nodes = NodesOf(objects, cluster, Room::kAll);
  site.nodes = NodesOf(objects, cluster, Room::kBesideOtherWork);
  site.resource = GpuResourceOf(cluster);
  if (!site.all_nodes.empty()) return Ok();
  return Unavailable("no node has whole GPUs",
                     "Give the nodes with --nodes-file, such as a CSV file of gpus,model,count.");
}

Status AddNodesOfFile(const Content& file, const Settings& settings, Site& site, Notes& notes) {
  if (HoldsObjects(file.text)) {
    Manifests manifests;
    RETURN_IF_ERROR(ReadManifests(file.text, manifests));
    manifests.setup.Normalize();
    const auto loaded = JoinLoaded({.objects = std::move(manifests.setup)}, {}, settings, std::nullopt);
    return AddNodesOfCluster(loaded->inputs.objects, loaded->cluster, site, notes);
  }
  SkippedRecords skipped;
  ASSIGN_OR_RETURN(const Sheet sheet, Sheet::Read(file.text));
  ASSIGN_OR_RETURN(site.all_nodes, ReadNodes(sheet, skipped));
  skipped.Report(file.name, notes);
  site.nodes = site.all_nodes;
  return GpusIn(site.nodes) > 0 ? Ok() : BadInput("no node has a GPU", "Check its column of GPUs.");
}

Status SetReserve(const Values& values, Site& site, Notes& notes) {
  if (values.Given("reserve")) {
    if (site.all_nodes.empty()) {
      return BadInput("--reserve: there are no nodes to take it from", "Add --nodes-file.");
    }
    ASSIGN_OR_RETURN(const int64_t reserve, CountFrom(values, "reserve", 0, GpusIn(site.all_nodes) - 1));
    site.nodes = LessReserve(site.all_nodes, reserve);
  } else if (site.Reserve() > 0) {
    notes.Assume("replay.reserve-held", {{"count", site.Reserve()}});
  }
  if (!site.nodes.empty() || site.all_nodes.empty()) return Ok();
  return Unavailable("every GPU is held by work that is no job, such as serving",
                     "Say with --reserve how many GPUs that work keeps; 0 gives all to jobs.");
}

// The most common size.
int64_t GpusPerNode(const std::vector<TraceNode>& nodes) {
  std::map<int64_t, int64_t> counts = {{8, 0}};
  for (const TraceNode& node : nodes) counts[node.gpus] += node.gpus > 0 ? 1 : 0;
  return std::ranges::max_element(counts, {},
                                  [](const auto& entry) { return std::pair(entry.second, entry.first); })
      ->first;
}

// "quotas/" and "quotas.csv.gz" are "quotas".
std::string StemOf(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  path = path.substr(path.rfind('/') + 1);
  path = path.substr(0, path.find('.'));
  return path.empty() || path == "-" ? "quotas" : std::string(path);
}

std::vector<std::string> QueuesOnlyIn(const Objects& one, const Objects& other) {
  std::vector<std::string> names;
  const auto add = [&](auto list) {
    for (const auto& queue : one.*list) {
      if (FindObject(other.*list, "", queue.meta.name) == nullptr) names.push_back(queue.meta.name);
    }
  };
  if (!other.cluster_queues.empty()) add(&Objects::cluster_queues);
  if (!other.volcano_queues.empty()) add(&Objects::volcano_queues);
  std::erase(names, volcano::kRootQueue);
  return names;
}

Result<Regime> RegimeOfFiles(std::string name, const std::vector<Content>& files, const Site& site,
                             Notes& notes) {
  if (files.size() == 1 && !HoldsObjects(files.front().text)) {
    const auto read = [&](const Sheet& sheet) {
      return ReadStaticQuotas(sheet, GpusPerNode(site.all_nodes), notes);
    };
    ASSIGN_OR_RETURN(StaticQuotas quotas,
                     InContext(files.front().name, Sheet::Read(files.front().text).and_then(read)));
    return Regime{std::move(name), Regime::Kind::kStatic, std::move(quotas)};
  }
  Manifests manifests;
  for (const auto& [path, text] : files) {
    RETURN_IF_ERROR(InContext(path, ReadManifests(text, manifests)));
  }
  Regime regime = RegimeOfManifests(std::move(name), std::move(manifests.setup), site);
  if (site.cluster != nullptr && regime.kind == CurrentRegime(site).kind) {
    const std::vector<std::string> dropped = QueuesOnlyIn(site.cluster->inputs.objects, regime.setup);
    if (!dropped.empty()) {
      notes.Warn("replay.queues-dropped", {{"quotas", regime.name}, {"names", JoinSome(dropped)}});
    }
  }
  if (regime.kind != Regime::Kind::kNone) return regime;
  return BadInput(fmt::format("\"{}\" has no quota of GPUs", regime.name),
                  fmt::format("Give ClusterQueues, Volcano's Queues, ResourceQuotas on requests.{}, or a CSV "
                              "file of tenant,gpus.",
                              site.resource));
}

Result<Regime> RegimeOfValue(const Request& request, const std::string& value, const Site& site,
                             Notes& notes) {
  if (value == kCurrentQuotas) return CurrentRegime(site);
  if (value == kNoQuotas) return Regime{kNoQuotas};
  if (!request.reads_files) return RegimeOfFiles("quotas", {{"quotas", value}}, site, notes);
  const size_t equals = value.find('=');
  const auto [name, path] = ForCluster::Split(value, equals < value.find('/') ? equals : std::string::npos);
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, ManifestPaths(path));
  std::vector<Content> files;
  for (const std::string& each : paths) {
    ASSIGN_OR_RETURN(std::string text, ReadTextFile(each));
    files.push_back({each, std::move(text)});
  }
  return RegimeOfFiles(name.empty() ? StemOf(path) : name, files, site, notes);
}

bool DeservesGpus(const Regime& regime, std::string_view resource) {
  return std::ranges::any_of(regime.setup.volcano_queues, [&](const volcano::Queue& queue) {
    return queue.meta.name != volcano::kRootQueue && Amount(queue.deserved, resource) > 0;
  });
}

}  // namespace

std::vector<Parameter> HistoryParameters(const char* trace_help) {
  return InGroup(
      "History",
      {{.name = "trace",
        .value_name = "TRACE.csv",
        .help = trace_help,
        .remote = true,
        .is_content = true,
        .is_positional = true,
        .claims_file = IsTableFile},
       WindowParameter("The history to use; of a file, all unless this is given", "7d"),
       {.name = "nodes-file",
        .value_name = "NODES.csv",
        .help = "The nodes, as a table or as Kubernetes objects; by default the cluster's, if one is read",
        .remote = true,
        .is_content = true},
       {.name = "reserve",
        .value_name = "COUNT",
        .help = "GPUs that are kept for serving; by default those that work other than jobs holds now",
        .remote = true}});
}

Parameter QuotasParameter(const char* help, Parameter::Kind kind) {
  return {.name = "quotas",
          .value_name = "[NAME=]PATH",
          .help = help,
          .kind = kind,
          .remote = true,
          .is_content = true};
}

Result<std::optional<NamedSheet>> TraceSheetFrom(const Request& request) {
  RETURN_IF_ERROR(CheckOneStandardInput(request.values));
  if (!request.values.Given("trace")) return std::nullopt;
  ASSIGN_OR_RETURN(const Content file, WholeFileOf(request, "trace"));
  const std::string_view text = Trim(file.text);
  if (text.starts_with('{') || text.starts_with("apiVersion:") || text.starts_with("---")) {
    return BadInput(file.name + ": it is not a table of jobs",
                    "Give Kubernetes objects and captures with -f.");
  }
  ASSIGN_OR_RETURN(Sheet sheet, InContext(file.name, Sheet::Read(file.text)));
  return NamedSheet{file.name, std::move(sheet)};
}

int64_t Site::Reserve() const { return GpusIn(all_nodes) - GpusIn(nodes); }

Result<Site> SiteFrom(const Request& request, bool is_cluster_needed, Notes& notes) {
  const Values& values = request.values;
  ASSIGN_OR_RETURN(const Duration window, WindowFrom(values));
  Site site{std::make_shared<Fleet>()};
  if (is_cluster_needed || NamesCluster(values)) {
    ASSIGN_OR_RETURN(site.fleet,
                     request.load({.scheduling = true, .job_runs = true, .window = [=](Time clock) {
                                     return Interval{clock - window, clock};
                                   }}));
    std::vector<Note> choice;
    ASSIGN_OR_RETURN(site.cluster, ClusterToSimulate(*site.fleet, choice));
    for (const Note& note : choice) notes.Chose(note.message.id, note.message.arguments);
    site.resource = GpuResourceOf(site.cluster->cluster);
  }
  if (values.Given("nodes-file")) {
    ASSIGN_OR_RETURN(const Content file, WholeFileOf(request, "nodes-file"));
    RETURN_IF_ERROR(InContext(file.name, AddNodesOfFile(file, request.settings, site, notes)));
  } else if (site.cluster != nullptr && site.cluster->inputs.objects.Listed("Node")) {
    RETURN_IF_ERROR(AddNodesOfCluster(site.cluster->inputs.objects, site.cluster->cluster, site, notes));
  }
  RETURN_IF_ERROR(SetReserve(values, site, notes));
  return site;
}

Result<Trace> TraceFrom(const Request& request, const std::optional<NamedSheet>& sheet, const Site& site,
                        Timing timing, Notes& notes) {
  ASSIGN_OR_RETURN(const Duration window, WindowFrom(request.values));
  Trace trace;
  if (sheet) {
    SkippedRecords skipped;
    ASSIGN_OR_RETURN(trace, InContext(sheet->name, ReadJobs(sheet->sheet, timing, skipped, notes)));
    skipped.Report(sheet->name, notes);
    trace.resource = site.resource;
  } else if (site.cluster != nullptr) {
    const Time now = site.fleet->clock.value_or(Time());
    trace = HistoryOf(*site.cluster, site.all_nodes, {now - window, now}, request.settings.team_label, notes);
  }
  if (sheet && request.values.Given("window") && timing == Timing::kNeeded && !trace.jobs.empty()) {
    const Time last = std::ranges::max_element(trace.jobs, {}, &TraceJob::submit)->submit;
    const Time end = request.sources != nullptr ? request.sources->at.value_or(last) : last;
    KeepWithin({end - window, end}, trace);
  }
  const std::vector<std::string> teams = request.values.All("team");
  const std::vector<std::string> tenants = trace.Tenants();
  for (const std::string& team : teams) {
    if (!Has(tenants, team)) {
      return BadInput(fmt::format("--team: no job is of \"{}\"", Excerpt(team)), Suggest(team, tenants));
    }
  }
  std::erase_if(trace.jobs,
                [&](const TraceJob& job) { return !teams.empty() && !Has(teams, trace.TenantOf(job)); });
  return trace;
}

Failure NoJobs(bool is_of_cluster) {
  if (!is_of_cluster) {
    return Unavailable("the trace has no job that ran in the window", "Check its times, --window and --at.");
  }
  return Unavailable("no job with whole GPUs ran in the window",
                     "Give a longer --window, a Prometheus with kube-state-metrics, or a trace file.");
}

Regime CurrentRegime(const Site& site) {
  return RegimeOf(kCurrentQuotas, site.cluster != nullptr ? site.cluster->inputs.objects : Objects(),
                  site.resource);
}

Regime RegimeOfManifests(std::string name, Objects setup, const Site& site) {
  const auto lend = [&](auto list) {
    for (const auto& object : site.cluster->inputs.objects.*list) {
      if (FindObject(setup.*list, object.meta.ns, object.meta.name) != nullptr) continue;
      (setup.*list).push_back(object);
      setup.Normalize();
    }
  };
  setup.Normalize();
  if (site.cluster != nullptr && !setup.cluster_queues.empty()) {
    lend(&Objects::flavors);
    lend(&Objects::topologies);
    lend(&Objects::local_queues);
    if (setup.kueue_configs.empty()) lend(&Objects::kueue_configs);
    std::erase_if(setup.local_queues, [&](const kueue::LocalQueue& local) {
      return FindObject(setup.cluster_queues, "", local.cluster_queue) == nullptr;
    });
  } else if (site.cluster != nullptr && !setup.volcano_queues.empty()) {
    lend(&Objects::hypernodes);
    if (setup.volcano_configs.empty()) lend(&Objects::volcano_configs);
  }
  return RegimeOf(std::move(name), setup, site.resource);
}

Result<std::vector<Regime>> RegimesFrom(const Request& request, const Site& site, Notes& notes) {
  constexpr size_t kMostRegimes = 8;
  const std::vector<std::string> values = request.values.All("quotas");
  if (values.size() > kMostRegimes) return BadInput("--quotas: it is given too often", "Compare at most 8.");
  std::vector<Regime> regimes;
  for (const std::string& value : values) {
    ASSIGN_OR_RETURN(Regime regime, InContext("--quotas", RegimeOfValue(request, value, site, notes)));
    if (std::ranges::count(regimes, regime.name, &Regime::name) > 0) {
      regime.name += fmt::format("-{}", regimes.size() + 1);
    }
    regimes.push_back(std::move(regime));
  }
  return regimes;
}

Status FitRegime(const Trace& trace, const Site& site, bool is_of_cluster, Regime& regime, Notes& notes) {
  regime.is_opt_in = is_of_cluster && regime.kind == CurrentRegime(site).kind;
  const std::vector<std::string> unlimited = regime.quotas.Unlimited(trace);
  if (regime.kind == Regime::Kind::kStatic && !unlimited.empty()) {
    notes.Warn("replay.unlimited", {{"quotas", regime.name}, {"names", JoinSome(unlimited)}});
  }
  if (regime.kind != Regime::Kind::kVolcano) return Ok();
  notes.Assume("replay.volcano");
  if (!site.nodes.empty() || DeservesGpus(regime, trace.resource)) return Ok();
  return BadInput(fmt::format("\"{}\": Volcano divides the nodes' GPUs, and no nodes are given", regime.name),
                  "Add --nodes-file.");
}

Result<int64_t> CountFrom(const Values& values, std::string_view name, int64_t least, int64_t most) {
  const std::optional<int64_t> count = ParseInteger(values.Text(name));
  if (count && *count >= least && *count <= most) return *count;
  return BadInput(fmt::format("--{}: \"{}\" will not do", name, Excerpt(values.Text(name))),
                  fmt::format("Give a whole number from {} to {}.", least, most));
}

Result<NameMap<double>> PercentsByName(const Values& values, std::string_view name) {
  const std::string flag = fmt::format("--{}", name);
  NameMap<double> percents;
  for (const std::string& text : values.All(name)) {
    const auto [team, figure] = ForCluster::Split(text, text.rfind('='));
    if (team.empty()) {
      return BadInput(fmt::format("{}: \"{}\" names no team", flag, Excerpt(text)), "Write TEAM=30%.");
    }
    if (percents.contains(team)) {
      return BadInput(fmt::format("{}: \"{}\" is there twice", flag, Excerpt(team)), "Give it once.");
    }
    ASSIGN_OR_RETURN(percents[team], InContext(flag, ParsePercent(figure)));
    if (percents[team] < 0) {
      return BadInput(fmt::format("{}: \"{}\" is negative", flag, Excerpt(text)), "Give 0% or more.");
    }
  }
  return percents;
}

}  // namespace gpuplan::replay
