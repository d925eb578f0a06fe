#include "analysis/serving/findings.h"

#include "base/text.h"

namespace gpuplan::serving {
namespace {

std::optional<std::string_view> RuleOfRisk(const Service& service, const Prospect& prospect) {
  constexpr std::array kRules = {"", "workload-near-limit", "workload-breaks", "workload-past-limit"};
  if (prospect.headroom.risk == Severity::kNormal) return std::nullopt;
  if (prospect.breaks && prospect.breaks->stop == Stop::kLost) return "workload-stranded";
  return service.is_launch ? "launch-does-not-fit" : kRules.at(static_cast<size_t>(prospect.headroom.risk));
}

// A dip that a surge could avoid is the owner's choice. One that has no room to surge into is not.
std::optional<std::string_view> RuleOfRollout(const Prospect& prospect) {
  if (!prospect.rollout || prospect.headroom.risk >= Severity::kRisk) return std::nullopt;
  const Rollout& rollout = *prospect.rollout;
  if (rollout.outcome == Rollout::Outcome::kStalls) return "rollout-stalls";
  if (rollout.outcome == Rollout::Outcome::kDips && !rollout.has_room) return "rollout-dips";
  return std::nullopt;
}

std::optional<Finding> EvictionFinding(const std::string& cluster, const Ramp& ramp) {
  if (ramp.evicted.empty()) return std::nullopt;
  return Finding{.rule = "growth-evicts",
                 .severity = Severity::kWatch,
                 .subject = cluster,
                 .arguments = {{"count", ramp.evicted.size()}, {"names", JoinSome(Keys(ramp.evicted))}},
                 .about = {cluster}};
}

}  // namespace

Arguments WorkloadArguments(const Service& service, const std::string& cluster, const Prospect& prospect) {
  return {{"workload", service.ShortText()},
          {"subject", cluster + "/" + service.Text()},
          {"pool", cluster + "/" + service.pool},
          {"growth", Ratio{service.growth}},
          {"breaksAt", Ratio{prospect.headroom.breaks_at.value_or(0)}},
          {"constraint", TermOf("constraint", prospect.headroom.constraint.value_or(Constraint{}))},
          {"why", prospect.why},
          {"evidence", Term{"evidence.workload"}},
          {"load", prospect.load},
          {"running", service.running},
          {"placed", prospect.placed},
          {"wanted", prospect.wanted},
          {"method", TermOf("sizing", service.Sized().evidence)},
          {"unavailable", prospect.rollout.value_or(Rollout()).unavailable}};
}

std::vector<Finding> FindWorkloadRisks(const World& world, Trials& trials, const Report& report) {
  std::vector<std::pair<double, Finding>> found;
  for (size_t id = 0; id < world.services.size(); ++id) {
    const Service& service = world.services[id];
    const Entry& entry = report.entries[id];
    if (!entry.prospect || !service.is_chosen) continue;
    const Prospect& prospect = *entry.prospect;
    const auto add = [&](std::optional<std::string_view> rule, Severity severity) {
      if (!rule) return;
      found.emplace_back(prospect.headroom.order,
                         Finding{*rule, severity, entry.cluster + "/" + service.Text(),
                                 WorkloadArguments(service, entry.cluster, prospect)});
      found.back().second.about = {entry.cluster, "", service.pool, service.ns, service.name};
    };
    add(RuleOfRisk(service, prospect), prospect.headroom.risk);
    add(RuleOfRollout(prospect), Severity::kWatch);
  }
  std::ranges::stable_sort(found, {}, [](const auto& each) { return each.first; });
  std::vector<Finding> findings;
  findings.reserve(found.size() + world.sites.size());
  for (auto& [order, finding] : found) findings.push_back(std::move(finding));
  for (size_t site = 0; site < world.sites.size(); ++site) {
    if (auto finding = EvictionFinding(world.sites[site].Name(), trials.Base(site))) {
      findings.push_back(*std::move(finding));
    }
  }
  return findings;
}

}  // namespace gpuplan::serving
