#include "sched/caveats.h"

#include <set>

#include "base/text.h"
#include "sched/live_jobs.h"

namespace gpuplan {
namespace {

constexpr std::string_view kKueueRelease = "0.19";

// The gates that change decisions, as they are by default.
constexpr auto kDecidingGates = std::to_array<std::pair<std::string_view, bool>>({
    {"PartialAdmission", true},
    {"FlavorFungibility", true},
    {"PrioritySortingWithinCohort", true},
    {"LendingLimit", true},
    {"HierarchicalCohorts", true},
    {"TopologyAwareScheduling", true},
    {"TASProfileMixed", true},
    {"FairSharingPreemptWithinNominal", true},
    {"FairSharingPrioritizeNonBorrowing", true},
    {"SchedulingEquivalenceHashing", true},
    {"TASHandleOverlappingFlavors", true},
    {"FlavorFungibilityPreserveScanProgress", true},
    {"TASRecomputeAssignmentWithinSchedulingCycle", true},
    {"TASBalancedPlacement", false},
    {"TASRespectNodeAffinityPreferred", false},
    {"PriorityBoost", false},
    {"ConcurrentAdmission", false},
    {"PrioritizePreemptorWorkloads", false},
    {"RecomputeAssignmentUponPreemptionTargetsOverlap", false},
    {"SchedulerTimestampPreemptionBuffer", false},
    {"SchedulerLibraryIntegration", false},
});

void AddGates(const std::vector<std::string>& gates, std::set<std::string>& changed) {
  for (const std::string& gate : gates) {
    for (const auto& [name, is_on] : kDecidingGates) {
      if (gate == fmt::format("{}={}", name, !is_on)) changed.insert(gate);
    }
  }
}

void AddReleaseCaveats(const Objects& setup, std::vector<Caveat>& caveats) {
  std::set<std::string> gates;
  std::set<std::string> versions;
  for (const kueue::Config& config : setup.kueue_configs) AddGates(config.gates, gates);
  for (const kueue::Controller& controller : setup.kueue_controllers) {
    AddGates(controller.gates, gates);
    std::string_view version = controller.version;
    ConsumePrefix(version, "v");
    if (!ConsumePrefix(version, kKueueRelease) || !version.starts_with('.')) {
      versions.insert(controller.version);
    }
  }
  for (const std::string& version : versions) {
    caveats.push_back(
        {Confidence::kMedium, {"caveat.kueue-version", {{"version", version}, {"release", kKueueRelease}}}});
  }
  if (!gates.empty()) {
    caveats.push_back(
        {Confidence::kLow, {"caveat.kueue-gates", {{"names", Join({gates.begin(), gates.end()}, ", ")}}}});
  }
  if (setup.kueue_configs.empty()) caveats.push_back({Confidence::kMedium, {"caveat.kueue-defaults"}});
}

std::vector<std::string> UnmodelledIn(const volcano::Config& config) {
  using enum volcano::PluginName;
  std::vector<std::string> names = config.unmodelled;
  if (!config.Uses(kPredicates)) names.emplace_back("-predicates");
  if (config.Uses(kProportion) && config.Uses(kCapacity)) names.emplace_back("proportion + capacity");
  return names;
}

// The others change who is admitted. These change only what happens to a workload afterwards.
bool ActsAfterAdmission(Feature feature) {
  return feature == Feature::kAdmissionChecks || feature == Feature::kExecutionTime ||
         feature == Feature::kNodeReplacement || feature == Feature::kBlockedAdmission;
}

}  // namespace

void NoteCaveats(const std::vector<Caveat>& caveats, Notes& notes) {
  for (const auto& [confidence, message] : caveats) {
    if (message.id == "caveat.kueue-defaults" || message.id == "caveat.volcano-defaults") {
      notes.Chose(message.id, {});
    } else if (message.id == "caveat.volcano") {
      notes.Assume(message.id);
    } else {
      notes.Warn(message.id, message.arguments);
    }
  }
}

std::vector<Caveat> KueueCaveats(const Objects& setup, const std::vector<const Job*>& work) {
  std::vector<Caveat> caveats;
  if (setup.cluster_queues.empty()) return caveats;
  AddReleaseCaveats(setup, caveats);
  std::map<Feature, std::vector<std::string>> users;
  for (const kueue::Config& config : setup.kueue_configs) {
    for (const Feature feature : config.features) users[feature].emplace_back("Configuration");
  }
  bool selects_by_label = false;
  for (const kueue::ClusterQueue& queue : setup.cluster_queues) {
    for (const Feature feature : queue.features) users[feature].push_back(queue.meta.name);
    for (const Requirement& each : queue.namespaces.value_or(LabelSelector()).requirements) {
      selects_by_label |= each.key != "kubernetes.io/metadata.name";
    }
  }
  for (const Job* job : work) {
    for (const Feature feature : job->features) users[feature].push_back(job->meta.ns + "/" + job->meta.name);
  }
  for (const auto& [feature, names] : users) {
    caveats.push_back(
        {ActsAfterAdmission(feature) ? Confidence::kMedium : Confidence::kLow,
         {"caveat.feature", {{"feature", TermOf("feature", feature)}, {"names", JoinSome(names)}}}});
  }
  if (selects_by_label && !setup.Listed("Namespace")) {
    caveats.push_back({Confidence::kLow, {"caveat.no-namespaces"}});
  }
  return caveats;
}

std::vector<Caveat> VolcanoCaveats(const Objects& setup, const Objects& live,
                                   const std::vector<const Job*>& work) {
  if (!setup.HasVolcano()) return {};
  std::vector<Caveat> caveats = {{Confidence::kMedium, {"caveat.volcano"}}};
  const auto add_named = [&](Confidence confidence, const char* id, const std::vector<std::string>& names) {
    if (!names.empty()) caveats.push_back({confidence, {id, {{"names", JoinSome(names)}}}});
  };
  if (setup.volcano_configs.empty()) caveats.push_back({Confidence::kMedium, {"caveat.volcano-defaults"}});
  for (const volcano::Config& config : setup.volcano_configs) {
    add_named(Confidence::kLow, "caveat.volcano-settings", UnmodelledIn(config));
  }
  std::vector<std::string> unread;
  for (const volcano::HyperNode& hyper : setup.hypernodes) {
    const auto is_unread = [](const std::string& pattern) { return !volcano::NamesMatching(pattern, {}); };
    if (std::ranges::any_of(hyper.node_patterns, is_unread)) unread.push_back(hyper.meta.name);
  }
  add_named(Confidence::kLow, "caveat.volcano-patterns", unread);
  std::vector<std::string> under_both;
  for (const Job* job : work) {
    const auto names_volcano = [](const PodSet& pods) {
      return pods.spec->scheduler == volcano::kSchedulerName;
    };
    const bool is_kueues = job->kind == "Workload" || job->meta.labels.Find(kQueueLabel);
    if (is_kueues && std::ranges::any_of(job->pod_sets, names_volcano))
      under_both.push_back(job->meta.ns + "/" + job->meta.name);
  }
  add_named(Confidence::kLow, "caveat.volcano-and-kueue", under_both);
  std::vector<std::string> podless;
  bool lacks_groups = false;
  for (const LiveJob& job : LiveJobsOf(live)) {
    const bool waits = job.group != nullptr && job.group->phase == volcano::Phase::kPending;
    if (waits && job.pods.empty() && job.maker == nullptr)
      podless.push_back(fmt::format("{}/{}/{}", job.ns, job.kind, job.name));
    lacks_groups |= job.kind == "PodGroup" && job.group == nullptr &&
                    SpecOf(*job.pods.front())->scheduler == volcano::kSchedulerName;
  }
  add_named(Confidence::kMedium, "caveat.volcano-podless", podless);
  if (lacks_groups && !live.Listed("PodGroup"))
    caveats.push_back({Confidence::kLow, {"caveat.volcano-no-groups"}});
  return caveats;
}

std::vector<Caveat> PlacementCaveats(const Objects& setup, const std::vector<SharedShape>& pods,
                                     bool runs_volcano) {
  std::set<std::string> schedulers;
  std::set<std::string> classes;
  bool has_volumes = false;
  bool has_claims = false;
  bool has_rough_claims = false;
  for (const SharedShape& pod : pods) {
    const PodSpec& spec = *pod->spec;
    if (!spec.scheduler.empty()) schedulers.insert(spec.scheduler);
    if (!spec.priority && !spec.priority_class.empty() && !setup.Listed("PriorityClass")) {
      classes.insert(spec.priority_class);
    }
    has_volumes |= pod->has_unchecked_volumes;
    has_claims |= !spec.claims.empty();
    has_rough_claims |= pod->claims.size() < spec.claims.size() && !pod->flaw;
    for (const ClaimNeed& claim : pod->claims) {
      has_rough_claims |= std::ranges::any_of(
          claim.requests, [](const DeviceRequest& each) { return each.selector.has_other_tests; });
    }
  }
  std::vector<Caveat> caveats;
  const auto add_named = [&](const char* id, const std::set<std::string>& names) {
    if (!names.empty()) {
      caveats.push_back({Confidence::kLow, {id, {{"names", JoinSome({names.begin(), names.end()})}}}});
    }
  };
  if (runs_volcano) schedulers.erase(std::string(volcano::kSchedulerName));
  add_named("caveat.scheduler", schedulers);
  add_named("caveat.priority-classes", classes);
  if (has_volumes) caveats.push_back({Confidence::kMedium, {"caveat.volumes"}});
  if (has_rough_claims || (has_claims && std::ranges::any_of(setup.device_slices, &DeviceSlice::overlaps))) {
    caveats.push_back({Confidence::kMedium, {"caveat.devices"}});
  }
  return caveats;
}

}  // namespace gpuplan
