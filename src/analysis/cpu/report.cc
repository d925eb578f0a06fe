#include "analysis/cpu/report.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/collections.h"

namespace gpuplan::cpu {
namespace {

constexpr double kManyBlind = 0.2;
constexpr double kLikeLengths = 1.25;
constexpr size_t kAllocationSites = 5;
constexpr size_t kComparedSites = 50;
constexpr size_t kChanges = 8;

// Files of one workload share a window, and those of several have one each.
void AddRawFigures(Report& report, std::vector<const Profile*> profiles) {
  const Consumer* chosen = report.Chosen();
  if (chosen != nullptr && !AreCommensurable(profiles)) profiles = chosen->profiles;
  if (profiles.empty() || !AreCommensurable(profiles)) return;
  report.functions = RawFunctions(report.symbols, profiles);
  if (!profiles.front()->CpuSecondsOf(1)) return;
  NameMap<std::vector<const Profile*>> workloads;
  for (const Profile* profile : profiles) {
    const bool is_divided = !profile->is_named && profile->origins.back() != CpuOrigin();
    workloads[is_divided ? "" : profile->workload].push_back(profile);
  }
  double all_seconds = 0;
  std::optional<double> cores = 0;
  for (const auto& [name, files] : workloads) {
    double seconds = 0;
    for (const Profile* file : files) {
      seconds += file->CpuSecondsOf(file->Total() - file->timeless_value).value_or(0);
    }
    const std::optional<double> window = WindowOf(files);
    cores = cores && window ? std::optional(*cores + seconds / *window) : std::nullopt;
    all_seconds += seconds;
  }
  report.cpu_seconds = all_seconds;
  report.cores = cores;
}

void NoteUnpriced(const Consumer& consumer, Notes& notes) {
  if (consumer.cores) return;
  for (const Profile* profile : consumer.profiles) {
    const Arguments arguments = {{"input", profile->name}, {"type", profile->sample_type}};
    if (profile->quantity != Quantity::kCpu) {
      notes.Warn("cpu.not-cpu", arguments);
      continue;
    }
    if (!profile->seconds_per_value) notes.Warn("cpu.no-rate", arguments);
    if (!profile->window_seconds) notes.Warn("cpu.no-window", arguments);
  }
}

void AddCaveats(Report& report, const Consumer& consumer, Notes& notes) {
  const Verdict& verdict = report.verdict;
  const auto warn = [&](Message message) {
    notes.Warn(message.id, message.arguments);
    report.caveats.push_back(std::move(message));
  };
  if (BusyValue(consumer.stacks) <= 0) return warn({"cpu.all-idle"});
  if (consumer.samples && consumer.HasFewSamples()) {
    // Twice the standard error of a share of one half.
    warn({"cpu.few-samples",
          {{"count", std::llround(*consumer.samples)},
           {"error", Ratio{std::min(1 / std::sqrt(*consumer.samples), 1.0)}}}});
  }
  if (verdict.blind_share >= kManyBlind) {
    warn({verdict.pattern ? "cpu.some-symbols" : "cpu.few-symbols", {{"share", Ratio{verdict.blind_share}}}});
  }
  const Profile& first = *consumer.profiles.front();
  if (verdict.pattern == Pattern::kHotLoop && first.format != "perf" && first.format != "otlp") {
    if (verdict.runtime == Runtime::kNode) warn({"cpu.hidden-v8"});
    if (verdict.runtime == Runtime::kPython) warn({"cpu.hidden-python"});
  }
  if (!first.is_on_cpu && first.format != "folded" && consumer.cpu_seconds) notes.Assume("cpu.upper-bound");
}

void ChooseBasis(const Consumer& before, const Consumer& after, Comparison& comparison) {
  using enum Comparison::Basis;
  std::vector<const Profile*> both = before.profiles;
  Append(both, after.profiles);
  const auto set = [&](Comparison::Basis basis, double was, double is) {
    comparison.basis = basis;
    comparison.before = was;
    comparison.after = is;
  };
  // The cores of `after` may be from metrics, which the baseline has none of.
  if (before.cores && after.cpu_seconds && after.window_seconds) {
    set(kCores, *before.cores, *after.cpu_seconds / *after.window_seconds);
  } else if (before.cpu_seconds && after.cpu_seconds) {
    set(kSeconds, *before.cpu_seconds, *after.cpu_seconds);
  } else if (AreCommensurable(both)) {
    set(kSamples, BusyValue(before.stacks), BusyValue(after.stacks));
  }
  if (comparison.basis == kShares || !before.samples || !after.samples) return;
  const double variance =
      std::pow(comparison.before, 2) / *before.samples + std::pow(comparison.after, 2) / *after.samples;
  comparison.is_noise = std::abs(comparison.before - comparison.after) < 2 * std::sqrt(variance);
}

Comparison Compare(const Frames& frames, const Consumer& before, const Consumer& after) {
  Comparison comparison{.cpu_seconds = before.cpu_seconds,
                        .cores = before.cores,
                        .pattern = Diagnose(frames, before.stacks, true).pattern};
  ChooseBasis(before, after, comparison);
  if (before.cpu_seconds && after.cpu_seconds) {
    comparison.saved_cpu_seconds = *before.cpu_seconds - *after.cpu_seconds;
  }
  if (comparison.basis == Comparison::Basis::kCores) {
    const double ratio = before.window_seconds.value_or(1) / after.window_seconds.value_or(1);
    comparison.differs_in_length = std::max(ratio, 1 / ratio) > kLikeLengths;
  }
  std::map<FunctionId, Comparison::Change> changes;
  for (const Site& site : TopSites(frames, before.stacks, kComparedSites)) {
    changes[site.function] = {site.function, site.share * comparison.before};
  }
  for (const Site& site : TopSites(frames, after.stacks, kComparedSites)) {
    changes.try_emplace(site.function, Comparison::Change{site.function}).first->second.after =
        site.share * comparison.after;
  }
  for (const auto& [function, change] : changes) comparison.changes.push_back(change);
  std::ranges::stable_sort(comparison.changes, std::greater(),
                           [](const Comparison::Change& each) { return std::abs(each.before - each.after); });
  comparison.changes.resize(std::min(comparison.changes.size(), kChanges));
  return comparison;
}

// The baseline's workload of the same name, or its only one.
Result<Consumer> BaselineOf(const Report& report, const Consumer& consumer,
                            const std::vector<const Profile*>& base, Scope scope, Notes& notes) {
  scope.workloads.clear();
  ASSIGN_OR_RETURN(std::vector<Consumer> all, ConsumersOfProfiles(report.frames, base, scope, notes));
  std::erase_if(all, [&](const Consumer& each) {
    return each.Measures() != consumer.Measures() || BusyValue(each.stacks) <= 0;
  });
  Notes unheard;
  Rank(all, unheard);
  auto found = std::ranges::find(all, consumer.name, &Consumer::name);
  // A renamed binary is still nearly all of its recording.
  if (found == all.end() && !all.empty() && all.front().share >= 0.9) found = all.begin();
  if (found != all.end()) return std::move(*found);
  return BadInput(fmt::format("--base: it has no {} samples of \"{}\"", NameOf(consumer.Measures()),
                              Excerpt(consumer.name)),
                  "Give a profile of the same kind, and of the same workload.");
}

void AddAllocationSites(Report& report, const Consumer& consumer,
                        const std::vector<const Profile*>& profiles) {
  std::vector<Judged> stacks;
  for (const Profile* profile : profiles) {
    if (!profile->is_named || profile->workload == consumer.name) {
      Append(stacks, report.frames.Judge(*profile));
    }
  }
  report.allocation_sites = TopSites(report.frames, stacks, kAllocationSites);
}

}  // namespace

std::optional<double> Report::AtStake(const Issue& issue) const {
  const std::optional<double> cost = chosen ? rate.PerYear(consumers[*chosen].cores) : std::nullopt;
  return cost ? std::optional(*cost * issue.share) : std::nullopt;
}

const Site* Report::SiteOf(const Issue& issue) const {
  if (PatternOf(issue.cause) == Pattern::kAllocation && !allocation_sites.empty()) {
    return allocation_sites.data();
  }
  return issue.site ? &*issue.site : nullptr;
}

void Report::DropStacks() {
  for (Consumer& consumer : consumers) consumer.stacks = std::vector<Judged>();
  for (Profile& profile : profiles) {
    profile.stacks = std::vector<Stack>();
    profile.frames = std::vector<FrameId>();
  }
}

std::optional<size_t> Choose(const std::vector<Consumer>& consumers) {
  if (consumers.empty()) return std::nullopt;
  const auto own = std::ranges::find_if(consumers, &Consumer::is_actionable);
  return own == consumers.end() ? 0 : static_cast<size_t>(own - consumers.begin());
}

Status Analyze(Report& report, const Companions& profiles, const Scope& scope, Notes& notes) {
  AddRawFigures(report, profiles.main);
  for (const Consumer& each : report.consumers) NoteUnpriced(each, notes);
  const Consumer* consumer = report.Chosen();
  if (consumer == nullptr || consumer->profiles.empty()) return Ok();
  report.verdict = Diagnose(report.frames, consumer->stacks, !consumer->HasFewSamples());
  if (!consumer->is_actionable) report.verdict.issues.clear();
  AddCaveats(report, *consumer, notes);
  AddAllocationSites(report, *consumer, profiles.allocations);
  Consumer before;
  double base_scale = 0;
  if (!profiles.base.empty()) {
    ASSIGN_OR_RETURN(before, BaselineOf(report, *consumer, profiles.base, scope, notes));
    const Comparison& comparison = report.comparison.emplace(Compare(report.frames, before, *consumer));
    base_scale = (comparison.after > 0 ? comparison.before / comparison.after : 1) / BusyValue(before.stacks);
    NoteUnpriced(before, notes);
    notes.Assume("cpu.same-load");
  }
  report.calls = CallTree(report.frames, consumer->stacks, before.stacks, base_scale);
  return Ok();
}

}  // namespace gpuplan::cpu
