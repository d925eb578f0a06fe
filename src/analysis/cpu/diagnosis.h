#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "analysis/cpu/frames.h"

// The pattern of one workload's stacks, and what to fix first. Shares are of the stacks that are not idle.
namespace gpuplan::cpu {

struct LineShare {
  int line = 0;
  double share = 0;
};

// A function of the user's, and the time that it causes.
struct Site {
  FunctionId function = 0;
  double share = 0;
  std::vector<LineShare> lines;  // The heaviest first.
};

// Why a function is named: it is on the issue's stacks; or they have none of the user's, and it allocates
// most, or computes most.
enum class Grounds { kCaller, kAllocates, kBeside };

struct Issue {
  Cause cause = Cause::kCompute;
  double share = 0;
  bool is_top = false;
  std::optional<Site> site;
  Grounds grounds = Grounds::kCaller;
  std::optional<FunctionId> evidence;  // The frame in which most of the time is spent.
  double evidence_share = 0;
};

struct Verdict {
  std::optional<Pattern> pattern;  // Empty without samples, or without symbols.
  std::map<Pattern, double> shares;
  Runtime runtime = Runtime::kNative;
  std::vector<Issue> issues;
  double blind_share = 0;
  Cause feed = Cause::kLoading;  // The greater of the two that feed a GPU,
  double feed_share = 0;         // and the share of both, with the time spent blocked on them.
};

// Without `is_sure`, no issue is a top one.
Verdict Diagnose(const Frames& frames, std::span<const Judged> stacks, bool is_sure);

// The heaviest first.
std::vector<Site> TopSites(const Frames& frames, std::span<const Judged> stacks, size_t most);

}  // namespace gpuplan::cpu
