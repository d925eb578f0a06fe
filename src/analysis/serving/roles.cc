#include "analysis/serving/roles.h"

#include "base/text.h"

namespace gpuplan::serving {
namespace {

bool IsOwnedBy(const Service& service, std::initializer_list<std::string_view> kinds) {
  return std::ranges::any_of(
      service.owners, [&](std::string_view owner) { return Has(kinds, owner.substr(0, owner.find('/'))); });
}

bool IsNotebook(const Service& service) {
  const Labels& labels = service.pods.front()->meta.labels;
  return IsOwnedBy(service, {"Notebook", "Workspace", "DevWorkspace", "InteractiveWorkload"}) ||
         labels.Find("notebook-name") || labels["component"] == "singleuser-server";
}

// These kinds decide it whatever else is seen: a batch job may run vLLM, and Istio counts a notebook's
// requests.
std::optional<Role> RoleOfFiniteKind(const Service& service) {
  if (IsOwnedBy(service, {"PyTorchJob", "TFJob", "MPIJob", "XGBoostJob", "PaddleJob", "JAXJob", "TrainJob",
                          "JobSet", "RayJob", "TrainingWorkload", "DistributedWorkload"})) {
    return Role::kTraining;
  }
  if (IsOwnedBy(service, {"Job", "CronJob", "Workflow", "SparkApplication", "TaskRun", "AppWrapper"})) {
    return Role::kBatch;
  }
  return IsNotebook(service) ? std::optional(Role::kNotebook) : std::nullopt;
}

std::pair<Role, Basis> RoleOf(const Service& service) {
  if (service.stated.role) return {*service.stated.role, Basis::kConfiguration};
  if (const std::optional<Role> role = RoleOfFiniteKind(service)) return {*role, Basis::kOwnerKind};
  if (service.traffic) return {Role::kServing, Basis::kRequestMetrics};
  if (service.scaler != Scaler::kNone) return {Role::kServing, Basis::kAutoscaler};
  if (service.Kind() == "LeaderWorkerSet" ||
      IsOwnedBy(service, {"Deployment", "ReplicaSet", "StatefulSet", "Rollout", "InferenceService",
                          "Revision", "RayService"})) {
    return {Role::kServing, Basis::kOwnerKind};
  }
  if (std::ranges::any_of(service.pods, &Pod::runs_model_server)) {
    return {Role::kServing, Basis::kModelServer};
  }
  return {Role::kOther, Basis::kNone};
}

void Overlay(const WorkloadRule& rule, WorkloadRule& stated) {
  stated.role = FirstOf(rule.role, stated.role);
  stated.growth = FirstOf(rule.growth, stated.growth);
  stated.max_replicas = FirstOf(rule.max_replicas, stated.max_replicas);
  if (rule.capacity || !rule.load_test.empty()) {
    stated.capacity = rule.capacity;
    stated.load_test = rule.load_test;
  }
  for (const auto bound : {&LatencyTarget::latency_seconds, &LatencyTarget::first_token_seconds,
                           &LatencyTarget::inter_token_seconds}) {
    stated.latency.*bound = FirstOf(rule.latency.*bound, stated.latency.*bound);
  }
}

}  // namespace

bool IsInScope(const Service& service, const std::string& cluster, const WorkloadScope& scope) {
  const auto is_named = [&](std::string_view owner) {
    return owner == scope.name || owner.substr(owner.find('/') + 1) == scope.name;
  };
  return (scope.cluster.empty() || scope.cluster == cluster) &&
         (scope.ns.empty() || scope.ns == service.ns) &&
         (scope.model.empty() || scope.model == service.model) &&
         (scope.name.empty() || is_named(service.name) || std::ranges::any_of(service.owners, is_named));
}

void ApplyRules(const std::vector<WorkloadRule>& rules, const std::string& cluster, Service& service) {
  // The model comes first, since other rules may choose by it.
  for (const WorkloadRule& rule : rules) {
    if (!rule.served_model.empty() && IsInScope(service, cluster, rule.scope)) {
      service.model = rule.served_model;
    }
  }
  for (const WorkloadRule& rule : rules) {
    if (IsInScope(service, cluster, rule.scope)) Overlay(rule, service.stated);
  }
  if (!service.stated.max_replicas) return;
  if (service.scaler == Scaler::kNone) service.scaler = Scaler::kConfigured;
  service.autoscaler.max_replicas = *service.stated.max_replicas;
}

bool MayServe(const Service& service) { return !RoleOfFiniteKind(service); }

void AssignRole(Service& service) { std::tie(service.role, service.basis) = RoleOf(service); }

}  // namespace gpuplan::serving
