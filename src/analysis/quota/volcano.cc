// What is set up badly in Volcano's queues.

#include <set>

#include "analysis/quota/review.h"
#include "analysis/simulate/volcano_shares.h"
#include "base/text.h"

namespace gpuplan {
namespace {

std::vector<std::string> NamespacesIn(const std::string& queue, const Review& review) {
  std::set<std::string> namespaces;
  for (const TwinJob& job : review.twin.Jobs()) {
    if (job.group && job.group->spec.queue == queue) namespaces.insert(job.ns);
  }
  return {namespaces.begin(), namespaces.end()};
}

void ReportInactive(const std::string& queue, Severity severity, const Message& why, Review& review) {
  Arguments arguments = why.arguments;
  arguments.emplace_back("why", Term{std::string(why.id)});
  review.Find("queue-inactive", severity, queue, std::move(arguments)).namespaces =
      NamespacesIn(queue, review);
}

void FindInactiveVolcanoQueues(const VolcanoShares& shares, Review& review) {
  for (const size_t queue : shares.Listed()) {
    const volcano::Account& account = shares.tree.accounts[queue];
    const std::string& name = account.spec.meta.name;
    const std::optional<Message> why = review.twin.Volcano().Obstacle(name, shares.tree);
    if (!why || !account.children.empty()) continue;
    ReportInactive(name, account.spec.IsOpen() ? Severity::kCritical : Severity::kWatch, *why, review);
  }
}

void FindIgnoredSettings(const VolcanoShares& shares, Review& review) {
  using enum volcano::Sharing;
  const volcano::Sharing sharing = shares.tree.sharing;
  NameMap<std::vector<std::string>> by_field;
  for (const size_t queue : shares.Listed()) {
    const volcano::Queue& spec = shares.tree.accounts[queue].spec;
    const auto add_if = [&](bool is_ignored, const char* field) {
      if (is_ignored) by_field[field].push_back(spec.meta.name);
    };
    add_if(!spec.parent.empty() && !shares.tree.IsHierarchy(), "parent");
    add_if(spec.weight != 1 && sharing != kProportion, "weight");
    // The webhook takes no guarantee without as much deserved.
    add_if(spec.deserved != spec.guarantee && sharing != kCapacity, "deserved");
    add_if(!spec.capability.empty() && sharing == kNone, "capability");
  }
  for (const auto& [field, names] : by_field) {
    review.Find("queue-setting-ignored", Severity::kWatch, "",
                {{"field", field}, {"names", JoinSome(names)}, {"needs", Term{"setting-needs." + field}}});
  }
}

// Volcano divides all the nodes' GPUs among its queues, whoever holds them.
void FindPodsOutsideVolcano(Review& review) {
  NameMap<std::pair<GpuCount, std::vector<std::string>>> by_namespace;
  for (const TwinJob& job : review.twin.Jobs()) {
    if (job.group || job.workload || job.kind == "DaemonSet") continue;
    GpuCount held;
    for (const PodId pod : job.pods) held.Add(GpusIn(review.twin.Nodes().hosts.PodAt(pod).shape->requests));
    if (held == GpuCount()) continue;
    by_namespace[job.ns].first.Add(held);
    by_namespace[job.ns].second.push_back(NameOfJob(job).workload);
  }
  for (const auto& [ns, found] : by_namespace)
    ReportBypassers(ns, found.first, found.second, "volcano", review);
}

void FindLoansNotReturned(const QueueRow& row, const VolcanoShares& shares, Review& review) {
  constexpr std::array kOfOthers = {Blocker::kCapacity, Blocker::kFragmentation, Blocker::kQuota};
  const auto hindrance = shares.HindranceTo(shares.tree.Find(row.name).value_or(0));
  if (!hindrance || row.total.guarantee >= row.total.nominal || row.total.ceiling == 0) return;
  const auto waiter = std::ranges::find_if(review.report.waiting, [&](const WaitingJob& job) {
    return IsRowOf(row, job) && Has(kOfOthers, job.standing.blocker) && row.total.lent > 0 &&
           UnitsWanted(job) <= row.total.nominal - row.total.used;
  });
  const bool waits = waiter != review.report.waiting.end();
  if (!waits && !LooksLikeProduction(row, review)) return;
  ReportUnreclaimable(
      row, waits ? &*waiter : nullptr,
      {{"setting", TermOf("reclaim-setting", *hindrance)}, {"remedy", TermOf("reclaim-fix", *hindrance)}},
      review);
}

// Nobody is evicted in it, so a job that starts has got what was idle.
Objects WithoutVolcanoLimit(Resources volcano::Queue::* limit, const Review& review) {
  Objects setup = review.scene.setup;
  for (volcano::Queue& queue : setup.volcano_queues) (queue.*limit).clear();
  for (volcano::Config& config : setup.volcano_configs) {
    std::erase(config.actions, volcano::Action::kPreempt);
    std::erase(config.actions, volcano::Action::kReclaim);
  }
  return setup;
}

void ReportIdleBehindLimit(const WaitingJob& job, const std::string& limit, Review& review) {
  const QueueRow* own = RowOf(job, review);
  std::pair<const QueueRow*, int64_t> lender;
  for (const QueueRow& row : review.report.queues) {
    if (own == nullptr || &row == own || !row.IsVolcanoLeaf() || row.resource != own->resource) continue;
    const int64_t unused = row.total.nominal - row.total.used - std::llround(row.total.lent);
    if (unused > lender.second) lender = {&row, unused};
  }
  if (lender.first != nullptr) ReportIdleQuota(job, *own, *lender.first, lender.second, limit, review);
}

void FindIdleBehindLimits(Review& review) {
  std::set<std::string> reported;
  const auto is_blocked = [&](const WaitingJob& job) {
    return job.standing.is_volcanos && job.standing.twin_knows && job.standing.blocker == Blocker::kQuota &&
           !reported.contains(job.standing.queue);
  };
  for (const auto& [name, limit] : {std::pair("capability", &volcano::Queue::capability),
                                    std::pair("guarantee", &volcano::Queue::guarantee)}) {
    if (std::ranges::none_of(review.report.waiting, is_blocked)) return;
    const std::unique_ptr<Twin> twin = review.scene.NewTwin(WithoutVolcanoLimit(limit, review));
    twin->Settle();
    for (const WaitingJob& job : review.report.waiting) {
      const TwinJob& tried = twin->Jobs()[review.scene.parties[job.party].in_twin.front()];
      if (!is_blocked(job) || twin->StateOf(tried) != TwinJob::State::kRunning) continue;
      reported.insert(job.standing.queue);
      ReportIdleBehindLimit(job, name, review);
    }
  }
}

}  // namespace

void ReviewVolcano(Review& review) {
  if (!review.scene.setup.HasVolcano()) return;
  const VolcanoShares shares(review.twin);
  FindInactiveVolcanoQueues(shares, review);
  if (!review.scene.setup.volcano_configs.empty()) FindIgnoredSettings(shares, review);
  if (review.scene.setup.cluster_queues.empty() && !shares.Listed().empty()) FindPodsOutsideVolcano(review);
  for (const QueueRow& row : review.report.queues) {
    if (row.IsVolcanoLeaf()) FindLoansNotReturned(row, shares, review);
  }
  FindIdleBehindLimits(review);
}

}  // namespace gpuplan
