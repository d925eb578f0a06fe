// The tree of queues, and the ResourceQuotas, with what each holds and waits for.

#include <set>

#include "analysis/quota/review.h"
#include "analysis/simulate/limits.h"
#include "analysis/simulate/quota_figures.h"
#include "analysis/simulate/volcano_figures.h"
#include "analysis/simulate/volcano_shares.h"
#include "base/text.h"
#include "fleet/layout.h"
#include "sched/kueue/share.h"

namespace gpuplan {
namespace {

using kueue::QuotaNode;

// Kueue may count GPUs under a name of the administrator's.
bool CountsGpus(std::string_view resource, const kueue::Config& config) {
  return IsGpuResource(resource) || Contains(Lower(resource), "gpu") ||
         std::ranges::any_of(config.transformations, [&](const kueue::Transformation& rule) {
           return IsGpuResource(rule.input) && rule.outputs.contains(resource);
         });
}

int64_t Spare(const QuotaNode::Cell& cell) {
  return std::max<int64_t>(0, cell.subtree - std::max(cell.usage, cell.kept));
}

// A cohort's own quota is taken first, and the rest from its children by what each has to spare.
double LentBy(const QuotaNode& node, kueue::Slot slot) {
  if (node.parent == nullptr || node.tree->has_cycle) return 0;
  double wanted = LentBy(*node.parent, slot) - static_cast<double>(node.parent->cells[slot].nominal);
  int64_t spare = 0;
  for (const QuotaNode* sibling : node.parent->children) {
    const QuotaNode::Cell& cell = sibling->cells[slot];
    wanted += static_cast<double>(std::max<int64_t>(0, cell.usage - cell.subtree));
    spare += Spare(cell);
  }
  return std::clamp(ShareOf(wanted, spare).value_or(0), 0.0, 1.0) *
         static_cast<double>(Spare(node.cells[slot]));
}

FlavorShare ShareInFlavor(const QuotaNode& node, kueue::Slot slot) {
  const QuotaNode::Cell& cell = node.cells[slot];
  FlavorShare part{.own = cell.nominal,
                   .borrowed = node.parent != nullptr ? std::max<int64_t>(0, cell.usage - cell.subtree) : 0,
                   .lent = LentBy(node, slot),
                   .borrowing_limit = cell.borrowing_limit,
                   .lending_limit = cell.lending_limit};
  for (const QuotaNode* each : node.tree->nodes) {
    if (!node.IsAtOrAbove(*each)) continue;
    part.nominal += each->cells[slot].nominal;
    part.used += each->queue != nullptr ? each->cells[slot].usage : 0;
  }
  if (node.queue != nullptr) {
    const QueueLimit::Bounds bounds = BoundsOf(*node.queue, slot);
    std::tie(part.guarantee, part.ceiling) = std::tie(bounds.guarantee, bounds.ceiling);
  }
  return part;
}

void AddFlavorShare(const FlavorShare& part, FlavorShare& sum) {
  sum.nominal += part.nominal;
  sum.own += part.own;
  sum.used += part.used;
  sum.borrowed += part.borrowed;
  sum.lent += part.lent;
  if (part.guarantee) sum.guarantee = sum.guarantee.value_or(0) + *part.guarantee;
  if (part.ceiling) sum.ceiling = sum.ceiling.value_or(0) + *part.ceiling;
}

class RowMaker {
 public:
  explicit RowMaker(Review& review) : review_(review), twin_(review.twin), board_(twin_.Kueue().State()) {
    for (size_t id = 0; id < twin_.Jobs().size(); ++id) {
      const TwinJob& job = twin_.Jobs()[id];
      by_namespace_[job.ns].push_back(id);
      if (job.workload) by_queue_[SizeOf(job, twin_).queue].push_back(id);
    }
    for (const WaitingJob& job : review.report.waiting) {
      for (const size_t id : review.scene.parties[job.party].in_twin) waits_[id] = job.standing.waited;
    }
  }

  void AddTrees() {
    std::set<const kueue::QuotaTree*> seen;
    for (const auto& [name, queue] : board_.queues) {
      if (queue.node == nullptr || !seen.insert(queue.node->tree).second) continue;
      std::set<std::string> resources;
      for (const kueue::QuotaTree::Pair& pair : queue.node->tree->pairs) {
        resources.insert(board_.resources[pair.resource]);
      }
      for (const std::string& resource : resources) {
        if (CountsGpus(resource, board_.config)) AddBranch(*queue.node->tree->nodes.front(), resource, 0);
      }
    }
  }

  void AddVolcanoQueues() {
    const VolcanoShares shares(twin_);
    std::map<size_t, std::vector<size_t>> jobs;  // By queue, with those below it.
    for (const auto& [id, gang] : twin_.Volcano().gangs) {
      for (std::optional<size_t> at = gang.queue; at; at = shares.ParentOf(*at)) jobs[*at].push_back(id);
    }
    for (const std::string& resource : shares.ResourceNames()) {
      if (!CountsGpus(resource, {})) continue;
      const std::vector<VolcanoShare> all = shares.Of(resource);
      for (const size_t queue : shares.Listed()) {
        QueueRow row = VolcanoRow(shares, queue, resource, all[queue]);
        for (const size_t id : jobs[queue]) {
          const TwinJob& job = twin_.Jobs()[id];
          AddJob(id, RequestsOf(job, twin_), row);
          if (!Has(row.namespaces, job.ns)) row.namespaces.push_back(job.ns);
        }
        review_.report.queues.push_back(std::move(row));
      }
    }
  }

  void AddResourceQuota(const ResourceQuota& quota, const ResourceQuota& as_read) {
    for (const auto& [key, hard] : quota.hard) {
      const std::string resource(ResourceOfKey(key));
      if (EnforcesNothing(key) || !CountsGpus(resource, {})) continue;
      QueueRow row{review_.scene.view.inputs.name,
                   "ResourceQuota",
                   quota.meta.ns + "/" + quota.meta.name,
                   "",
                   0,
                   resource,
                   {quota.meta.ns}};
      row.knows_use = as_read.used.contains(key) || review_.scene.live.Listed("Pod");
      row.total = {
          .nominal = hard, .own = hard, .used = Amount(quota.used, key), .guarantee = 0, .ceiling = hard};
      for (const size_t id : by_namespace_[quota.meta.ns]) {
        if (IsUnder(quota, twin_.Jobs()[id])) AddJob(id, RequestsOf(twin_.Jobs()[id], twin_), row);
      }
      review_.report.queues.push_back(std::move(row));
    }
  }

 private:
  [[nodiscard]] QueueRow VolcanoRow(const VolcanoShares& shares, size_t queue, const std::string& resource,
                                    const VolcanoShare& share) const {
    const volcano::Account& account = shares.tree.accounts[queue];
    QueueRow row{
        .cluster = review_.scene.view.inputs.name,
        .kind = kVolcanoQueueKind,
        .name = account.spec.meta.name,
        .parent = shares.ParentOf(queue) ? account.spec.parent : "",
        .resource = resource,
        .knows_use = review_.scene.live.Listed("Pod") && twin_.KnowsNodes(),
        .total = {.nominal = share.nominal.value_or(0),
                  .own = share.nominal.value_or(0),
                  .used = share.used,
                  .borrowed = share.borrowed,
                  .lent = share.lent,
                  .guarantee = share.guarantee,
                  .ceiling = share.ceiling},
        .volcano = VolcanoFacts{account.spec, shares.tree.sharing, account.children.empty(), share.deserved}};
    for (std::optional<size_t> at = shares.ParentOf(queue); at; at = shares.ParentOf(*at)) ++row.depth;
    if (shares.tree.sharing == volcano::Sharing::kProportion)
      row.weight = static_cast<double>(account.spec.weight);
    return row;
  }

  [[nodiscard]] bool IsUnder(const ResourceQuota& quota, const TwinJob& job) const {
    if (!job.pods.empty()) return Covers(quota, *twin_.Nodes().hosts.PodAt(job.pods.front()).shape->spec);
    return !job.lacks.empty() && Covers(quota, *job.lacks.front().waiting.shape->spec);
  }

  void AddJob(size_t id, const Resources& amounts, QueueRow& row) const {
    const TwinJob& job = twin_.Jobs()[id];
    if (Amount(amounts, row.resource) == 0) return;
    const bool is_queued = twin_.StateOf(job) == TwinJob::State::kQueued;
    if (!job.pods.empty()) {
      row.holders.push_back(id);
      row.use.Add(review_.scene.UseOfJob(id));
    }
    const std::optional<Duration>* waited = FindOrNull(waits_, id);
    if (waited == nullptr) return;
    int64_t wanted = is_queued || job.is_podless ? Amount(amounts, row.resource) : 0;
    for (const TwinJob::Lack& lack : job.lacks) {
      wanted +=
          Times(Amount(lack.waiting.shape->requests, row.resource), lack.waiting.count + lack.uncreated);
    }
    if (wanted == 0) return;
    row.pending += wanted;
    ++row.pending_jobs;
    row.longest_wait = std::max(row.longest_wait, *waited);
  }

  void AddJobsOf(const std::string& queue, QueueRow& row) {
    for (const size_t id : by_queue_[queue]) {
      AddJob(id, kueue::ChargedFor(RequestsOf(twin_.Jobs()[id], twin_), board_.config), row);
    }
    for (const kueue::LocalQueue& local : twin_.Setup().local_queues) {
      if (local.cluster_queue == queue && !Has(row.namespaces, local.meta.ns)) {
        row.namespaces.push_back(local.meta.ns);
      }
    }
  }

  void AddBranch(const QuotaNode& node, const std::string& resource, int depth) {
    QueueRow row{review_.scene.view.inputs.name,
                 node.queue != nullptr ? "ClusterQueue" : "Cohort",
                 node.name,
                 node.parent != nullptr ? node.parent->name : "",
                 depth,
                 resource};
    row.knows_use = review_.scene.live.Listed("Workload");
    for (kueue::Slot slot = 0; slot < node.cells.size(); ++slot) {
      const kueue::QuotaTree::Pair& pair = node.tree->pairs[slot];
      if (board_.resources[pair.resource] != resource ||
          (!node.cells[slot].listed && node.cells[slot].usage == 0)) {
        continue;
      }
      AddFlavorShare(row.flavors.emplace_back(ShareInFlavor(node, slot)), row.total);
      row.flavors.back().flavor = board_.flavor_names[pair.flavor];
    }
    if (row.flavors.empty()) return;
    if (const kueue::Share share = kueue::ShareOf(node); node.parent != nullptr) {
      row.weight = node.weight;
      if (!share.unweighted) row.fair_share = share.value / 1000;
    }
    for (const QuotaNode* each : node.tree->nodes) {
      if (each->queue != nullptr && node.IsAtOrAbove(*each)) AddJobsOf(each->name, row);
    }
    review_.report.queues.push_back(std::move(row));
    std::vector<QuotaNode*> children = node.children;
    std::ranges::stable_sort(children, {}, &QuotaNode::name);
    for (const QuotaNode* child : children) AddBranch(*child, resource, depth + 1);
  }

  Review& review_;
  const Twin& twin_;
  const kueue::Board& board_;
  NameMap<std::vector<size_t>> by_queue_;
  NameMap<std::vector<size_t>> by_namespace_;
  std::map<size_t, std::optional<Duration>> waits_;
};

}  // namespace

void ListQueues(Review& review) {
  RowMaker maker(review);
  maker.AddTrees();
  if (review.scene.setup.HasVolcano()) maker.AddVolcanoQueues();
  for (const ResourceQuota& quota : review.twin.Quotas().Quotas()) {
    maker.AddResourceQuota(quota, *FindObject(review.scene.setup.quotas, quota.meta.ns, quota.meta.name));
  }
  for (QueueRow& row : review.report.queues) row.knows_idle = review.scene.KnowsIdle();
}

}  // namespace gpuplan
