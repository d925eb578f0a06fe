#include "cli/choices.h"

#include <algorithm>

#include "analysis/gpu_list.h"
#include "analysis/waste/showback.h"
#include "commands/presentation.h"
#include "sched/replay/policy.h"

namespace gpuplan {
namespace {

template <typename Enum>
std::vector<std::string> NamesIn() {
  const auto names = NamesOf(Enum{});
  return {names.begin(), names.end()};
}

}  // namespace

std::vector<std::string> ChoicesOf(const Command& command, const Parameter& parameter) {
  // A flag means the same in every command. A test compares these with what each command accepts.
  static const NameMap<std::vector<std::string>> kByFlag = {
      {"output", NamesIn<OutputFormat>()},   {"fail-on", {"watch", "risk", "critical"}},
      {"state", NamesIn<State>()},           {"type", NamesIn<GpuType>()},
      {"sort", NamesIn<SortKey>()},          {"by", NamesIn<Grouping>()},
      {"policy", NamesIn<replay::Policy>()}, {"kind", {"rules", "PrometheusRule"}},
      {"mig-strategy", {"mixed", "single"}}};
  if (parameter.name == "list") return command.long_lists;
  if (const std::vector<std::string>* listed = FindOrNull(kByFlag, parameter.name)) return *listed;
  // Such as auto|linear|workload, where HOST|URL stands for any value.
  const auto is_literal = [](char c) { return (c >= 'a' && c <= 'z') || c == '|' || c == '-'; };
  if (!std::ranges::all_of(parameter.value_name, is_literal)) return {};
  const std::vector<std::string_view> words = Split(parameter.value_name, '|');
  return {words.begin(), words.end()};
}

PathKind PathKindOf(const Parameter& parameter) {
  if (parameter.name.ends_with("-dir")) return PathKind::kFolder;
  // That of --path is of a reading in a snapshot.
  const bool names_path = parameter.name != "path" && parameter.value_name.ends_with("PATH");
  return parameter.is_content || names_path || Contains(parameter.value_name, "FILE") ? PathKind::kFile
                                                                                      : PathKind::kNone;
}

}  // namespace gpuplan
