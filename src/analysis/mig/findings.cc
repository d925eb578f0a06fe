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

// Empty unless the name is all-PROFILE.
std::string_view ProfileOfConfig(std::string_view name) {
  return ConsumePrefix(name, "all-") && Split(name, '.').size() == 2 ? name : "";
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
      const bool is_written =
          mig.empty() || mig == "all-disabled" || plan_.standard_configs.contains(ProfileOfConfig(mig));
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

  // Of the workloads that will hold parts of this model's GPUs.
  void CheckRoomToScale(const Stock& stock, const Candidates& candidates, const Trial& trial) {
    std::map<const Candidate*, SizeId> sizes;
    for (const StockNode& node : stock.nodes) {
      for (const GpuPod& holder : node.holders) sizes[candidates.Of(holder.pod)] = holder.size;
    }
    for (const Resize& resize : plan_.changes.resizes) {
      SizeId* size = FindOrNull(sizes, candidates.Of(resize.pods.front()));
      if (size != nullptr) *size = stock.geometry.Find(resize.size).value_or(kWhole);
    }
    const Counts spare = SpareIn(stock, trial);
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

// A name that means different counts on the cluster's models would need their PCI ids.
NameMap<int64_t> StandardConfigs(const Objects& objects) {
  NameMap<int64_t> counts;
  for (const Node& node : objects.nodes) {
    const std::string_view profile = ProfileOfConfig(node.meta.labels[kMigConfigLabel]);
    if (profile.empty()) continue;
    const int64_t count = InstancesPerGpu(ModelName(node.meta.labels[kProductLabel]), profile).value_or(0);
    int64_t& known = counts.try_emplace(std::string(profile), count).first->second;
    if (known != count) known = 0;
  }
  std::erase_if(counts, [](const auto& entry) { return entry.second == 0; });
  return counts;
}

}  // namespace gpuplan::mig
