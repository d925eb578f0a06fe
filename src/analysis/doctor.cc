#include "analysis/doctor.h"

#include <algorithm>
#include <set>

#include "analysis/cpu/cluster_use.h"
#include "analysis/waste/object_survey.h"
#include "base/text.h"
#include "fleet/layout.h"
#include "fleet/observed.h"

namespace gpuplan {
namespace {

using CheckStatus = Check::Status;

struct SignalCheck {
  std::string_view name;
  std::vector<Signal> signals;  // Any one will do.
  Severity severity;
  bool per_gpu = true;  // Otherwise the metric is absent from healthy or partitioned GPUs.
};

const std::vector<SignalCheck>& SignalChecks() {
  static const std::vector<SignalCheck> kChecks = {
      {"utilization", {Signal::kUtilization, Signal::kEngineActive}, Severity::kRisk},
      {"memory", {Signal::kMemoryUsedMiB}, Severity::kWatch},
      {"power", {Signal::kPowerWatts}, Severity::kWatch},
      {"energy", {Signal::kEnergyJoules}, Severity::kNormal, false},
      {"clock-events", {Signal::kClockEvents}, Severity::kNormal, false},
      {"row-remaps", {Signal::kRowRemapFailure}, Severity::kNormal, false},
  };
  return kChecks;
}

CheckStatus StatusOfShare(int64_t seen, int64_t of) {
  if (seen >= of) return CheckStatus::kOk;
  return seen > 0 ? CheckStatus::kPartial : CheckStatus::kMissing;
}

class Doctor {
 public:
  Doctor(std::string cluster, Diagnosis& diagnosis) : cluster_(std::move(cluster)), diagnosis_(diagnosis) {}

  void CheckUnread(const UnreadCluster& unread) {
    Record("cluster", CheckStatus::kMissing, {"doctor.unread"});
    Find("cluster-unread", Severity::kCritical,
         {{"cause", unread.error.message}, {"remedy", unread.error.remedy}});
    CheckRights(unread.access);
  }

  void CheckRead(const ClusterView& view, const Settings& settings, std::optional<Time> clock) {
    const ClusterInputs& inputs = view.inputs;
    const Cluster& cluster = view.cluster;
    CheckRights(inputs.access);
    CheckObjects(inputs, cluster);
    if (const std::optional<Error>& error = inputs.access.store_error) {
      Record("metrics", CheckStatus::kMissing, {"doctor.unread"});
      Find("metrics-unread", Severity::kRisk, {{"cause", error->message}, {"remedy", error->remedy}});
    } else if (!inputs.access.stores.empty()) {
      Record("metrics", CheckStatus::kOk, {"doctor.text", {{"text", Join(inputs.access.stores, ", ")}}});
    }
    if (cluster.gpus.empty()) return;
    CheckSignals(inputs, cluster);
    CheckJoin(cluster);
    const bool has_qps = inputs.latest.contains(Signal::kRequestsPerSecond);
    Record("qps", has_qps ? CheckStatus::kOk : CheckStatus::kMissing,
           {has_qps ? "doctor.seen" : "doctor.not-seen"});
    if (!has_qps) Find("no-qps", Severity::kNormal);
    if (!inputs.access.stores.empty()) CheckEngines(view, clock.value_or(Time()));
    if (clock && !inputs.access.stores.empty()) CheckObjectHistory(view, settings, *clock);
    if (clock && !inputs.access.stores.empty()) CheckCpuUse(view, *clock);
  }

 private:
  void Record(std::string_view name, CheckStatus status, Message detail) {
    diagnosis_.checks.push_back({cluster_, name, status, std::move(detail)});
  }

  void Find(std::string_view rule, Severity severity, Arguments arguments = {}) {
    diagnosis_.findings.push_back({rule, severity, cluster_, std::move(arguments)});
  }

  // Returns whether anything is lacking.
  bool RecordShare(std::string_view name, int64_t seen, int64_t of, std::string_view detail) {
    Record(name, StatusOfShare(seen, of), {detail, {{"seen", seen}, {"count", of}}});
    return seen < of;
  }

  void CheckRights(const Access& access) {
    if (access.rights.empty()) return;
    RecordShare("rights", std::ranges::count_if(access.rights, &Right::granted), std::ssize(access.rights),
                "doctor.rights");
    for (const Right& right : access.rights) {
      if (right.granted) continue;
      constexpr auto kNamed =
          std::to_array<std::string_view>({"nodes", "pods", "namespaces", "resourcequotas",
                                           "horizontalpodautoscalers", "scaledobjects", "events"});
      constexpr auto kOfTheTwin = std::to_array<std::string_view>(
          {"kueue.x-k8s.io", "scheduling.volcano.sh", "topology.volcano.sh", "karpenter.sh",
           "scheduling.k8s.io", "node.k8s.io", "topology.node.k8s.io", "limitranges", "configmaps",
           "persistentvolumes", "persistentvolumeclaims", "deviceclasses", "resourceclaimtemplates"});
      std::string purpose = Has(kNamed, right.resource) ? right.resource : "owners";
      if (right.resource.starts_with("services")) purpose = "services";
      if (right.group == "resource.k8s.io") purpose = "dra";
      if (Has(kOfTheTwin, right.group) || Has(kOfTheTwin, right.resource)) purpose = "simulation";
      diagnosis_.missing_rights[cluster_].push_back(right);
      Find("missing-right", purpose == "nodes" || purpose == "pods" ? Severity::kRisk : Severity::kWatch,
           {{"verb", right.verb},
            {"resource", right.group.empty() ? right.resource : right.resource + "." + right.group},
            {"weakens", Term{"weakens." + purpose}}});
    }
  }

  void CheckObjects(const ClusterInputs& inputs, const Cluster& cluster) {
    const Objects& objects = inputs.objects;
    const auto check = [&](std::string_view name, bool listed, size_t count) {
      Record(name, listed ? CheckStatus::kOk : CheckStatus::kMissing,
             {listed ? "doctor.count" : "doctor.not-seen", {{"count", count}}});
      // With an API server, the missing right already says so.
      if (listed || !inputs.access.rights.empty()) return;
      Find("objects-missing", Severity::kRisk,
           {{"resource", name}, {"weakens", Term{fmt::format("weakens.{}", name)}}});
    };
    check("nodes", objects.Listed("Node"), objects.nodes.size());
    if (cluster.pods_listed || !cluster.holdings_listed) {
      check("pods", cluster.pods_listed, objects.pods.size());
    }
    Record("gpus", cluster.gpus.empty() ? CheckStatus::kMissing : CheckStatus::kOk,
           {"doctor.count", {{"count", cluster.gpus.size()}}});
    if (!objects.volcano_queues.empty()) {
      const bool is_configured = !objects.volcano_configs.empty();
      Record("volcano",
             is_configured && objects.Listed("PodGroup") ? CheckStatus::kOk : CheckStatus::kPartial,
             {is_configured ? "doctor.volcano" : "doctor.volcano-defaults",
              {{"queues", objects.volcano_queues.size()}, {"groups", objects.pod_groups.size()}}});
    }
    if (objects.cluster_queues.empty()) return;
    const bool has_settings = !objects.kueue_configs.empty();
    Record("kueue", has_settings && objects.Listed("Workload") ? CheckStatus::kOk : CheckStatus::kPartial,
           {has_settings ? "doctor.kueue" : "doctor.kueue-defaults",
            {{"queues", objects.cluster_queues.size()}, {"workloads", objects.kueue_workloads.size()}}});
  }

  void CheckSignals(const ClusterInputs& inputs, const Cluster& cluster) {
    std::set<std::string> unmatched;
    for (const UnmatchedGpu& gpu : cluster.unmatched) unmatched.insert(gpu.uuid);
    const std::vector<ObservedGpu> observed = Observe(inputs.latest);
    // A faulty GPU is expected to be silent.
    const int64_t healthy = std::ranges::count_if(cluster.gpus, [](const Gpu& gpu) { return !gpu.fault; });
    for (const SignalCheck& check : SignalChecks()) {
      const auto has = [&](const Observation& seen) {
        return std::ranges::any_of(check.signals,
                                   [&](Signal signal) { return seen.readings.contains(signal); });
      };
      const int64_t seen = std::ranges::count_if(observed, [&](const ObservedGpu& gpu) {
        return !unmatched.contains(gpu.subject.uuid) &&
               (has(gpu) ||
                std::ranges::any_of(gpu.slices, [&](const auto& entry) { return has(entry.second); }));
      });
      const auto has_total = [&](const Gpu& gpu) {
        const GpuTotals totals = gpu.node_totals.value_or(GpuTotals());
        return (check.name == "utilization" && totals.utilization) ||
               (check.name == "memory" && totals.memory_used_ratio);
      };
      if (seen == 0 && std::ranges::any_of(cluster.gpus, has_total)) {
        Record(check.name, CheckStatus::kPartial, {"doctor.by-node"});
        continue;
      }
      const int64_t expected = check.per_gpu || seen == 0 ? std::max(healthy, seen) : seen;
      if (!RecordShare(check.name, seen, expected, "doctor.gpus")) continue;
      // With no telemetry at all, one finding is enough.
      if (observed.empty() && check.name != "utilization") continue;
      Find("signal-missing", check.severity,
           {{"signal", Term{fmt::format("check.{}", check.name)}},
            {"missing", expected - seen},
            {"count", expected},
            {"weakens", Term{fmt::format("weakens.{}", check.name)}},
            {"metric", Term{fmt::format("metric-of.{}", check.name)}}});
    }
  }

  void CheckEngines(const ClusterView& view, Time clock) {
    std::set<std::string> engines;
    for (const Measure measure : {Measure::kRequests, Measure::kWaiting}) {
      const auto series = view.history->ReadLoad(measure, LoadRange(kLookBack, clock, 1));
      for (const LoadSeries& each : series.value_or(std::vector<LoadSeries>())) {
        engines.emplace(NameOf(each.subject.engine));
      }
    }
    if (!engines.empty()) {
      return Record("engines", CheckStatus::kOk,
                    {"doctor.text", {{"text", Join({engines.begin(), engines.end()}, ", ")}}});
    }
    if (std::ranges::none_of(view.inputs.objects.pods, &Pod::runs_model_server)) return;
    Record("engines", CheckStatus::kMissing, {"doctor.not-seen"});
    Find("no-engine-metrics", Severity::kWatch);
  }

  void CheckObjectHistory(const ClusterView& view, const Settings& settings, Time clock) {
    const Result<ObjectSurvey> survey = SurveyObjects(*view.history, clock, settings);
    const Objects& objects = view.inputs.objects;
    const bool has_holders = std::ranges::any_of(
        objects.pods, [](const Pod& pod) { return pod.IsBound() && RequestsGpus(pod.requests); });
    const bool is_seen = survey && survey->nodes && (survey->pods || !has_holders);
    Record("object-history", is_seen ? CheckStatus::kOk : CheckStatus::kMissing,
           {is_seen ? "doctor.seen" : "doctor.not-seen"});
    if (!is_seen) return Find("no-object-history", Severity::kNormal);

    const auto has_team = [&](const auto& object) {
      return !object.meta.labels[settings.team_label].empty();
    };
    std::vector<std::string> missing;
    if (!survey->pod_teams && std::ranges::any_of(objects.pods, has_team)) {
      missing.push_back(fmt::format("pods=[{}]", settings.team_label));
    }
    if (!survey->namespace_teams && std::ranges::any_of(objects.namespaces, has_team)) {
      missing.push_back(fmt::format("namespaces=[{}]", settings.team_label));
    }
    if (!survey->price_labels_missing.empty()) {
      missing.push_back(fmt::format("nodes=[{}]", Join(survey->price_labels_missing, ",")));
    }
    if (missing.empty()) return;
    Record("past-labels", CheckStatus::kMissing, {"doctor.text", {{"text", Join(missing, ",")}}});
    Find("labels-not-recorded", Severity::kWatch, {{"labels", Join(missing, ",")}});
  }

  void CheckCpuUse(const ClusterView& view, Time clock) {
    const auto uses = view.history->ReadCpuUse(cpu::UseRange(std::chrono::hours(1), clock));
    const bool is_seen = uses && !uses->empty();
    Record("cpu-use", is_seen ? CheckStatus::kOk : CheckStatus::kMissing,
           {is_seen ? "doctor.seen" : "doctor.not-seen"});
    if (!is_seen) Find("no-cpu-metrics", Severity::kNormal);
  }

  void CheckJoin(const Cluster& cluster) {
    if (!cluster.unmatched.empty()) {
      Record("node-names", CheckStatus::kPartial,
             {"doctor.unmatched", {{"count", cluster.unmatched.size()}}});
      Find("telemetry-unmatched", Severity::kWatch,
           {{"count", cluster.unmatched.size()}, {"host", cluster.unmatched.front().host}});
    }
    int64_t held = 0;
    int64_t named = 0;
    for (const Gpu& gpu : cluster.gpus) {
      const std::vector<const Holder*> holders = gpu.AllHolders();
      held += holders.empty() ? 0 : 1;
      named += std::ranges::all_of(holders, &Holder::inferred) ? 0 : 1;
    }
    if (held > 0 && RecordShare("holders", named, held, "doctor.gpus")) {
      Find("holders-unnamed", Severity::kWatch, {{"count", held - named}});
    }
    const int64_t known =
        std::ranges::count_if(cluster.gpus, [](const Gpu& gpu) { return !gpu.model.empty(); });
    if (RecordShare("models", known, std::ssize(cluster.gpus), "doctor.gpus")) {
      Find("models-unknown", Severity::kWatch, {{"count", std::ssize(cluster.gpus) - known}});
    }
  }

  std::string cluster_;
  Diagnosis& diagnosis_;
};

}  // namespace

Diagnosis Diagnose(const std::vector<ClusterView>& clusters, const std::vector<UnreadCluster>& unread,
                   const Settings& settings, std::optional<Time> clock) {
  Diagnosis diagnosis;
  for (const UnreadCluster& each : unread) Doctor(each.name, diagnosis).CheckUnread(each);
  for (const ClusterView& view : clusters) {
    Doctor(view.cluster.name, diagnosis).CheckRead(view, settings, clock);
  }
  std::ranges::stable_sort(diagnosis.findings, std::greater(), &Finding::severity);
  return diagnosis;
}

}  // namespace gpuplan
