#include "commands/diff/views.h"
#include "report/words.h"

namespace gpuplan {
namespace {

Json DifferenceJson(const aicr::Difference& difference) {
  return Json::Object{
      {"cluster", Json::OrNull(difference.cluster)},
      {"path", difference.path},
      {"name", DifferenceName(difference)},
      {"group", NameOf(difference.area)},
      {"groupTitle", Say(TermOf("area", difference.area))},
      {"severity", NameOf(difference.severity)},
      {"change", NameOf(difference.How())},
      {"harmless", difference.excuse == aicr::Excuse::kNone ? Json() : Json(NameOf(difference.excuse))},
      {"values", Json::ArrayOf(difference.values)},
      {"oddOneOut", difference.OddOneOut()},
      {"nodes", Json::ArrayOf(difference.nodes)}};
}

Json StateJson(const AssessedState& state) {
  const aicr::Snapshot& first = *state.clusters.front();
  return Json::Object{{"name", state.name},
                      {"capturedAt", first.taken ? Json(FormatTime(*first.taken)) : Json()},
                      {"sourceNode", Json::OrNull(first.source_node)}};
}

}  // namespace

std::string DifferenceName(const aicr::Difference& difference) {
  return difference.area == aicr::Area::kSummary ? Say("about." + difference.path) : difference.path;
}

std::string DiffOutline() {
  return R"(
    inputs: [{name: string, capturedAt sourceNode: string?}],
    summary: {added removed changed counters meaningful: integer},
    changes: [{path name group groupTitle severity change: string, cluster harmless: string?, values: [string?],
               oddOneOut: integer?, nodes: [string]}])";
}

Json::Object DiffJson(const DiffReport& report) {
  Json::Object summary;
  for (const aicr::Shift shift : AllOf<aicr::Shift>()) {
    summary.emplace_back(NameOf(shift), report.readings.at(static_cast<size_t>(shift)));
  }
  Append(summary, {{"counters", report.counters}, {"meaningful", report.meaningful}});
  return {{"inputs", Json::ArrayOf(report.states, StateJson)},
          {"summary", std::move(summary)},
          {"changes", Json::LazyArrayOf(report.differences, DifferenceJson)}};
}

DataTable DiffTable(const DiffReport& report) {
  DataTable table{{"cluster", "group", "severity", "change", "harmless", "path"}};
  for (const aicr::Difference& difference : report.differences) {
    table.AddRow(DifferenceJson(difference));
    table.rows.back().insert(table.rows.back().end(), difference.values.begin(), difference.values.end());
  }
  for (const AssessedState& state : report.states) table.keys.push_back(state.name);
  return table;
}

}  // namespace gpuplan
