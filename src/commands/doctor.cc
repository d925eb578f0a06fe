#include "analysis/doctor.h"

#include "commands/command.h"
#include "commands/common_parameters.h"
#include "commands/outcome.h"
#include "report/words.h"

namespace gpuplan {
namespace {

// A ClusterRole with just these rights.
Json RoleGranting(const std::vector<Right>& rights) {
  std::map<std::array<std::string, 3>, Json::Array> resources;
  for (const Right& right : rights) {
    resources[{right.group, right.verb, right.name}].emplace_back(right.resource);
  }
  const auto rule_json = [](const auto& entry) {
    const auto& [group, verb, name] = entry.first;
    Json::Object rule = {{"apiGroups", Json::Array{group}}, {"resources", entry.second}};
    if (!name.empty()) rule.emplace_back("resourceNames", Json::Array{name});
    rule.emplace_back("verbs", Json::Array{verb});
    return rule;
  };
  return Json::Object{{"apiVersion", "rbac.authorization.k8s.io/v1"},
                      {"kind", "ClusterRole"},
                      {"metadata", Json::Object{{"name", "gpuplan-missing"}}},
                      {"rules", Json::ArrayOf(resources, rule_json)}};
}

Json CheckJson(const Check& check) {
  return Json::Object{{"cluster", check.cluster},
                      {"name", check.name},
                      {"status", NameOf(check.status)},
                      {"detail", Say(check.detail)}};
}

Json::Object DoctorJson(const Diagnosis& diagnosis) {
  Json::Array rights;
  Json::Array manifests;
  for (const auto& [cluster, missing] : diagnosis.missing_rights) {
    for (const Right& right : missing) {
      rights.emplace_back(Json::Object{{"cluster", cluster},
                                       {"verb", right.verb},
                                       {"apiGroup", right.group},
                                       {"resource", right.resource}});
    }
    manifests.push_back(RoleGranting(missing));
  }
  return {{"checks", Json::ArrayOf(diagnosis.checks, CheckJson)},
          {"missingRights", rights},
          {"manifests", manifests}};
}

DataTable DoctorTable(const Diagnosis& diagnosis) {
  DataTable table{.keys = {"cluster", "name", "status", "detail"}};
  for (const Check& check : diagnosis.checks) table.AddRow(CheckJson(check));
  return table;
}

Document DoctorDocument(const Diagnosis& diagnosis, const View& view) {
  constexpr std::array kTones = {Tone::kGood, Tone::kWatch, Tone::kBad};
  Table checks{{{Say("column.check")}, {Say("column.status")}, {Say("column.detail")}}};
  const std::string* cluster = nullptr;
  for (const Check& check : diagnosis.checks) {
    if (cluster == nullptr || *cluster != check.cluster) checks.rows.push_back({{check.cluster}});
    cluster = &check.cluster;
    const Span status{Say(TermOf("status", check.status)), kTones.at(static_cast<size_t>(check.status))};
    checks.rows.push_back({{Say(fmt::format("check.{}", check.name)), status, Say(check.detail)}, 1});
  }
  Document document{.title = Say("doctor.title"), .sections = {{.blocks = {std::move(checks)}}}};
  ItemList findings;
  for (const Finding& finding : view.findings) findings.items.push_back(FindingItem(finding));
  if (!findings.items.empty()) document.sections.push_back({Say("report.findings"), {std::move(findings)}});
  for (const auto& [name, missing] : diagnosis.missing_rights) {
    document.sections.push_back(
        {Say("doctor.role", {{"cluster", name}}),
         {Paragraph{.body = Say("doctor.role-help")}, Code{"yaml", ToYamlText(RoleGranting(missing))}}});
  }
  return document;
}

Result<Answer> RunDoctor(const Request& request) {
  ASSIGN_OR_RETURN(
      const auto fleet,
      request.load({.demand = true, .survey = true, .scheduling = true, .statements = true, .setup = true}));
  const auto diagnosis = std::make_shared<const Diagnosis>(
      Diagnose(fleet->clusters, fleet->unread, request.settings, fleet->clock));
  Answer answer{.fleet = fleet,
                .findings = diagnosis->findings,
                .json = [=] { return DoctorJson(*diagnosis); },
                .document = [=](const View& view) { return DoctorDocument(*diagnosis, view); },
                .table = [=] { return DoctorTable(*diagnosis); }};
  if (fleet->clusters.empty()) {
    answer.unjudged = Unjudged{{"doctor.none-read"}, {"doctor.none-read-remedy"}};
  }
  return answer;
}

}  // namespace

Command DoctorCommand() {
  return {
      .name = "doctor",
      .kind = "Doctor",
      .summary = "What can and cannot be seen in each cluster, and how to fix it",
      .examples = {"gpuplan doctor --all-contexts", "gpuplan doctor --as system:serviceaccount:ops:gpuplan"},
      .parameters = FilterParameters({"cluster"}),
      .long_lists = {"checks", "findings"},
      .outline = R"(checks: [{cluster name status detail: string}], manifests: [object],
                    missingRights: [{cluster verb apiGroup resource: string}])",
      .run = RunDoctor,
      .is_about_gpus = true};
}

}  // namespace gpuplan
