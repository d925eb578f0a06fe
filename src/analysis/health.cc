#include "analysis/health.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/onsets.h"
#include "base/text.h"
#include "fleet/readings.h"
#include "model/catalogue.h"
#include "model/xid.h"

namespace gpuplan {
namespace {

bool LooksHung(const Gpu& gpu) {
  return !gpu.mig && !gpu.fault && gpu.utilization >= kFullyBusy && gpu.power_watts > 0 &&
         gpu.power_watts <= IdleWatts(gpu);
}

struct Trouble {
  bool hung = false;
  std::optional<Onset> onset;
};

std::optional<Trouble> TroubleOf(const Gpu& gpu, const Onsets& onsets, std::optional<Time> clock) {
  if (gpu.fault) {
    const bool is_xid = gpu.fault->kind == Fault::Kind::kXid;
    if (!is_xid && gpu.fault->kind != Fault::Kind::kRowRemapFailure) return Trouble{};
    const auto shows = [&](const Step& step) {
      return step.max >= (is_xid ? static_cast<double>(gpu.fault->code) : 1);
    };
    return Trouble{false, onsets.RunOf(is_xid ? Signal::kLastXid : Signal::kRowRemapFailure, gpu, shows)};
  }
  if (!LooksHung(gpu)) return std::nullopt;
  if (!clock || !onsets.Knows(Signal::kUtilization, gpu) || !onsets.Knows(Signal::kPowerWatts, gpu)) {
    return Trouble{true};
  }
  const auto busy =
      onsets.RunOf(Signal::kUtilization, gpu, [](const Step& step) { return step.mean >= kFullyBusy; });
  const auto cool =
      onsets.RunOf(Signal::kPowerWatts, gpu, [&](const Step& step) { return step.max <= IdleWatts(gpu); });
  if (!busy || !cool) return std::nullopt;
  // Both held for the whole of their first step.
  const Onset onset{std::max(busy->time, cool->time) - onsets.StepLength(Signal::kPowerWatts),
                    busy->or_earlier && cool->or_earlier};
  return *clock - onset.time >= kShortestHang ? std::optional(Trouble{true, onset}) : std::nullopt;
}

void AddGpuFindings(const Cluster& cluster, const Gpu& gpu, const Onsets& onsets,
                    std::vector<Finding>& findings) {
  const auto add = [&](std::string_view rule, Severity severity, int64_t xid = 0) {
    findings.push_back(
        {rule,
         severity,
         SubjectOf(cluster, gpu),
         {gpu.node.empty() ? Argument("node", Term{"health.unnamed-node"}) : Argument("node", gpu.node),
          {"xid", xid},
          {"how", Term{gpu.fault && gpu.fault->from_counts ? "health.counted" : "health.reported"}}}});
    findings.back().about = {cluster.name, gpu.node};
  };
  if (gpu.fault) {
    constexpr std::array kRules = {"gpu-xid", "gpu-row-remap-failure", "gpu-unhealthy", "gpu-lost"};
    add(kRules.at(static_cast<size_t>(gpu.fault->kind)),
        gpu.held == Held::kYes ? Severity::kCritical : Severity::kRisk, gpu.fault->code);
    return;
  }
  const Symptoms& symptoms = gpu.symptoms;
  // The exporter keeps only the last code, so the clean-up after a fault hides the fault.
  const std::optional<int> hidden = symptoms.xids.empty() ? std::nullopt : onsets.HardwareXidSinceClear(gpu);
  if (hidden) add("gpu-xid-hidden", Severity::kRisk, *hidden);
  for (const int xid : symptoms.xids) {
    if (ClassOfXid(xid) == XidClass::kApplication && !hidden) add("application-xid", Severity::kNormal, xid);
    if (ClassOfXid(xid) == XidClass::kWatch) add("gpu-xid-watch", Severity::kWatch, xid);
    if (ClassOfXid(xid) == XidClass::kNvlink) add("nvlink-xid", Severity::kWatch, xid);
  }
  if (symptoms.remap_pending) add("gpu-row-remap-pending", Severity::kWatch);
  if ((symptoms.clock_events & kThermalEvents) != 0) {
    add("gpu-thermal-throttling", Severity::kWatch);
  } else if ((symptoms.clock_events & kPowerEvents) != 0) {
    add("gpu-power-throttling", Severity::kWatch);
  }
}

void AddNodeFindings(const Cluster& cluster, const std::vector<const Gpu*>& gpus,
                     const std::vector<const Gpu*>& stale, std::vector<Finding>& findings) {
  NameMap<int64_t> stale_by_node;
  for (const Gpu* gpu : stale) stale_by_node[gpu->node] += std::ranges::binary_search(gpus, gpu) ? 1 : 0;
  for (const auto& [node, count] : stale_by_node) {
    if (count > 0) {
      findings.push_back({"stale-exporter",
                          Severity::kWatch,
                          cluster.name + "/" + node,
                          {{"node", node}, {"count", count}}});
      findings.back().about = {cluster.name, node};
    }
  }
  for (const RejectingNode& node : cluster.rejecting) {
    if (!std::ranges::binary_search(gpus, node.name, NaturalLess, &Gpu::node)) continue;
    findings.push_back({"node-rejects-pods",
                        Severity::kRisk,
                        cluster.name + "/" + node.name,
                        {{"node", node.name},
                         {"count", node.pods},
                         {"since", Term{node.since ? "health.since" : "health.no-time"}},
                         {"time", node.since.value_or(Time())}}});
    findings.back().about = {cluster.name, node.name};
  }
}

// What a node's GPUs of one workload are doing; the worst counts.
enum class Conduct { kWorking, kQuiet, kThrottled, kHung, kFaulty };

struct Group {
  Incident incident;
  NameMap<Conduct> nodes;
  std::vector<const Gpu*> troubled;
  bool all_dated = true;
  double hours = 0;

  void Add(const Gpu& gpu, const std::optional<Trouble>& trouble, std::optional<Time> clock) {
    Conduct conduct = gpu.state == State::kIdle ? Conduct::kQuiet : Conduct::kWorking;
    if ((gpu.symptoms.clock_events & (kThermalEvents | kPowerEvents)) != 0) conduct = Conduct::kThrottled;
    if (trouble) conduct = trouble->hung ? Conduct::kHung : Conduct::kFaulty;
    nodes[gpu.node] = std::max(nodes[gpu.node], conduct);
    if (!trouble) return;
    troubled.push_back(&gpu);
    ++(trouble->hung ? incident.hung_gpus : incident.faulty_gpus);
    if (!Has(incident.nodes, gpu.node)) incident.nodes.push_back(gpu.node);
    all_dated &= trouble->onset && clock;
    if (!trouble->onset || !clock) return;
    hours += ToSeconds(*clock - trouble->onset->time) / 3600;
    if (!incident.first_seen || trouble->onset->time < incident.first_seen->time) {
      incident.first_seen = trouble->onset;
    }
  }

  // One faulty node explains the others. So does the one node that is not waiting, when the others hang.
  [[nodiscard]] std::string OddNode() const {
    std::map<Conduct, std::vector<std::string>> by_conduct;
    for (const auto& [node, conduct] : nodes) by_conduct[conduct].push_back(node);
    if (by_conduct.size() < 2) return "";
    const auto& [worst, worst_nodes] = *by_conduct.rbegin();
    if (worst == Conduct::kFaulty) return worst_nodes.size() == 1 ? worst_nodes.front() : "";
    if (worst_nodes.size() + 1 == nodes.size()) return by_conduct.begin()->second.front();
    return worst_nodes.size() == 1 ? worst_nodes.front() : "";
  }
};

using Groups = std::map<std::pair<std::string, std::string>, Group>;

Groups GroupByWorkload(const Cluster& cluster, const Onsets& onsets, std::optional<Time> clock) {
  // A workload is judged whole, also where a filter hides some of its GPUs.
  Groups groups;
  for (const Gpu& gpu : cluster.gpus) {
    const std::optional<Trouble> trouble = TroubleOf(gpu, onsets, clock);
    std::set<Group*> own;
    for (const Holder* holder : gpu.AllHolders()) {
      if (holder->reserves_for_others) continue;
      const std::string workload = holder->owners.empty() ? "Pod/" + holder->pod.name : holder->Workload();
      Group& group = groups[{holder->pod.ns, workload}];
      if (group.nodes.empty()) group.incident = {cluster.name, holder->pod.ns, workload, holder->team};
      own.insert(&group);
    }
    if (own.empty() && trouble) own.insert(&groups[{"", gpu.node}]);
    for (Group* group : own) group->Add(gpu, trouble, clock);
  }
  return groups;
}

Finding HangFinding(const Incident& incident) {
  const std::string whose =
      incident.workload.empty() ? incident.nodes.front() : incident.ns + "/" + incident.workload;
  Finding finding{"suspected-hang",
                  incident.first_seen ? Severity::kRisk : Severity::kWatch,
                  incident.cluster + "/" + whose,
                  {{"count", incident.hung_gpus},
                   {"nodes", JoinSome(incident.nodes)},
                   {"since", Term{incident.first_seen ? "health.since" : "health.one-reading"}},
                   {"time", incident.first_seen.value_or(Onset()).time},
                   {"node", incident.odd_node.empty() ? incident.nodes.front() : incident.odd_node}}};
  const bool is_on_one_node = incident.odd_node.empty() && incident.nodes.size() == 1;
  finding.about = {.cluster = incident.cluster,
                   .node = is_on_one_node ? incident.nodes.front() : incident.odd_node,
                   .ns = incident.ns,
                   .workload = incident.workload};
  return finding;
}

}  // namespace

// A GPU that holds a context and computes nothing draws up to a quarter of its limit, and a small one 35 W.
std::optional<double> IdleWatts(const Gpu& gpu) {
  if (const std::optional<double> limit = PowerLimitOf(gpu)) return std::max(*limit / 4, 35.0);
  return gpu.model.empty() ? std::nullopt : std::optional(35.0);
}

std::string SubjectOf(const Cluster& cluster, const Gpu& gpu) {
  return fmt::format("{}/{}/{}", cluster.name, gpu.node,
                     gpu.index ? fmt::format("gpu{}", *gpu.index) : gpu.uuid);
}

ClusterHealth::ClusterHealth(const Cluster& cluster, const std::vector<Stretch>& past,
                             std::optional<Time> clock)
    : cluster_(&cluster) {
  const Onsets onsets(past);
  for (const Gpu& gpu : cluster.gpus) {
    std::vector<Finding> own;
    AddGpuFindings(cluster, gpu, onsets, own);
    for (Finding& finding : own) findings_.emplace_back(&gpu, std::move(finding));
    if (gpu.symptoms.stale) stale_.push_back(&gpu);
  }
  for (const auto& [key, group] : GroupByWorkload(cluster, onsets, clock)) {
    if (group.troubled.empty()) continue;
    Incident& incident = incidents_.emplace_back(group.troubled, group.incident).second;
    incident.cluster = cluster.name;
    incident.odd_node = group.OddNode();
    if (group.all_dated) incident.gpu_hours_lost = group.hours;
  }
}

Health ClusterHealth::Of(const std::vector<const Gpu*>& gpus) const {
  const auto is_selected = [&](const Gpu* gpu) { return std::ranges::binary_search(gpus, gpu); };
  Health health;
  for (const auto& [gpu, finding] : findings_) {
    if (is_selected(gpu)) health.findings.push_back(finding);
  }
  AddNodeFindings(*cluster_, gpus, stale_, health.findings);
  for (const auto& [troubled, incident] : incidents_) {
    if (std::ranges::none_of(troubled, is_selected)) continue;
    health.incidents.push_back(incident);
    if (incident.hung_gpus > 0) health.findings.push_back(HangFinding(incident));
  }
  std::ranges::stable_sort(health.incidents, std::greater(),
                           [](const Incident& each) { return each.faulty_gpus + each.hung_gpus; });
  return health;
}

FleetHealth::FleetHealth(const std::vector<ClusterView>& views, std::optional<Time> clock) {
  for (const ClusterView& view : views) clusters.emplace_back(view.cluster, view.past, clock);
}

bool NeedsDating(Signal signal, const Readings& latest) {
  if (signal == Signal::kUtilization || signal == Signal::kPowerWatts) {
    return std::ranges::any_of(Observe(latest),
                               [](const ObservedGpu& seen) { return LooksHung(GpuFromTelemetry(seen)); });
  }
  const std::vector<Sample>* samples = FindOrNull(latest, signal);
  return samples != nullptr &&
         std::ranges::any_of(*samples, [](const Sample& sample) { return sample.value > 0; });
}

}  // namespace gpuplan
