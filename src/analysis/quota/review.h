#pragma once

#include <string>
#include <vector>

#include "analysis/queues/rivals.h"
#include "analysis/quota/quota_report.h"
#include "analysis/simulate/fates.h"

// The steps of one cluster's review, in order.
namespace gpuplan {

struct Review {
  struct Concern {
    Finding finding;
    std::vector<std::string> namespaces;  // Empty if it is the whole cluster's.

    // Says that it is about this job.
    Concern& Of(const JobName& job);
  };

  // Its subject is CLUSTER/NAME, or the cluster. Both are among its arguments.
  Concern& Find(std::string_view rule, Severity severity, const std::string& name, Arguments arguments);
  [[nodiscard]] const Finding* Found(std::string_view rule, Severity least = Severity::kNormal) const;

  const Scene& scene;
  const Twin& twin;  // As it is.
  QuotaReport report;
  std::vector<Concern> concerns;
};

// That of its queue, or else of its namespace.
bool IsRowOf(const QueueRow& row, const WaitingJob& job);
const QueueRow* RowOf(const WaitingJob& job, const Review& review);
int64_t UnitsWanted(const WaitingJob& job);

bool LooksLikeProduction(const QueueRow& row, const Review& review);

// Findings that are made for both schedulers. `cause` has the terms "setting" and "remedy".
void ReportUnreclaimable(const QueueRow& row, const WaitingJob* waiter, Arguments cause, Review& review);
void ReportIdleQuota(const WaitingJob& job, const QueueRow& row, const QueueRow& lender, int64_t unused,
                     std::string_view cause, Review& review);
void ReportBypassers(const std::string& ns, GpuCount held, const std::vector<std::string>& names,
                     const std::string& scheduler, Review& review);

void ListQueues(Review& review);
void ReviewSupply(Review& review);
void ReviewCoverage(Review& review);
void ReviewBorrowing(Review& review);
void ReviewSharing(Review& review);
void ReviewVolcano(Review& review);
void ReviewGangs(Review& review);
void ReviewLayout(Review& review);
void RunChecklist(Review& review);

}  // namespace gpuplan
