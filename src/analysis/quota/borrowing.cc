// Idle quota that a waiting team cannot borrow.

#include <set>

#include "analysis/quota/review.h"

namespace gpuplan {
namespace {

void LiftBorrowingLimits(kueue::Quota& quota) { quota.borrowing_limit.reset(); }
void LiftLendingLimits(kueue::Quota& quota) { quota.lending_limit.reset(); }

void ForEachQuota(Objects& setup, void (*change)(kueue::Quota&)) {
  const auto in = [&](kueue::QuotaHolder& holder) {
    for (kueue::ResourceGroup& group : holder.groups) {
      for (kueue::FlavorQuotas& offer : group.flavors) std::ranges::for_each(offer.quotas, change);
    }
  };
  std::ranges::for_each(setup.cluster_queues, in);
  std::ranges::for_each(setup.cohorts, in);
}

void JoinAllTrees(Objects& setup) {
  constexpr const char* kRoot = "all queues";  // No real cohort has a space in its name.
  std::set<std::string> named;
  for (const kueue::ClusterQueue& queue : setup.cluster_queues) named.insert(queue.parent);
  for (const kueue::Cohort& cohort : setup.cohorts) named.insert(cohort.parent);
  named.erase("");
  for (const kueue::Cohort& cohort : setup.cohorts) named.erase(cohort.meta.name);
  for (const std::string& name : named) setup.cohorts.emplace_back().meta.name = name;
  const auto adopt = [&](kueue::QuotaHolder& holder) {
    holder.parent = holder.parent.empty() ? kRoot : holder.parent;
  };
  std::ranges::for_each(setup.cluster_queues, adopt);
  std::ranges::for_each(setup.cohorts, adopt);
  setup.Normalize();
}

int64_t UnusedBy(const FlavorShare& part) { return part.nominal - part.used - std::llround(part.lent); }

// The tightest of its ResourceQuotas binds.
int64_t UnusedInNamespace(const QueueRow& of, const Review& review) {
  int64_t unused = UnusedBy(of.total);
  for (const QueueRow& row : review.report.queues) {
    if (row.kind == of.kind && row.resource == of.resource && row.namespaces == of.namespaces) {
      unused = std::min(unused, UnusedBy(row.total));
    }
  }
  return unused;
}

const kueue::QuotaTree* TreeOf(const QueueRow& row, const Review& review) {
  for (const auto& [name, queue] : review.twin.Kueue().Queues()) {
    for (const kueue::QuotaNode* node = queue.node; node != nullptr; node = node->parent) {
      if (node->name == row.name && (node->queue != nullptr) == (row.kind == "ClusterQueue")) {
        return node->tree;
      }
    }
  }
  return nullptr;
}

// A limit stands within one tree, and a cohort's wall between two.
bool IsBehind(std::string_view barrier, const QueueRow& lender, const QueueRow& borrower,
              const Review& review) {
  if (barrier != "cohort" && !barrier.ends_with("-limit")) return true;
  return (TreeOf(lender, review) == TreeOf(borrower, review)) != (barrier == "cohort");
}

// The other queue, or namespace, with the most unused quota. For a queue, only in this flavor.
std::pair<const QueueRow*, int64_t> BestLender(const QueueRow& borrower, const std::string& flavor,
                                               std::string_view barrier, const Review& review) {
  std::pair<const QueueRow*, int64_t> best;
  for (const QueueRow& row : review.report.queues) {
    const bool is_other =
        row.kind == "ResourceQuota" ? row.namespaces != borrower.namespaces : &row != &borrower;
    if (!is_other || row.volcano || !IsBehind(barrier, row, borrower, review) ||
        row.resource != borrower.resource || row.flavors.empty() != borrower.flavors.empty() ||
        !row.knows_use) {
      continue;
    }
    for (const FlavorShare& part : row.flavors.empty() ? std::vector{row.total} : row.flavors) {
      const int64_t unused =
          row.flavors.empty() ? UnusedInNamespace(row, review) : std::min(part.own, UnusedBy(part));
      if ((flavor.empty() || part.flavor == flavor) && unused > best.second) best = {&row, unused};
    }
  }
  return best;
}

void ReportUnborrowable(const WaitingJob& job, const std::string& flavor, std::string_view cause,
                        Review& review) {
  const QueueRow* row = RowOf(job, review);
  const auto [lender, unused] =
      row != nullptr ? BestLender(*row, flavor, cause, review) : std::pair<const QueueRow*, int64_t>();
  if (lender == nullptr || (row->flavors.empty() && unused < UnitsWanted(job))) return;
  ReportIdleQuota(job, *row, *lender, unused, cause, review);
}

// Nobody is evicted in it, so a job that is admitted has got quota that was idle.
Objects WithoutBarrier(std::string_view barrier, Objects setup) {
  const auto lifts = [&](std::string_view one) { return barrier == one || barrier == "several"; };
  if (lifts("borrowing-limit")) ForEachQuota(setup, LiftBorrowingLimits);
  if (lifts("lending-limit")) ForEachQuota(setup, LiftLendingLimits);
  if (lifts("cohort")) JoinAllTrees(setup);
  for (kueue::ClusterQueue& queue : setup.cluster_queues) {
    queue.reclaim = queue.within_queue = queue.while_borrowing = kueue::Policy::kNever;
  }
  return setup;
}

void TryWithoutBarriers(std::vector<const WaitingJob*> blocked, Review& review) {
  std::set<std::string> reported;
  for (const std::string_view barrier : {"borrowing-limit", "lending-limit", "cohort", "several"}) {
    std::erase_if(blocked, [&](const WaitingJob* job) { return reported.contains(job->standing.queue); });
    if (blocked.empty()) return;
    const std::unique_ptr<Twin> twin = review.scene.NewTwin(WithoutBarrier(barrier, review.scene.setup));
    twin->Settle();
    for (const WaitingJob* job : blocked) {
      const TwinJob& tried = twin->Jobs()[review.scene.parties[job->party].in_twin.front()];
      const std::string flavor = FlavorGiven(tried, job->standing.resource, *twin);
      const bool finds_no_room = IsWaiting(twin->StateOf(tried)) && twin->Setup().node_pools.empty();
      if (!flavor.empty() && !finds_no_room && reported.insert(job->standing.queue).second) {
        ReportUnborrowable(*job, flavor, barrier, review);
      }
    }
  }
}

}  // namespace

void ReportIdleQuota(const WaitingJob& job, const QueueRow& row, const QueueRow& lender, int64_t unused,
                     std::string_view cause, Review& review) {
  review
      .Find("idle-quota-unborrowable", Severity::kRisk, row.name,
            {{"job", job.name.Text()},
             {"lender", lender.name},
             {"count", unused},
             {"resource", row.resource},
             {"queue", row.name},
             {"cause", Term{fmt::format("unborrowable.{}", cause)}},
             {"remedy", Term{fmt::format("unborrowable-fix.{}", cause)}}})
      .namespaces = row.namespaces;
}

void ReviewBorrowing(Review& review) {
  std::vector<const WaitingJob*> queued;
  std::set<const QueueRow*> reported;
  for (const WaitingJob& job : review.report.waiting) {
    const QueueRow* row = job.standing.blocker == Blocker::kQuota ? RowOf(job, review) : nullptr;
    if (row == nullptr || row->volcano) continue;
    if (row->kind == "ResourceQuota") {
      const bool lacks_gpus = row->pending > UnusedInNamespace(*row, review);
      if (lacks_gpus && reported.insert(row).second) ReportUnborrowable(job, "", "resource-quota", review);
    } else if (job.standing.twin_knows && job.standing.summary.id != "why.resource-quota" &&
               BestLender(*row, "", "several", review).first != nullptr) {
      queued.push_back(&job);
    }
  }
  TryWithoutBarriers(std::move(queued), review);
}

}  // namespace gpuplan
