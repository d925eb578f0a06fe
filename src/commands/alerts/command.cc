#include "commands/command.h"

#include "analysis/waste/object_survey.h"
#include "commands/alerts/rules.h"
#include "commands/common_parameters.h"
#include "commands/service/digest.h"
#include "report/words.h"

namespace gpuplan {
namespace {

enum class RuleKind { kRules, kPrometheusRule };
constexpr auto NamesOf(RuleKind) { return std::array{"rules", "PrometheusRule"}; }

struct RuleGroup {
  std::string cluster;
  std::vector<AlertRule> rules;
};

struct AlertPlan {
  RuleKind kind = RuleKind::kRules;
  std::string ns;
  Labels labels;
  std::vector<RuleGroup> groups;
  bool is_demo = false;
};

Json LabelsJson(const Labels& labels) {
  const std::vector<Labels::Entry> entries = labels.Entries();
  return Json::Object(entries.begin(), entries.end());
}

Json RuleJson(const AlertRule& rule) {
  Json::Object json = {{"alert", rule.name}, {"expr", rule.expression}};
  if (rule.pending) json.emplace_back("for", FormatDuration(*rule.pending));
  Append(json, {{"labels", LabelsJson(rule.labels)}, {"annotations", LabelsJson(rule.annotations)}});
  return json;
}

Json GroupJson(const RuleGroup& group) {
  return Json::Object{{"name", "gpuplan-" + group.cluster}, {"rules", Json::ArrayOf(group.rules, RuleJson)}};
}

// Context names may hold anything, and two may differ only in what an object's name may not.
std::string RuleObjectName(const std::string& cluster) {
  constexpr size_t kLongest = 200;
  std::string name = "gpuplan-";
  for (const char c : Lower(cluster.substr(0, kLongest))) {
    if (IsLetter(c) || IsDigit(c) || !name.ends_with('-')) name += IsLetter(c) || IsDigit(c) ? c : '-';
  }
  name.erase(name.find_last_not_of('-') + 1);
  return name == "gpuplan-" + cluster ? name : name + "-" + Digest(cluster).substr(0, 6);
}

Json::Array AlertManifests(const AlertPlan& plan) {
  if (plan.groups.empty()) return {};
  if (plan.kind == RuleKind::kRules) return {Json::Object{{"groups", Json::ArrayOf(plan.groups, GroupJson)}}};
  Json::Array manifests;
  for (const RuleGroup& group : plan.groups) {
    Json::Object metadata = {{"name", RuleObjectName(group.cluster)}};
    if (!plan.ns.empty()) metadata.emplace_back("namespace", plan.ns);
    if (plan.labels != Labels()) metadata.emplace_back("labels", LabelsJson(plan.labels));
    manifests.emplace_back(Json::Object{{"apiVersion", "monitoring.coreos.com/v1"},
                                        {"kind", "PrometheusRule"},
                                        {"metadata", metadata},
                                        {"spec", Json::Object{{"groups", Json::Array{GroupJson(group)}}}}});
  }
  return manifests;
}

std::string ManifestText(const AlertPlan& plan) {
  std::vector<std::string> documents;
  for (const Json& manifest : AlertManifests(plan)) documents.push_back(ToYamlText(manifest));
  return (plan.is_demo ? "# " + Say("note.demo") + "\n" : "") + Join(documents, "---\n");
}

Json::Array AlertRows(const AlertPlan& plan) {
  Json::Array rows;
  for (const RuleGroup& group : plan.groups) {
    for (const AlertRule& rule : group.rules) {
      rows.emplace_back(Json::Object{
          {"cluster", group.cluster}, {"alert", rule.name}, {"severity", rule.labels["severity"]}});
    }
  }
  return rows;
}

DataTable AlertTable(const AlertPlan& plan) {
  DataTable table{.keys = {"cluster", "alert", "severity"}};
  for (const Json& row : AlertRows(plan)) table.AddRow(row);
  return table;
}

Result<AlertPlan> AlertPlanFrom(const Values& values) {
  AlertPlan plan{.ns = values.Text("rule-namespace")};
  ASSIGN_OR_RETURN(plan.kind, values.Parse("kind", ParseName<RuleKind>));
  if (!plan.ns.empty() && !IsNamespaceName(plan.ns)) {
    return BadInput(fmt::format("--rule-namespace: \"{}\" is not a namespace's name", Excerpt(plan.ns)),
                    "Use lower-case letters, digits and hyphens.");
  }
  for (const std::string& text : values.All("rule-label")) {
    const ForCluster parts = ForCluster::Split(text, text.find('='));
    if (parts.cluster.empty()) {
      return BadInput(fmt::format("--rule-label: \"{}\" is not a label", Excerpt(text)),
                      "Write it as KEY=VALUE.");
    }
    plan.labels.Add(parts.cluster, parts.value);
  }
  if (plan.kind == RuleKind::kRules && (values.Given("rule-namespace") || values.Given("rule-label"))) {
    return BadInput("a plain rule file has no namespace and no labels", "Add --kind PrometheusRule.");
  }
  return plan;
}

std::vector<AlertRule> RulesFor(const ClusterView& view, const Settings& settings, Time clock, Notes& notes) {
  AlertBrief brief{view, settings, clock, FindHoldings(view, settings)};
  if (const Result<ObjectSurvey> survey = SurveyObjects(*view.history, clock, settings)) {
    brief.objects = *survey;
  } else {
    notes.Gap(survey.error().In("reading kube-state-metrics"));
  }
  std::vector<AlertRule> rules = WriteAlertRules(brief, notes);
  if (rules.empty()) {
    notes.Gap("note.alerts-no-metrics");
    return rules;
  }
  if (!brief.objects.pod_teams || !brief.objects.namespace_teams) {
    notes.Assume("note.alerts-teams-written", {{"label", settings.team_label}});
  }
  notes.Assume("note.alerts-exemptions");
  return rules;
}

Result<Answer> RunPlanAlerts(const Request& request) {
  Settings settings = request.settings;
  ASSIGN_OR_RETURN(settings.thresholds, IdleRuleFrom(request.values, settings.thresholds));
  ASSIGN_OR_RETURN(AlertPlan planned, AlertPlanFrom(request.values));
  ASSIGN_OR_RETURN(const auto fleet, request.load({.autoscalers = true, .label_schemes = true}));
  planned.is_demo = fleet->is_demo;
  Answer answer{.fleet = fleet};
  for (const ClusterView& view : fleet->clusters) {
    Notes notes(view.cluster.name);
    std::vector<AlertRule> rules = RulesFor(view, settings, fleet->clock.value_or(Time()), notes);
    if (!rules.empty() && fleet->clusters.size() > 1 && !view.inputs.selector) {
      notes.Warn("note.alerts-own-store");
    }
    if (!rules.empty()) planned.groups.push_back({view.cluster.name, std::move(rules)});
    Append(answer.notes, notes.Take());
  }
  if (planned.groups.empty()) answer.unjudged = Unjudged{{"alerts.none"}, {"alerts.none-remedy"}};
  const auto plan = std::make_shared<const AlertPlan>(std::move(planned));
  answer.manifests = [=] { return ManifestText(*plan); };
  answer.json = [=] {
    return Json::Object{{"alerts", AlertRows(*plan)}, {"manifests", AlertManifests(*plan)}};
  };
  answer.table = [=] { return AlertTable(*plan); };
  answer.document = [=](const View& /*view*/) {
    return Document{.title = Say("alerts.title"),
                    .sections = {{.blocks = {Code{"yaml", ManifestText(*plan)}}}}};
  };
  return answer;
}

}  // namespace

Command PlanAlertsCommand() {
  std::vector<Parameter> parameters =
      InGroup("Rules", {{.name = "kind",
                         .value_name = "KIND",
                         .help = "rules for a plain rule file, or PrometheusRule",
                         .fallback = "rules",
                         .remote = true},
                        {.name = "rule-namespace",
                         .value_name = "NAME",
                         .help = "The PrometheusRule's namespace",
                         .remote = true},
                        {.name = "rule-label",
                         .value_name = "KEY=VALUE",
                         .help = "A label that your Prometheus selects rules by",
                         .kind = Parameter::Kind::kRepeated,
                         .remote = true}});
  Append(parameters, IdleRuleParameters());
  Append(parameters, FilterParameters({"cluster"}));
  return {.name = "plan alerts",
          .kind = "AlertPlan",
          .summary = "Prometheus rules for idle holders, faults, hangs and lost metrics",
          .examples = {"gpuplan plan alerts --out gpu-rules.yaml",
                       "gpuplan plan alerts --kind PrometheusRule --rule-label release=monitoring"},
          .parameters = std::move(parameters),
          .outline = "alerts: [{cluster alert severity: string}], manifests: [object]",
          .run = RunPlanAlerts,
          .is_about_gpus = true};
}

}  // namespace gpuplan
