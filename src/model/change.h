#pragma once

#include <string>
#include <variant>
#include <vector>

#include "model/objects.h"

// What a user wants to try on a cluster.
namespace gpuplan {

using Submission = std::variant<Job, kueue::Workload>;

inline const Job& JobIn(const Submission& submission) {
  return *std::visit([](const Job& job) { return &job; }, submission);
}

// [NAMESPACE/]KIND/NAME.
inline std::string ObjectName(const std::string& kind, const Metadata& meta) {
  return (meta.ns.empty() ? "" : meta.ns + "/") + kind + (meta.name.empty() ? "" : "/" + meta.name);
}

// As `kubectl apply` would take them.
struct Manifests {
  Objects setup;
  std::vector<Submission> submissions;
  std::vector<std::string> applied;  // The name of each object in the setup.
  std::vector<std::string> repeated;
  std::vector<std::string> ignored;  // The kinds that have no bearing on scheduling.
};

// A service that does not exist yet.
struct NewService {
  Job replica;  // The pods of one.
  int64_t replicas = 1;
  std::string model;
  std::optional<Autoscaler> autoscaler;
  bool is_keda = false;
  std::optional<RolloutStrategy> rollout;
};

struct NodeAddition {
  std::string like;  // A node or a pool.
  int64_t count = 0;
};

// One figure of a ClusterQueue, a Cohort, a ResourceQuota or Volcano's Queue.
struct QuotaFigure {
  std::string kind;
  std::string name;      // NAMESPACE/NAME for a ResourceQuota.
  std::string flavor;    // Empty for one too. For a Queue, the name of the field.
  std::string resource;  // Empty for a weight.
  int64_t amount = 0;

  [[nodiscard]] std::string Address() const {
    return name + (flavor.empty() ? "" : ":" + flavor) + (resource.empty() ? "" : ":" + resource);
  }
};

// NAME[:FLAVOR][:RESOURCE] and an amount, as they were typed.
struct QuotaSetting {
  std::string address;
  std::string amount;
};

struct Change {
  Manifests manifests;
  bool prunes = false;
  std::vector<QuotaSetting> quotas;
  std::vector<NodeAddition> additions;
  std::vector<std::string> drains;  // A node's name, or KEY=VALUE.

  [[nodiscard]] bool EditsSetup() const {
    return !manifests.applied.empty() || !quotas.empty() || !additions.empty() || !drains.empty();
  }
};

struct ScenarioStep {
  enum class Action { kSubmit, kFinish, kApply };

  Action action = Action::kSubmit;
  std::string name;  // For a finish, NAME or NAMESPACE/NAME.
  Manifests manifests;
};
constexpr auto NamesOf(ScenarioStep::Action) { return std::array{"submit", "finish", "apply"}; }

struct AdmissionScenario {
  std::vector<kueue::Config> config;  // At most one.
  std::vector<ScenarioStep> steps;
};

}  // namespace gpuplan
