#include "commands/assess/views.h"
#include "report/words.h"

namespace gpuplan {
namespace {

Json ObservationJson(const aicr::Observation& observation) {
  return Json::Object{{"id", observation.id},
                      {"label", Say(fmt::format("about.{}", observation.id))},
                      {"value", Json::OrNull(SeenInWords(observation.seen))},
                      {"scope", NameOf(observation.AppliesTo())},
                      {"path", observation.seen.path}};
}

Json InsightJson(const aicr::Insight& insight) {
  return Json::Object{{"id", insight.id},
                      {"title", Say(fmt::format("insight.{}", insight.id))},
                      {"statements", Json::ArrayOf(insight.observations, ObservationJson)}};
}

Json IdentityJson(const aicr::Identity& identity) {
  const auto text = [](const aicr::Seen& seen) { return Json::OrNull(seen.Text()); };
  const auto count = [](const aicr::Seen& seen) { return Json(ParseInteger(seen.Text())); };
  return Json::Object{{"provider", text(identity.provider.name)},
                      {"kubernetesVersion", text(identity.kubernetes)},
                      {"nodeCount", count(identity.nodes)},
                      {"gpuNodeCount", count(identity.gpu_nodes)},
                      {"gpuModel", text(identity.gpu_model)},
                      {"gpusOnNode", count(identity.gpus_on_node)},
                      {"totalGpus", count(identity.gpus)},
                      {"sourceNode", text(identity.source_node)},
                      {"driverVersion", text(identity.driver)},
                      {"cudaVersion", text(identity.cuda)},
                      {"os", text(identity.os)},
                      {"kernel", text(identity.kernel)},
                      {"containerRuntime", text(identity.runtime)}};
}

Json AssessedNodeJson(const aicr::NodeRow& row) {
  Json::Object json = {{"name", row.name},
                       {"gpus", row.gpus},
                       {"gpuModel", Json::OrNull(row.model)},
                       {"driver", Json::OrNull(row.driver)},
                       {"kernel", Json::OrNull(row.kernel)},
                       {"architecture", Json::OrNull(row.architecture)},
                       {"instanceType", Json::OrNull(row.instance_type)},
                       {"cordoned", row.cordoned},
                       {"health", Json::OrNull(row.health)},
                       {"outOfService", row.IsOut()},
                       {"skewed", row.is_skewed}};
  for (const aicr::Grouping by : AllOf<aicr::Grouping>())
    json.emplace_back(NameOf(by), Json::OrNull(row.Place(by)));
  return json;
}

Json NodeGroupJson(const aicr::NodeGroup& group) {
  return Json::Object{{"by", NameOf(group.by)}, {"name", group.name},        {"nodes", group.nodes},
                      {"gpus", group.gpus},     {"outOfService", group.out}, {"path", group.path}};
}

Json KeyImageJson(const aicr::KeyImage& image) {
  return Json::Object{{"component", image.component},
                      {"image", image.image},
                      {"tag", image.tag},
                      {"path", "K8s.image." + image.image}};
}

Json ReadingJson(const aicr::Entries::value_type& reading) {
  return Json::Object{
      {"path", reading.first}, {"value", reading.second}, {"scope", NameOf(aicr::ScopeOf(reading.first))}};
}

}  // namespace

std::string SeenInWords(const aicr::Seen& seen) {
  std::vector<std::string> parts;
  parts.reserve(seen.parts.size());
  for (const aicr::Seen::Part& part : seen.parts) {
    const std::string text = part.is_term ? Say(part.text) : part.text;
    parts.push_back(part.nodes ? Say("assess.on-nodes", {{"text", text}, {"count", *part.nodes}}) : text);
  }
  constexpr size_t kMostParts = 12;
  return JoinSome(parts, kMostParts);
}

std::string AssessOutline() {
  const std::string statements = "[{id label: string, value: string?, scope path: string}]";
  return R"(
    source: {name: string, fromSnapshot: boolean, apiVersion aicrVersion capturedAt: string?},
    identity: {provider kubernetesVersion gpuModel sourceNode driverVersion cudaVersion os kernel
               containerRuntime: string?, nodeCount gpuNodeCount gpusOnNode totalGpus: integer?},
    criteria: {service accelerator os intent: string?}, recipeCommand: string,
    images: [{component image tag path: string}],
    groups: [{by name path: string, nodes outOfService: integer, gpus: integer?}],
    nodes: [{name: string, gpus: integer?, cordoned: boolean?, outOfService skewed: boolean,
             gpuModel driver kernel architecture instanceType health rack block clique pool: string?}],
    lacking: [{path description: string}], readings?: [{path value scope: string}],)" +
         fmt::format("summary system: {0}, insights: [{{id title: string, statements: {0}}}]", statements);
}

Json::Object AssessJson(const AssessReport& report) {
  const aicr::Snapshot& snapshot = *report.snapshot;
  const aicr::Assessment& assessment = report.assessment;
  const aicr::Identity& identity = assessment.identity;
  const auto lacking = [](std::string_view path) {
    return Json::Object{{"path", path}, {"description", Say(fmt::format("lacking.{}", path))}};
  };
  Json::Object json = {
      {"source", Json::Object{{"name", report.name},
                              {"fromSnapshot", !snapshot.is_from_objects},
                              {"apiVersion", Json::OrNull(snapshot.api_version)},
                              {"aicrVersion", Json::OrNull(snapshot.tool_version)},
                              {"capturedAt", snapshot.taken ? Json(FormatTime(*snapshot.taken)) : Json()}}},
      {"identity", IdentityJson(identity)},
      {"criteria", Json::Object{{"service", Json::OrNull(identity.provider.service)},
                                {"accelerator", Json::OrNull(identity.accelerator)},
                                {"os", Json::OrNull(identity.os_family)},
                                {"intent", Json::OrNull(report.intent)}}},
      {"recipeCommand", report.recipe},
      {"summary", Json::ArrayOf(assessment.summary, ObservationJson)},
      {"insights", Json::ArrayOf(assessment.insights, InsightJson)},
      {"images", Json::ArrayOf(assessment.images, KeyImageJson)},
      {"system", Json::ArrayOf(assessment.system, ObservationJson)},
      {"groups", Json::LazyArrayOf(assessment.inventory.groups, NodeGroupJson)},
      {"nodes", Json::LazyArrayOf(assessment.inventory.rows, AssessedNodeJson)},
      {"lacking", Json::ArrayOf(assessment.lacking, lacking)}};
  if (report.readings) json.emplace_back("readings", Json::ArrayOf(*report.readings, ReadingJson));
  return json;
}

DataTable AssessTable(const AssessReport& report) {
  if (report.readings) {
    DataTable table{{"path", "value", "scope"}};
    for (const auto& reading : *report.readings) table.AddRow(ReadingJson(reading));
    return table;
  }
  DataTable table{{"section", "id", "label", "value", "scope", "path"}};
  const auto add = [&](std::string_view section, const std::vector<aicr::Observation>& observations) {
    for (const aicr::Observation& observation : observations) {
      table.AddRow(ObservationJson(observation));
      table.rows.back().front() = section;
    }
  };
  add("identity", report.assessment.summary);
  for (const aicr::Insight& insight : report.assessment.insights) add(insight.id, insight.observations);
  add("system", report.assessment.system);
  return table;
}

}  // namespace gpuplan
