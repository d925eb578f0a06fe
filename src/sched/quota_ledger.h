#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "sched/pod_shape.h"

namespace gpuplan {

// What one pod adds to a key.
int64_t QuotaUseOf(std::string_view key, const PodShape& shape);

// Whether the pod is in its scopes.
bool Covers(const ResourceQuota& quota, const PodSpec& spec);

// An extended resource counts only under "requests.". Its other keys are accepted, and never counted.
bool EnforcesNothing(std::string_view key);

// ResourceQuotas, which the API server checks when a pod is created.
class QuotaLedger {
 public:
  // A quota that states its use is believed. For the others, the pods are added up.
  void SetQuotas(const std::vector<ResourceQuota>& quotas);

  // A pod that is already counted in what the quotas state.
  void Adopt(const SharedShape& shape);
  // It takes nothing, but is still an object that "count/pods" counts.
  void AdoptFinished(const std::string& ns, SharedSpec spec);
  // A negative count deletes pods.
  void Create(const SharedShape& shape, int64_t count);

  struct Allowance {
    int64_t count = 0;
    std::optional<Reason> refusal;  // Of the next one, if not all are allowed.
  };
  [[nodiscard]] Allowance Allow(const PodShape& shape, int64_t count) const;

  [[nodiscard]] std::vector<ResourceQuota> Quotas() const;

 private:
  struct Pods {
    int64_t adopted = 0;
    int64_t created = 0;
  };
  struct Account {
    std::vector<ResourceQuota> quotas;
    std::map<SharedShape, Pods> pods;
    std::vector<SharedSpec> finished;
  };

  NameMap<Account> accounts_;  // By namespace.
};

}  // namespace gpuplan
