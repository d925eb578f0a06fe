#include "sched/quota_ledger.h"

#include "base/text.h"
#include "fleet/node_match.h"

namespace gpuplan {
namespace {

bool IsBestEffort(const PodSpec& spec) {
  const auto asks = [](const Container& container) {
    return std::ranges::any_of(std::array{"cpu", "memory"}, [&](const char* name) {
      return Amount(container.requests, name) > 0 || Amount(container.limits, name) > 0;
    });
  };
  return !asks(spec.whole) && std::ranges::none_of(spec.containers, asks);
}

bool IsInScope(const Requirement& scope, const PodSpec& spec) {
  if (scope.key == "PriorityClass") {
    return Meets(scope, spec.priority_class.empty() ? std::nullopt
                                                    : std::optional<std::string_view>(spec.priority_class));
  }
  if (scope.key.ends_with("Terminating")) return spec.has_deadline != scope.key.starts_with("Not");
  if (scope.key.ends_with("BestEffort")) return IsBestEffort(spec) != scope.key.starts_with("Not");
  return scope.key == "CrossNamespacePodAffinity" &&
         std::ranges::any_of(spec.affinities, [](const PodAffinity& each) {
           return !each.peers.namespaces.empty() || each.peers.namespace_labels;
         });
}

// A quota on CPU or memory refuses a pod unless every container states that figure.
bool LeavesUnstated(std::string_view key, const PodSpec& spec) {
  const bool is_limit = ConsumePrefix(key, "limits.");
  ConsumePrefix(key, "requests.");
  if ((key != "cpu" && key != "memory") || spec.whole != Container()) return false;
  return std::ranges::any_of(spec.containers, [&](const Container& container) {
    return !container.limits.contains(key) && (is_limit || !container.requests.contains(key));
  });
}

int64_t SignedTimes(int64_t amount, int64_t count) {
  return count < 0 ? -Times(amount, -count) : Times(amount, count);
}

}  // namespace

int64_t QuotaUseOf(std::string_view key, const PodShape& shape) {
  constexpr auto kStandard = std::to_array<std::string_view>({"cpu", "memory", "ephemeral-storage"});
  if (key == "pods" || key == "count/pods") return 1;
  if (ConsumePrefix(key, "limits.")) return Has(kStandard, key) ? Amount(shape.spec->Limits(), key) : 0;
  if (ConsumePrefix(key, "requests.") || Has(kStandard, key) || key.starts_with("hugepages-")) {
    return Amount(shape.requests, key);
  }
  if (!ConsumeSuffix(key, ".deviceclass.resource.k8s.io/devices")) return 0;
  constexpr int64_t kMostInOneClaim = 32;  // What a request for all is charged.
  int64_t devices = 0;
  for (const ClaimNeed& claim : shape.claims) {
    for (const DeviceRequest& request : claim.requests) {
      if (claim.shared_name.empty() && request.device_class == key) {
        devices += request.count.value_or(kMostInOneClaim);
      }
    }
  }
  return devices;
}

bool Covers(const ResourceQuota& quota, const PodSpec& spec) {
  return std::ranges::all_of(quota.scopes, [&](const Requirement& scope) { return IsInScope(scope, spec); });
}

bool EnforcesNothing(std::string_view key) {
  return Contains(key, "/") && !key.starts_with("requests.") && !key.starts_with("count/") &&
         !Contains(key, ".k8s.io/");
}

void QuotaLedger::SetQuotas(const std::vector<ResourceQuota>& quotas) {
  for (auto& [ns, account] : accounts_) account.quotas.clear();
  for (const ResourceQuota& given : quotas) {
    Account& account = accounts_[given.meta.ns];
    ResourceQuota& quota = account.quotas.emplace_back(given);
    if (given.hard.contains("count/pods") && !given.used.contains("count/pods")) {
      quota.used["count/pods"] = std::ranges::count_if(
          account.finished, [&](const SharedSpec& spec) { return Covers(quota, *spec); });
    }

    for (const auto& [shape, pods] : account.pods) {
      if (!Covers(quota, *shape->spec)) continue;
      for (const auto& [key, hard] : quota.hard) {
        quota.used[key] += SignedTimes(QuotaUseOf(key, *shape),
                                       pods.created + (given.used.contains(key) ? 0 : pods.adopted));
      }
    }
  }
}

void QuotaLedger::Adopt(const SharedShape& shape) { ++accounts_[shape->ns].pods[shape].adopted; }

void QuotaLedger::AdoptFinished(const std::string& ns, SharedSpec spec) {
  accounts_[ns].finished.push_back(std::move(spec));
}

void QuotaLedger::Create(const SharedShape& shape, int64_t count) {
  Account& account = accounts_[shape->ns];
  account.pods[shape].created += count;
  for (ResourceQuota& quota : account.quotas) {
    if (!Covers(quota, *shape->spec)) continue;
    for (const auto& [key, hard] : quota.hard) quota.used[key] += SignedTimes(QuotaUseOf(key, *shape), count);
  }
}

QuotaLedger::Allowance QuotaLedger::Allow(const PodShape& shape, int64_t count) const {
  Allowance allowance{count};
  const Account* account = FindOrNull(accounts_, shape.ns);
  if (account == nullptr) return allowance;
  for (const ResourceQuota& quota : account->quotas) {
    if (!Covers(quota, *shape.spec)) continue;
    for (const auto& [key, hard] : quota.hard) {
      if (LeavesUnstated(key, *shape.spec)) {
        return {0, Reason{Blocker::kConfiguration,
                          {"why.quota-unstated", {{"name", quota.meta.name}, {"key", key}}}}};
      }
      const int64_t use = QuotaUseOf(key, shape);
      const int64_t used = std::max<int64_t>(0, Amount(quota.used, key));
      if (use == 0 || std::max<int64_t>(0, hard - used) / use >= allowance.count) continue;
      allowance = {std::max<int64_t>(0, hard - used) / use,
                   Reason{Blocker::kQuota,
                          {"why.resource-quota",
                           {{"name", quota.meta.name},
                            {"key", key},
                            {"hard", AmountText(key, hard)},
                            {"used", AmountText(key, used)},
                            {"wanted", AmountText(key, Times(use, count))}}}}};
    }
  }
  return allowance;
}

std::vector<ResourceQuota> QuotaLedger::Quotas() const {
  std::vector<ResourceQuota> quotas;
  for (const auto& [ns, account] : accounts_) Append(quotas, account.quotas);
  return quotas;
}

}  // namespace gpuplan
