#include <cmath>

#include "commands/cpu/views.h"
#include "report/words.h"

namespace gpuplan::cpu {
namespace {

Json PatternJson(std::optional<Pattern> pattern) { return pattern ? Json(NameOf(*pattern)) : Json(); }

Json GpusJson(const Report& report, const HeldGpus& held) {
  return Json::Object{{"gpus", held.gpus},
                      {"utilization", held.utilization},
                      {"idleCostPerYear", held.IdleCostPerYear()},
                      {"currency", report.gpu_currency}};
}

Json ConsumerJson(const Report& report, const Consumer& consumer) {
  const CpuLimits limits = consumer.limits.value_or(CpuLimits());
  return Json::Object{{"name", consumer.name},
                      {"cluster", Json::OrNull(consumer.cluster)},
                      {"namespace", Json::OrNull(consumer.ns)},
                      {"cores", consumer.cores},
                      {"coreHoursPerYear", consumer.cores ? Json(*consumer.cores * kHoursPerYear) : Json()},
                      {"costPerYear", report.rate.PerYear(consumer.cores)},
                      {"share", consumer.share},
                      {"actionable", consumer.is_actionable},
                      {"requestCores", limits.request_cores},
                      {"limitCores", limits.limit_cores},
                      {"throttledRatio", limits.throttled},
                      {"pressureRatio", limits.pressure},
                      {"gpu", consumer.gpus ? GpusJson(report, *consumer.gpus) : Json()},
                      {"pods", Json::ArrayOf(consumer.All(&CpuOrigin::pod))},
                      {"containers", Json::ArrayOf(consumer.All(&CpuOrigin::container))},
                      {"nodes", Json::ArrayOf(consumer.All(&CpuOrigin::node))}};
}

Json FunctionJson(const Report& report, const FunctionShare& share) {
  const Function& function = report.symbols.Functions()[share.function];
  return Json::Object{{"name", function.name},
                      {"selfShare", share.self},
                      {"totalShare", share.total},
                      {"file", Json::OrNull(function.file)},
                      {"module", Json::OrNull(function.module)}};
}

Json SiteJson(const Report& report, const Site& site) {
  return Json::Object{{"function", report.frames.Label(site.function)},
                      {"share", site.share},
                      {"file", Json::OrNull(report.symbols.Functions()[site.function].file)},
                      {"line", site.lines.empty() ? Json() : Json(site.lines.front().line)}};
}

Json IssueJson(const Report& report, const Issue& issue) {
  const Site* site = report.SiteOf(issue);
  return Json::Object{
      {"top", issue.is_top},
      {"pattern", NameOf(PatternOf(issue.cause))},
      {"cause", NameOf(issue.cause)},
      {"share", issue.share},
      {"costPerYear", report.AtStake(issue)},
      {"function", site != nullptr ? Json(report.frames.Label(site->function)) : Json()},
      {"functionInferred", issue.grounds != Grounds::kCaller && site != report.allocation_sites.data()},
      {"site", site != nullptr ? SiteJson(report, *site) : Json()},
      {"frame", issue.evidence ? Json(report.frames.Label(*issue.evidence)) : Json()},
      {"fix", Word(FindingOf(report, issue)).fix}};
}

Json ComparisonJson(const Report& report, const Comparison& comparison) {
  const auto change_json = [&](const Comparison::Change& change) {
    return Json::Object{
        {"name", report.frames.Label(change.function)}, {"before", change.before}, {"after", change.after}};
  };
  const bool has_totals = comparison.basis != Comparison::Basis::kShares;
  return Json::Object{{"summary", ComparisonSentence(report, comparison)},
                      {"cpuSeconds", comparison.cpu_seconds},
                      {"cores", comparison.cores},
                      {"pattern", PatternJson(comparison.pattern)},
                      {"basis", NameOf(comparison.basis)},
                      {"before", comparison.before},
                      {"after", comparison.after},
                      {"savedRatio", has_totals ? Json(1 - comparison.after / comparison.before) : Json()},
                      {"savedCores", comparison.SavedCores()},
                      {"savedCpuSeconds", comparison.saved_cpu_seconds},
                      {"savingPerYear", report.rate.PerYear(comparison.SavedCores())},
                      {"withinNoise", comparison.is_noise},
                      {"functions", Json::ArrayOf(comparison.changes, change_json)}};
}

Json ListingJson(const Report& report, const Listing& listing) {
  const auto line_json = [](const SourceLine& line) {
    return Json::Object{{"line", line.number}, {"share", line.share}, {"text", line.text}};
  };
  return Json::Object{{"function", report.frames.Label(listing.function)},
                      {"path", listing.path},
                      {"lines", Json::ArrayOf(listing.lines, line_json)}};
}

Json AnalysedJson(const Report& report, const Consumer& consumer) {
  Json::Object shares;
  for (const auto& [pattern, share] : report.verdict.shares) shares.emplace_back(NameOf(pattern), share);
  const bool has_profile = !consumer.profiles.empty();
  const auto input_json = [](const Profile* profile) {
    return Json::Object{
        {"name", profile->name}, {"format", profile->format}, {"sampleType", profile->sample_type}};
  };
  return Json::Object{
      {"name", consumer.name},
      {"cluster", Json::OrNull(consumer.cluster)},
      {"namespace", Json::OrNull(consumer.ns)},
      {"measures", has_profile ? Json(NameOf(consumer.Measures())) : Json()},
      {"runtime", has_profile ? Json(NameOf(report.verdict.runtime)) : Json()},
      {"samples", consumer.samples ? Json(std::round(*consumer.samples)) : Json()},
      {"windowSeconds", consumer.window_seconds},
      {"unsymbolizedShare", has_profile ? Json(report.verdict.blind_share) : Json()},
      {"patternShares", std::move(shares)},
      {"caveats", Json::ArrayOf(report.caveats, [](const Message& each) { return Say(each); })},
      {"inputs", Json::ArrayOf(consumer.profiles, input_json)}};
}

}  // namespace

std::string ReportOutline() {
  const std::string site = "{function: string, share: number, file: string?, line: integer?}";
  return R"(
    summary currency: string, vcpuPerHour: number, rateAssumed: boolean, rateSource: string?,
    window: {start end: string}?, cpuSeconds cores: number?, pattern: string?,
    consumers: [{
      name: string, cluster namespace: string?, actionable: boolean,
      cores coreHoursPerYear costPerYear share requestCores limitCores throttledRatio pressureRatio: number?,
      gpu: {gpus: number, utilization idleCostPerYear: number?, currency: string}?,
      pods containers nodes: [string]}],
    analyzed: {
      name: string, cluster namespace measures runtime: string?, samples windowSeconds unsymbolizedShare: number?,
      patternShares: {*: number}, caveats: [string], inputs: [{name format sampleType: string}]}?,
    issues: [{top functionInferred: boolean, pattern cause fix: string, share: number, costPerYear: number?,
      function frame: string?, site: )" +
         site + "?}], allocationSites: [" + site + R"(],
    hotPath: [string],
    hotLines: [{function path: string, lines: [{line: integer, share: number, text: string}]}],
    base: {
      summary basis: string, pattern: string?, before after: number, withinNoise: boolean,
      cpuSeconds cores savedRatio savedCores savedCpuSeconds savingPerYear: number?,
      functions: [{name: string, before after: number}]}?,
    functions: [{name: string, selfShare totalShare: number, file module: string?}],
    callTree: [{name kind: string, depth: integer, selfShare totalShare: number, baseShare: number?}])";
}

Json CallsJson(const Report& report) {
  return Json::LazyArrayOf(report.calls, [&report](const Call& call) {
    const Role& role = report.frames.RoleOfFunction(call.function);
    const Pattern pattern = PatternOf(role.cause);
    std::string_view kind = role.whose == Whose::kLibrary ? "library" : "own";
    if (pattern != Pattern::kHotLoop && pattern != Pattern::kMixed) kind = NameOf(pattern);
    return Json::Object{{"name", report.frames.Label(call.function)},
                        {"kind", kind},
                        {"depth", call.depth},
                        {"selfShare", call.self},
                        {"totalShare", call.total},
                        {"baseShare", report.comparison ? Json(call.base) : Json()}};
  });
}

Json::Object ReportJson(const Report& report) {
  const auto with = [&report](auto convert) {
    return [&report, convert](const auto& each) { return convert(report, each); };
  };
  Json::Array hot_path;
  for (const Call& call : report.calls) {
    if (call.is_hot) hot_path.emplace_back(report.frames.Label(call.function));
  }
  Json window;
  if (report.window) {
    window =
        Json::Object{{"start", FormatTime(report.window->start)}, {"end", FormatTime(report.window->end)}};
  }
  return {{"summary", Conclusion(report)},
          {"currency", report.rate.currency},
          {"vcpuPerHour", report.rate.per_hour},
          {"rateAssumed", report.rate.source.empty()},
          {"rateSource", Json::OrNull(report.rate.source)},
          {"window", window},
          {"cpuSeconds", report.cpu_seconds},
          {"cores", report.cores},
          {"pattern", PatternJson(report.verdict.pattern)},
          {"consumers", Json::LazyArrayOf(report.consumers, with(ConsumerJson))},
          {"analyzed", report.chosen ? AnalysedJson(report, *report.Chosen()) : Json()},
          {"issues", Json::ArrayOf(report.verdict.issues, with(IssueJson))},
          {"allocationSites", Json::ArrayOf(report.allocation_sites, with(SiteJson))},
          {"hotPath", std::move(hot_path)},
          {"hotLines", Json::ArrayOf(report.listings, with(ListingJson))},
          {"base", report.comparison ? ComparisonJson(report, *report.comparison) : Json()},
          {"functions", Json::LazyArrayOf(report.functions, with(FunctionJson))},
          {"callTree", CallsJson(report)}};
}

DataTable ReportTable(const Report& report) {
  DataTable table{{"name", "cluster", "namespace", "cores", "coreHoursPerYear", "costPerYear", "share",
                   "actionable", "requestCores", "limitCores", "throttledRatio", "pressureRatio", "gpu.gpus",
                   "gpu.utilization"}};
  for (const Consumer& consumer : report.consumers) table.AddRow(ConsumerJson(report, consumer));
  return table;
}

}  // namespace gpuplan::cpu
