#include "analysis/replay/results.h"

namespace gpuplan::replay {
namespace {

constexpr double kNotableWaitSeconds = 3600;

Duration AsDuration(double seconds) { return std::chrono::seconds(static_cast<int64_t>(seconds)); }

// The first regime's, with the same policy if it has that. Null for one of those itself.
const PolicyResult* TodaysFor(const PolicyResult& result, const std::vector<PolicyResult>& results) {
  if (result.regime == results.front().regime) return nullptr;
  const PolicyResult& same = *std::ranges::find(results, result.policy, &PolicyResult::policy);
  return same.regime == results.front().regime ? &same : &results.front();
}

void FindUnstarted(const PolicyResult& result, const PolicyResult* today, std::vector<Finding>& findings) {
  for (size_t i = 0; i < result.tenants.size(); ++i) {
    const Figures& tenant = result.tenants[i];
    if (tenant.Unstarted() == 0) continue;
    const bool is_new = today != nullptr && tenant.Unstarted() > today->tenants[i].Unstarted();
    findings.push_back({"replay-never-starts",
                        is_new ? Severity::kRisk : Severity::kWatch,
                        result.name + "/" + tenant.tenant,
                        {{"policy", result.name},
                         {"tenant", tenant.tenant},
                         {"count", tenant.Unstarted()},
                         {"jobs", tenant.jobs},
                         {"name", tenant.first_unstarted},
                         {"unadmitted", tenant.not_admitted},
                         {"roomless", tenant.without_room}}});
  }
}

void FindLongerWaits(const PolicyResult& result, const PolicyResult& today, std::vector<Finding>& findings) {
  for (size_t i = 0; i < result.tenants.size(); ++i) {
    const std::optional<Waits>& before = today.tenants[i].waits;
    const std::optional<Waits>& after = result.tenants[i].waits;
    if (!before || !after || after->p95 < std::max(2 * before->p95, before->p95 + kNotableWaitSeconds)) {
      continue;
    }
    findings.push_back({"replay-waits-longer",
                        Severity::kWatch,
                        result.name + "/" + result.tenants[i].tenant,
                        {{"policy", result.name},
                         {"tenant", result.tenants[i].tenant},
                         {"other", today.name},
                         {"before", AsDuration(before->p95)},
                         {"after", AsDuration(after->p95)}}});
  }
}

}  // namespace

std::vector<Finding> FindReplayFaults(const std::vector<PolicyResult>& results) {
  std::vector<Finding> findings;
  for (const PolicyResult& result : results) {
    const PolicyResult* today = TodaysFor(result, results);
    FindUnstarted(result, today, findings);
    if (today != nullptr) FindLongerWaits(result, *today, findings);
    if (result.deadlocks == 0) continue;
    findings.push_back({"replay-deadlocks",
                        Severity::kWatch,
                        result.name,
                        {{"policy", result.name},
                         {"count", result.deadlocks},
                         {"hours", std::llround(result.partial_gpu_hours)}}});
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  return findings;
}

}  // namespace gpuplan::replay
