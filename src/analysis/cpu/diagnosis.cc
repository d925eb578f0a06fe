#include "analysis/cpu/diagnosis.h"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "analysis/cpu/call_tree.h"

namespace gpuplan::cpu {
namespace {

constexpr double kDominantShare = 0.3;
constexpr double kClearLead = 1.25;
constexpr double kFewFunctionsShare = 0.7;
constexpr double kHiddenAllocatorShare = 0.15;
constexpr double kContendedShare = 0.1;
constexpr double kMostlyBlind = 0.5;
constexpr double kTopIssueShare = 0.2;
constexpr double kLesserIssueShare = 0.05;
constexpr size_t kTopIssues = 3;
constexpr size_t kLesserIssues = 2;

template <typename Key>
using Tally = std::map<Key, double>;

template <typename Map>
auto Ranked(const Map& tally) {
  std::vector<std::pair<typename Map::key_type, double>> ranked(tally.begin(), tally.end());
  std::ranges::sort(ranked, {}, [](const auto& entry) { return std::pair(-entry.second, entry.first); });
  return ranked;
}

// What the stacks of one issue add up to.
struct Heap {
  double value = 0;
  Tally<Cause> causes;
  std::unordered_map<FrameId, double> owners;
  std::unordered_map<FunctionId, double> evidence;

  void Add(const Frames& frames, const Judged& stack) {
    value += stack.value;
    causes[stack.cause] += stack.value;
    if (stack.owner != kNoFrame) owners[stack.owner] += stack.value;
    if (stack.frames.empty()) return;
    evidence[frames.RoleOf(stack.evidence != kNoFrame ? stack.evidence : stack.frames.back()).shown] +=
        stack.value;
  }
};

std::vector<Site> SitesOf(const Frames& frames, const std::unordered_map<FrameId, double>& owners,
                          double busy, size_t most) {
  std::unordered_map<FunctionId, double> functions;
  for (const auto& [frame, value] : owners) functions[frames.RoleOf(frame).shown] += value;
  std::vector<Site> sites;
  for (const auto& [function, value] : Ranked(functions)) {
    if (sites.size() == most) break;
    Site& site = sites.emplace_back(Site{function, value / busy});
    Tally<int> lines;
    for (const auto& [frame, its] : owners) {
      const int line = frames.Names().Frames()[frame].line;
      if (line > 0 && frames.RoleOf(frame).shown == function) lines[line] += its;
    }
    for (const auto& [line, its] : Ranked(lines)) site.lines.push_back({line, its / busy});
  }
  return sites;
}

class Examiner {
 public:
  Examiner(const Frames& frames, std::span<const Judged> stacks)
      : frames_(frames), stacks_(stacks), busy_(BusyValue(stacks)) {}

  Verdict Examine(bool is_sure) && {
    if (busy_ <= 0) return {};
    AddUp();
    GatherIssues();
    if (verdict_.blind_share <= kMostlyBlind) verdict_.pattern = Dominant();
    RankIssues(is_sure && verdict_.pattern);
    return std::move(verdict_);
  }

 private:
  double& Value(Cause cause) { return causes_.at(static_cast<size_t>(cause)); }

  void AddUp() {
    Tally<Runtime> runtimes;
    Tally<Cause> feeds;
    double blocked_on_feed = 0;
    for (const Judged& stack : stacks_) {
      if (stack.feeds != Cause::kCompute) feeds[stack.feeds] += stack.value;
      if (stack.cause == Cause::kIdle) {
        blocked_on_feed += stack.feeds != Cause::kCompute ? stack.value : 0;
        continue;
      }
      if (stack.runtime != Runtime::kNative) runtimes[stack.runtime] += stack.value;
      if (stack.allocates) allocated_[PatternOf(stack.cause)] += stack.value;
      if (stack.allocates && stack.owner != kNoFrame) allocators_[stack.owner] += stack.value;
      if (stack.is_blind) verdict_.blind_share += stack.value / busy_;
      Value(stack.cause) += stack.value;
    }
    if (!runtimes.empty()) verdict_.runtime = Ranked(runtimes).front().first;
    if (!feeds.empty()) verdict_.feed = Ranked(feeds).front().first;
    for (const auto& [cause, value] : feeds) verdict_.feed_share += value / (busy_ + blocked_on_feed);
    // Parking and waking threads is the price of contention where there is some, and else of having no work.
    is_contended_ =
        Value(Cause::kMutex) + Value(Cause::kHandoff) + Value(Cause::kGil) >= kContendedShare * busy_;
  }

  // An issue for each pattern, for each kind of serialization, and for each function that computes.
  void GatherIssues() {
    std::map<std::pair<Pattern, Cause>, Heap> named;
    std::unordered_map<FunctionId, double> computing;
    for (const Judged& stack : stacks_) {
      if (stack.cause == Cause::kIdle || stack.is_blind) continue;
      const Pattern pattern = PatternOf(stack.cause);
      const bool is_churn = stack.cause == Cause::kScheduler && !is_contended_;
      if (pattern != Pattern::kHotLoop) {
        named[{pattern, pattern == Pattern::kSerialization || is_churn ? stack.cause : Cause::kCompute}].Add(
            frames_, stack);
        if (!is_churn) verdict_.shares[pattern] += stack.value / busy_;
      } else if (stack.loop != kNoFrame) {
        computing[frames_.RoleOf(stack.loop).shown] += stack.value;
        verdict_.shares[pattern] += stack.value / busy_;
      }
    }
    loops_ = Ranked(computing);
    loops_.resize(std::min(loops_.size(), kTopIssues + kLesserIssues));
    for (const auto& [function, value] : loops_) verdict_.issues.push_back(IssueOf(LoopHeap(function)));
    for (const auto& [key, heap] : named) verdict_.issues.push_back(IssueOf(heap));
    const auto own = std::ranges::find_if(verdict_.issues, [](const Issue& each) {
      return each.site && PatternOf(each.cause) == Pattern::kHotLoop;
    });
    const std::optional<Site> busiest = own != verdict_.issues.end() ? own->site : std::nullopt;
    for (Issue& issue : verdict_.issues) InferSite(issue, busiest);
    std::ranges::stable_sort(verdict_.issues, std::greater(), &Issue::share);
  }

  [[nodiscard]] Heap LoopHeap(FunctionId function) const {
    Heap heap;
    for (const Judged& stack : stacks_) {
      if (stack.loop != kNoFrame && frames_.RoleOf(stack.loop).shown == function) heap.Add(frames_, stack);
    }
    return heap;
  }

  [[nodiscard]] Issue IssueOf(const Heap& heap) const {
    Issue issue{Ranked(heap.causes).front().first, heap.value / busy_};
    if (!heap.evidence.empty()) {
      const auto [function, value] = Ranked(heap.evidence).front();
      issue.evidence = function;
      issue.evidence_share = value / busy_;
    }
    std::vector<Site> sites = SitesOf(frames_, heap.owners, busy_, 1);
    if (!sites.empty()) issue.site = std::move(sites.front());
    return issue;
  }

  void InferSite(Issue& issue, const std::optional<Site>& busiest) const {
    const bool allocates = PatternOf(issue.cause) == Pattern::kAllocation;
    // V8 allocates in line, so what it shows under an allocator says little.
    const bool is_hidden = verdict_.runtime == Runtime::kNode && issue.cause == Cause::kCollector;
    if (issue.site && !is_hidden) return;
    if (allocates && !is_hidden && !allocators_.empty()) {
      issue.site = SitesOf(frames_, allocators_, busy_, 1).front();
      issue.grounds = Grounds::kAllocates;
    } else if (busiest && (allocates || IsCompiled(verdict_.runtime))) {
      issue.site = busiest;
      issue.grounds = Grounds::kBeside;
    }
  }

  // Each pattern's claim, as a share of the time that is neither churn nor blind.
  Tally<Pattern> Scores() {
    Tally<Pattern> scores = verdict_.shares;
    // The collector works for whoever allocates.
    const double parsers = allocated_[Pattern::kSerialization];
    if (parsers > 0) {
      const double moved =
          Value(Cause::kCollector) / busy_ * parsers / (parsers + allocated_[Pattern::kAllocation]);
      scores[Pattern::kAllocation] -= moved;
      scores[Pattern::kSerialization] += moved;
    }
    const double judged = 1 - verdict_.blind_share - (is_contended_ ? 0 : Value(Cause::kScheduler) / busy_);
    double few = 0;
    for (size_t i = 0; i < std::min(loops_.size(), kTopIssues); ++i) few += loops_[i].second / busy_;
    scores[Pattern::kHotLoop] =
        few >= kFewFunctionsShare * judged || loops_.empty() ? few : loops_.front().second / busy_;
    for (auto& [pattern, score] : scores) score = judged > 1e-9 ? score / judged : 0;
    return scores;
  }

  Pattern Dominant() {
    const auto ranked = Ranked(Scores());
    const auto [first, best] = ranked.front();
    const auto [second, next] = ranked.size() > 1 ? ranked[1] : std::pair(Pattern::kMixed, 0.0);
    if (first == Pattern::kHotLoop && IsPartOf(second, next)) return second;
    if (best < kDominantShare) return Pattern::kMixed;
    if (best >= 0.5 || best >= kClearLead * next) return first;
    return second == Pattern::kHotLoop ? first : Pattern::kMixed;
  }

  // Whether the hottest function's own time is better read as its part in this pattern.
  [[nodiscard]] bool IsPartOf(Pattern pattern, double score) const {
    const auto issue =
        std::ranges::find(verdict_.issues, pattern, [](const Issue& each) { return PatternOf(each.cause); });
    if (issue == verdict_.issues.end() || !issue->site || loops_.empty()) return false;
    // Where allocation is compiled into its caller, only the collector shows.
    const bool is_inlined = verdict_.runtime == Runtime::kNode || verdict_.runtime == Runtime::kJvm;
    if (pattern == Pattern::kAllocation && is_inlined && issue->cause == Cause::kCollector) {
      return score >= kHiddenAllocatorShare;
    }
    return score >= 1.0 / 3 && issue->site->function == loops_.front().first;
  }

  void RankIssues(bool is_sure) {
    std::vector<Issue>& issues = verdict_.issues;
    const auto is_churn = [&](const Issue& issue) {
      return issue.cause == Cause::kScheduler && !is_contended_;
    };
    const auto dominant = std::ranges::find_if(issues, [&](const Issue& issue) {
      return PatternOf(issue.cause) == verdict_.pattern && !is_churn(issue);
    });
    if (dominant != issues.end()) {
      dominant->is_top = is_sure;
      std::rotate(issues.begin(), dominant, dominant + 1);
    }
    size_t top = 0;
    for (Issue& issue : issues) {
      issue.is_top |= is_sure && issue.share > kTopIssueShare && !is_churn(issue) && top < kTopIssues;
      top += issue.is_top ? 1 : 0;
    }
    std::ranges::stable_partition(issues, &Issue::is_top);
    std::erase_if(issues,
                  [](const Issue& issue) { return !issue.is_top && issue.share < kLesserIssueShare; });
    issues.resize(std::min(issues.size(), top + kLesserIssues));
  }

  const Frames& frames_;
  std::span<const Judged> stacks_;
  double busy_;
  std::array<double, NamesOf(Cause{}).size()> causes_{};
  Tally<Pattern> allocated_;  // Time in allocators, by the pattern that is charged for it.
  std::unordered_map<FrameId, double> allocators_;  // And by its owner.
  std::vector<std::pair<FunctionId, double>> loops_;
  bool is_contended_ = false;
  Verdict verdict_;
};

}  // namespace

Verdict Diagnose(const Frames& frames, std::span<const Judged> stacks, bool is_sure) {
  return Examiner(frames, stacks).Examine(is_sure);
}

std::vector<Site> TopSites(const Frames& frames, std::span<const Judged> stacks, size_t most) {
  std::unordered_map<FrameId, double> owners;
  for (const Judged& stack : stacks) {
    if (stack.owner != kNoFrame && stack.cause != Cause::kIdle) owners[stack.owner] += stack.value;
  }
  return SitesOf(frames, owners, BusyValue(stacks), most);
}

}  // namespace gpuplan::cpu
