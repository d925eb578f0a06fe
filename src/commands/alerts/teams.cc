#include "commands/alerts/teams.h"

#include <map>

#include "base/text.h"
#include "fleet/owners.h"
#include "formats/metrics/promql.h"
#include "formats/metrics/subject.h"

namespace gpuplan {
namespace {

// How a controller names its pods: after itself, with this many parts added.
struct Naming {
  std::string prefix;
  std::string pattern;
  size_t parts = 0;
};

std::optional<Naming> NamingOf(const Holding& holding) {
  const auto named = [&](size_t at, std::string_view kind) {
    return at < holding.owners.size() && holding.owners[at].starts_with(kind)
               ? holding.owners[at].substr(kind.size()) + "-"
               : "";
  };
  if (!named(1, "Deployment/").empty()) {
    return Naming{named(1, "Deployment/"), "[a-z0-9]{5,10}-[a-z0-9]{5}", 2};
  }
  if (!named(0, "StatefulSet/").empty()) return Naming{named(0, "StatefulSet/"), "[0-9]+", 1};
  if (!named(0, "Job/").empty()) return Naming{named(0, "Job/"), "([0-9]+-)?[a-z0-9]{5}", 0};
  return std::nullopt;
}

bool FollowsNaming(std::string_view name, const Naming& naming) {
  if (!ConsumePrefix(name, naming.prefix) || Contains(name, ".")) return false;
  const std::vector<std::string_view> parts = Split(name, '-');
  if (naming.parts == 0) return parts.size() == 1 && name.size() == 5;
  if (naming.parts == 1) return parts.size() == 1 && std::ranges::all_of(name, IsDigit);
  return parts.size() == 2 && parts[0].size() >= 5 && parts[0].size() <= 10 && parts[1].size() == 5;
}

// Text between {{ and }}: a condition, and what it gives.
struct Branch {
  std::string condition;
  std::string result;
};

Branch Lookup(std::string_view metric, const AlertBrief& brief,
              const std::vector<std::pair<std::string, std::string>>& keys) {
  const std::string label = "label_" + MetricLabelName(brief.settings.team_label);
  std::optional<Selector> cluster = brief.view.inputs.selector;
  if (cluster) cluster->value = ReplaceAll(cluster->value, "%", "%%");
  std::vector<std::string> matchers = {label + "!=\"\""};
  std::string values;
  for (const auto& [key, value] : keys) {
    matchers.push_back(fmt::format("{}{}=%q", brief.objects.renamed_pods ? "exported_" : "", key));
    values += " " + value;
  }
  return {fmt::format("with query (printf {}{})", promql::Quote(promql::Select(metric, cluster, matchers)),
                      values),
          fmt::format("{{{{ . | first | label {} }}}}", promql::Quote(label))};
}

void AddMatches(const NameMap<std::vector<std::string>>& patterns_by_team, const std::string& subject,
                std::vector<Branch>& branches) {
  for (const auto& [team, patterns] : patterns_by_team) {
    branches.push_back(
        {fmt::format("if match {} {}", promql::Quote(fmt::format("^({})$", Join(patterns, "|"))), subject),
         TemplateLiteral(team)});
  }
}

NameMap<std::vector<std::string>> PodsByTeam(const AlertBrief& brief) {
  std::map<std::tuple<std::string, std::string, std::string>, std::vector<const Holding*>> groups;
  for (const Holding& holding : brief.holdings) {
    const bool has_own =
        holding.object != nullptr && !holding.object->meta.labels[brief.settings.team_label].empty();
    if (has_own) groups[{holding.team, holding.pod.ns, holding.workload}].push_back(&holding);
  }
  NameMap<std::vector<std::string>> patterns;
  for (const auto& [key, pods] : groups) {
    patterns[pods.front()->team].push_back(
        fmt::format("{}/({})", promql::Literal(pods.front()->pod.ns), PodPattern(pods)));
  }
  return patterns;
}

NameMap<std::vector<std::string>> NamespacesByTeam(const AlertBrief& brief) {
  NameMap<std::vector<std::string>> patterns;
  for (const Namespace& ns : brief.view.inputs.objects.namespaces) {
    const std::string team(ns.meta.labels[brief.settings.team_label]);
    if (!team.empty() && team != ns.meta.name) patterns[team].push_back(promql::Literal(ns.meta.name));
  }
  return patterns;
}

}  // namespace

std::string ExporterPattern() {
  return fmt::format(".*({}).*", Join({ExporterNames().begin(), ExporterNames().end()}, "|"));
}

std::string TemplateLiteral(const std::string& text) {
  return Contains(text, "{") ? fmt::format("{{{{ {} }}}}", promql::Quote(text)) : text;
}

std::string PodPattern(const std::vector<const Holding*>& pods) {
  std::vector<std::string> patterns;
  const bool are_all = std::ssize(pods) == pods.front()->pods_in_workload;
  for (const Holding* pod : pods) {
    const std::optional<Naming> naming = are_all ? NamingOf(*pod) : std::nullopt;
    std::vector<std::string> own;
    if (naming) own.push_back(promql::Literal(naming->prefix) + naming->pattern);
    if (!naming || !FollowsNaming(pod->pod.name, *naming)) own.push_back(promql::Literal(pod->pod.name));
    for (std::string& pattern : own) {
      if (!Has(patterns, pattern)) patterns.push_back(std::move(pattern));
    }
  }
  return Join(patterns, "|");
}

std::string TeamTemplate(const AlertBrief& brief, const LabelScheme& scheme) {
  std::string platform = TemplateLiteral(brief.settings.platform_team);
  if (scheme.pod.empty()) return platform;
  const std::string ns = "$labels." + scheme.ns;
  const std::string pod = "$labels." + scheme.pod;
  std::vector<Branch> branches = {{fmt::format("if not {}", pod), platform}};
  if (scheme.pod == "pod") {
    branches.push_back({fmt::format("if match {} {}", promql::Quote(ExporterPattern()), pod), platform});
  }
  if (brief.objects.pod_teams) {
    branches.push_back(Lookup("kube_pod_labels", brief, {{"namespace", ns}, {"pod", pod}}));
  } else {
    AddMatches(PodsByTeam(brief), fmt::format("(printf \"%s/%s\" {} {})", ns, pod), branches);
  }
  if (brief.objects.namespace_teams) {
    branches.push_back(Lookup("kube_namespace_labels", brief, {{"namespace", ns}}));
  } else {
    AddMatches(NamespacesByTeam(brief), ns, branches);
  }
  // Older Go has "else if" and no "else with", so each of those opens a block that needs an end of its own.
  std::string text;
  std::string ends;
  bool after_if = false;
  for (const Branch& branch : branches) {
    const bool is_if = branch.condition.starts_with("if");
    const bool chains = std::exchange(after_if, is_if) && is_if;
    if (!text.empty()) text += chains ? "\n{{- else " : "\n{{- else }}{{ ";
    text += fmt::format("{}{} }}}}{}", text.empty() ? "{{ " : "", branch.condition, branch.result);
    if (!chains) ends += "{{ end }}";
  }
  return fmt::format("{}\n{{{{- else }}}}{{{{ {} }}}}{}", text, ns, ends);
}

}  // namespace gpuplan
