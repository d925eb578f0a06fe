// Profiles from a continuous profiler, and from the demo.

#include "commands/cpu/inputs.h"
#include "demo/cpu.h"
#include "sources/profilers/profiler.h"

namespace gpuplan::cpu {
namespace {

constexpr std::chrono::hours kWiderWindow{24};

std::vector<Condition> ConditionsOf(const Scope& scope) {
  return {{&CpuOrigin::ns, "namespace", scope.namespaces},
          {&CpuOrigin::pod, "pod", scope.pods},
          {&CpuOrigin::container, "container", scope.containers},
          {&CpuOrigin::node, "node", scope.nodes}};
}

// The labels that made it one consumer. An empty value matches where the label is absent.
std::vector<Condition> ConditionsOf(const Consumer& consumer, const Scope& scope) {
  std::vector<Condition> conditions = ConditionsOf(scope);
  const auto require = [&](OriginPart part) {
    std::vector<std::string> values = consumer.All(part);
    const auto lacks = [&](const CpuOrigin& origin) { return (origin.*part).empty(); };
    if (std::ranges::any_of(consumer.origins, lacks)) values.emplace_back();
    std::erase_if(conditions, [&](const Condition& each) { return each.part == part; });
    conditions.push_back({part, "", values});
  };
  require(&CpuOrigin::ns);
  for (const OriginPart part :
       {&CpuOrigin::workload, &CpuOrigin::pod, &CpuOrigin::container, &CpuOrigin::process}) {
    require(part);
    const std::vector<std::string>& values = conditions.back().values;
    const bool is_enough =
        part == &CpuOrigin::workload ? values == std::vector{consumer.name} : !Has(values, "");
    if (is_enough) break;
  }
  return conditions;
}

// The consumer keeps the cores by which it was ranked.
Status Attach(Profile profile, Consumer& consumer, Report& report, Notes& notes) {
  profile.workload = consumer.name;
  profile.is_named = true;
  report.frames.Update();
  ASSIGN_OR_RETURN(
      std::vector<Consumer> made,
      ConsumersOfProfiles(report.frames, {&report.profiles.emplace_back(std::move(profile))}, {}, notes));
  if (made.empty()) return Ok();
  consumer.profiles = made.front().profiles;
  consumer.stacks = std::move(made.front().stacks);
  consumer.cpu_seconds = made.front().cpu_seconds;
  consumer.window_seconds = made.front().window_seconds;
  consumer.samples = made.front().samples;
  return Ok();
}

}  // namespace

Status ReadProfiler(const SourceOptions& sources, Scope scope,
                    const std::optional<std::vector<std::string>>& visible, bool may_widen, Report& report,
                    Notes& notes) {
  if (visible) {
    if (scope.namespaces.empty()) scope.namespaces = *visible;
    std::erase_if(scope.namespaces, [&](const std::string& ns) { return !Has(*visible, ns); });
    if (scope.namespaces.empty()) return Ok();
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<Profiler> profiler,
                   Profiler::Open(sources.profiler, sources.request_timeout));
  Interval window = report.window.value_or(Interval());
  ASSIGN_OR_RETURN(std::vector<CpuUse> uses, profiler->Rank(ConditionsOf(scope), window));
  if (may_widen && ConsumersOfUses(uses, scope).empty()) {
    notes.Chose("cpu.widened", {{"window", window.Length()}, {"wider", Duration(kWiderWindow)}});
    window.start = window.end - kWiderWindow;
    ASSIGN_OR_RETURN(uses, profiler->Rank(ConditionsOf(scope), window));
  }
  report.window = window;
  report.consumers = ConsumersOfUses(uses, scope);
  for (Consumer& consumer : report.consumers) consumer.limits.reset();
  Rank(report.consumers, notes);
  report.chosen = Choose(report.consumers);
  if (!report.chosen) return Ok();
  Consumer& consumer = report.consumers[*report.chosen];
  Result<Profile> profile = profiler->Fetch(ConditionsOf(consumer, scope), window, report.symbols, notes);
  if (profile) return Attach(*std::move(profile), consumer, report, notes);
  if (visible) return Failure(profile.error());
  notes.Gap(profile.error());
  return Ok();
}

Status ReadSampleProfile(Report& report, Notes& notes) {
  if (!report.chosen || !report.window) return Ok();
  Consumer& consumer = report.consumers[*report.chosen];
  const std::string text = demo::CpuProfile(consumer.name);
  StringSource bytes(text);
  ASSIGN_OR_RETURN(Profile profile, ReadProfile(bytes, {"the sample data"}, report.symbols, notes));
  profile.window_seconds = ToSeconds(report.window->Length());
  profile.seconds_per_value = consumer.cores.value_or(0) * *profile.window_seconds / profile.Total();
  return Attach(std::move(profile), consumer, report, notes);
}

}  // namespace gpuplan::cpu
