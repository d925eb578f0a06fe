#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/quota_plan/effects.h"
#include "commands/command.h"

namespace gpuplan::replay {

enum class QueueSystem { kKueue, kVolcano };
constexpr auto NamesOf(QueueSystem) { return std::array{"kueue", "volcano"}; }

enum class PlanBasis { kJobs, kUsage, kShares };
constexpr auto NamesOf(PlanBasis) { return std::array{"jobs", "usage", "shares"}; }

// The cohort, or the parent queue, of all teams.
constexpr const char* kPoolName = "gpu-pool";

// What a plan's manifests need beyond its figures.
struct ManifestBrief {
  QueueSystem system = QueueSystem::kKueue;
  std::vector<TraceNode> nodes;
  std::set<std::string> known_namespaces;  // Which are not to be made.
  std::set<std::string> other_resources;   // That jobs ask for beside GPUs.
};
Json::Array QuotaManifests(const QuotaPlan& plan, const ManifestBrief& brief);
std::string ManifestsYaml(const Json::Array& manifests);

struct TriedPlan {
  QueueSystem system = QueueSystem::kKueue;
  PlanBasis basis = PlanBasis::kJobs;
  QuotaPlan plan;
  Json::Array manifests;
  NameMap<double> quotas_today;
  std::optional<Time> until;
  std::vector<PolicyResult> replays;  // The plan's last, after today's if that is known.
  std::optional<UsageVerdict> usage;

  // Null where that was not replayed, or the team has no job.
  [[nodiscard]] const Figures* Today(const PlannedTeam& team) const;
  [[nodiscard]] const Figures* Planned(const PlannedTeam& team) const;
  [[nodiscard]] const Blocked* BlockedOf(const PlannedTeam& team, Shortfall UsageVerdict::* side) const;
  [[nodiscard]] std::optional<Effect> EffectOf(const PlannedTeam& team) const;
};

std::string QuotaPlanOutline();
Json::Object QuotaPlanJson(const TriedPlan& report);
DataTable QuotaPlanTable(const TriedPlan& report);
Document QuotaPlanDocument(const TriedPlan& report, const std::vector<Finding>& findings);

}  // namespace gpuplan::replay
