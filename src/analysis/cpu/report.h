#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "analysis/cpu/call_tree.h"
#include "analysis/cpu/consumer.h"
#include "analysis/cpu/diagnosis.h"
#include "model/finding.h"

namespace gpuplan::cpu {

constexpr double kAssumedRate = 0.04;

struct Rate {
  double per_hour = kAssumedRate;
  std::string currency = "USD";
  std::string source;  // Empty if it is assumed.

  [[nodiscard]] std::optional<double> PerYear(std::optional<double> cores) const {
    return cores ? std::optional(*cores * kHoursPerYear * per_hour) : std::nullopt;
  }
};

// The same workload before a change.
struct Comparison {
  // What the figures below are in: the best that both profiles give.
  enum class Basis { kCores, kSeconds, kSamples, kShares };

  struct Change {
    FunctionId function = 0;
    double before = 0;  // The time that it causes, as in a Site.
    double after = 0;
  };

  Basis basis = Basis::kShares;
  double before = 1;
  double after = 1;
  std::optional<double> cpu_seconds;
  std::optional<double> cores;
  std::optional<Pattern> pattern;
  std::optional<double> saved_cpu_seconds;
  bool differs_in_length = false;  // So cores and CPU-seconds tell different stories.
  bool is_noise = false;           // The totals differ by less than sampling alone would make them.
  std::vector<Change> changes;

  [[nodiscard]] std::optional<double> SavedCores() const {
    return basis == Basis::kCores ? std::optional(before - after) : std::nullopt;
  }
};
constexpr auto NamesOf(Comparison::Basis) { return std::array{"cores", "cpuSeconds", "samples", "shares"}; }

struct SourceLine {
  int number = 0;
  std::string text;
  double share = 0;
};

struct Listing {
  FunctionId function = 0;
  std::string path;
  std::vector<SourceLine> lines;
};

// It points into itself, so it stays where it was made.
struct Report {
  Report() = default;
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;

  Symbols symbols;
  Frames frames{symbols};
  std::deque<Profile> profiles;

  Rate rate;
  std::string gpu_currency;
  std::optional<Interval> window;  // Of a live source.
  std::vector<Consumer> consumers;
  std::optional<size_t> chosen;

  // As in the files.
  std::optional<double> cpu_seconds;
  std::optional<double> cores;
  std::vector<FunctionShare> functions;

  // Of the chosen consumer.
  Verdict verdict;
  std::vector<Call> calls;
  std::vector<Site> allocation_sites;
  std::optional<Comparison> comparison;
  std::vector<Listing> listings;
  std::vector<Message> caveats;

  [[nodiscard]] const Consumer* Chosen() const { return chosen ? &consumers[*chosen] : nullptr; }
  [[nodiscard]] std::optional<double> AtStake(const Issue& issue) const;
  // From the allocation profile, if there is one and the issue is about that. Null if it is unknown.
  [[nodiscard]] const Site* SiteOf(const Issue& issue) const;
  // A server keeps many reports, and none is shown from its stacks.
  void DropStacks();
};

// The first that the user can change; if there is none, the first.
std::optional<size_t> Choose(const std::vector<Consumer>& consumers);

struct Companions {
  std::vector<const Profile*> main;
  std::vector<const Profile*> allocations;
  std::vector<const Profile*> base;
};

// Fills in all that is about the files and the chosen consumer.
Status Analyze(Report& report, const Companions& profiles, const Scope& scope, Notes& notes);

Finding FindingOf(const Report& report, const Issue& issue);
std::vector<Finding> Findings(const Report& report);

}  // namespace gpuplan::cpu
