#include "analysis/mig/findings.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "fleet/node_match.h"
#include "model/catalogue.h"
#include "model/job.h"
#include "sched/live_jobs.h"

namespace gpuplan::mig {
namespace {

using NameSet = std::set<std::string>;

// What NVIDIA's all-PROFILE and all-balanced put on each GPU. Empty for any other name.
NameMap<int64_t> StandardSlices(std::string_view config, std::string_view model) {
  NameMap<int64_t> slices;
  if (config == "all-balanced") {
    for (const MigProfile& profile : MigProfiles(model)) {
      if (slices.empty()) slices[profile.name] = 2;
      if (profile.name.starts_with("2g.") || profile.name.starts_with("3g.")) slices[profile.name] = 1;
    }
  } else if (ConsumePrefix(config, "all-") && Split(config, '.').size() == 2) {
    if (const std::optional<int> count = InstancesPerGpu(model, config)) slices[std::string(config)] = *count;
  }
  return slices;
}

class Reviewer {
 public:
  Reviewer(const ClusterPlan& plan, const Objects& objects) : plan_(plan), objects_(objects) {}

  void CheckIsolation() {
    Report("time-slicing-no-isolation", Severity::kWatch, Recut(Sharing::kTimeSlicing));
  }

  void CheckSingleStrategy() { Report("mig-single-strategy", Severity::kWatch, Recut(Sharing::kSingle)); }

  // The operator takes one ConfigMap of each kind, so ours replaces the one that other nodes' labels refer
  // to.
  void CheckOtherConfigs() {
    const bool slices_time = !Recut(Sharing::kTimeSlicing).empty();
    bool cuts = false;
    for (const Drain& drain : plan_.changes.drains) {
      cuts |= drain.is_recut && drain.sharing != Sharing::kTimeSlicing;
    }
    NameSet missing;
    for (const Node& node : objects_.nodes) {
      const Labels& labels = node.meta.labels;
      const std::string_view mig = labels[kMigConfigLabel];
      const bool is_written = mig.empty() || mig == "all-disabled" || plan_.standard_configs.contains(mig);
      if (cuts && !is_written) missing.emplace(mig);
      if (!slices_time) continue;
      const std::string_view plugin = labels[kPluginConfigLabel];
      if (!plugin.empty() || ParseInteger(labels[kReplicasLabel]) > 1)
        missing.emplace(plugin.empty() ? "default" : plugin);
    }
    Report("mig-configs-to-copy", Severity::kRisk, missing);
  }

  void CheckQuotas() {
    NameSet limited;
    for (const Resize& resize : plan_.changes.resizes) {
      const auto limits_it = [&](const ResourceQuota& quota) {
        return quota.meta.ns == resize.ns && (quota.hard.contains("requests." + resize.from_resource) ||
                                              quota.hard.contains("requests." + resize.resource));
      };
      const Pod& pod = *resize.pods.front();
      const bool is_queued = pod.meta.labels.Find(kQueueLabel) || !SpecOf(pod)->kueue_workload.empty();
      if (is_queued || std::ranges::any_of(objects_.quotas, limits_it))
        limited.insert(resize.ns + "/" + resize.workload);
    }
    Report("mig-quota-to-update", Severity::kWatch, limited);
  }

  // Of the workloads that get parts of this model's GPUs, or keep theirs with fewer to spare.
  void CheckRoomToScale(const Stock& stock, const Candidates& candidates, const Trial& trial) {
    std::map<const Candidate*, SizeId> sizes;
    const Counts spare = SpareIn(stock, trial);
    const Counts spare_now = stock.Unheld();
    for (const StockNode& node : stock.nodes) {
      for (const GpuPod& holder : node.holders) {
        const bool loses_room = spare[holder.size] < spare_now[holder.size];
        sizes[candidates.Of(holder.pod)] = loses_room ? holder.size : kWhole;
      }
    }
    for (const Resize& resize : plan_.changes.resizes) {
      SizeId* size = FindOrNull(sizes, candidates.Of(resize.pods.front()));
      if (size != nullptr) *size = stock.geometry.Find(resize.size).value_or(kWhole);
    }
    for (const Candidate& candidate : candidates.All()) {
      const SizeId* size = FindOrNull(sizes, &candidate);
      if (size == nullptr || *size == kWhole || !candidate.is_shown) continue;
      const Holding& first = candidate.First();
      const int64_t more = MostReplicas(first) - std::ssize(candidate.pods);
      if (more * std::ssize(first.devices) <= spare[*size]) continue;
      findings_.push_back({"mig-no-room-to-scale",
                           Severity::kWatch,
                           fmt::format("{}/{}/{}", plan_.cluster, first.pod.ns, first.workload),
                           {{"more", more}, {"spare", spare[*size]}, {"size", stock.SizeName(*size)}},
                           first.team,
                           first.contact});
    }
  }

  std::vector<Finding> Take() { return std::move(findings_); }

 private:
  static Counts SpareIn(const Stock& stock, const Trial& trial) {
    Counts spare{};
    for (SizeId size = 0; size < stock.geometry.Sizes().size(); ++size) {
      const Labels labels = stock.LabelsOf(size);
      const std::string resource = stock.ResourceOf(size);
      for (const StockNode& node : stock.nodes) {
        const std::string& name = node.node->meta.name;
        if (HasLabels(trial.NodeNamed(name).meta.labels, labels)) spare[size] += trial.Free(name, resource);
      }
    }
    return spare;
  }

  [[nodiscard]] int64_t MostReplicas(const Holding& pod) const {
    const auto namespace_of = [](const Autoscaler& each) -> std::string_view { return each.meta.ns; };
    for (const Autoscaler& each :
         std::ranges::equal_range(objects_.autoscalers, pod.pod.ns, {}, namespace_of)) {
      if (Has(pod.owners, each.target.KindAndName())) return each.max_replicas;
    }
    return 0;
  }

  // The nodes that will be divided in this way.
  [[nodiscard]] NameSet Recut(Sharing sharing) const {
    NameSet nodes;
    for (const Drain& drain : plan_.changes.drains) {
      if (drain.sharing == sharing && (!drain.cut.empty() || drain.replicas > 1))
        nodes.insert(drain.node->meta.name);
    }
    return nodes;
  }

  void Report(std::string_view rule, Severity severity, const NameSet& names) {
    constexpr size_t kMostNames = 8;
    if (names.empty()) return;
    findings_.push_back(
        {rule,
         severity,
         plan_.cluster,
         {{"count", names.size()}, {"names", JoinSome({names.begin(), names.end()}, kMostNames)}}});
  }

  const ClusterPlan& plan_;
  const Objects& objects_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> PlanFindings(const ClusterPlan& plan, const std::vector<Stock>& stocks,
                                  const Candidates& candidates, const Trial& trial, const Objects& objects) {
  Reviewer reviewer(plan, objects);
  reviewer.CheckOtherConfigs();
  reviewer.CheckIsolation();
  reviewer.CheckSingleStrategy();
  reviewer.CheckQuotas();
  for (size_t i = 0; i < stocks.size(); ++i) {
    if (plan.models[i].Freed() > 0) reviewer.CheckRoomToScale(stocks[i], candidates, trial);
  }
  return reviewer.Take();
}

// A name that means different slices on the cluster's models would need their PCI ids.
UniformConfigs StandardConfigs(const Objects& objects) {
  UniformConfigs configs;
  for (const Node& node : objects.nodes) {
    const std::string_view name = node.meta.labels[kMigConfigLabel];
    const NameMap<int64_t> slices = StandardSlices(name, ModelName(node.meta.labels[kProductLabel]));
    NameMap<int64_t>& known = configs.try_emplace(std::string(name), slices).first->second;
    if (known != slices) known.clear();
  }
  std::erase_if(configs, [](const auto& entry) { return entry.second.empty(); });
  return configs;
}

}  // namespace gpuplan::mig
