// Measures the capacity estimator against real load sweeps and against queues of known capacity.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <map>
#include <random>

#include <fmt/core.h>

#include "analysis/capacity/estimate.h"
#include "base/collections.h"
#include "base/text.h"
#include "row.h"

namespace gpuplan {
namespace {

constexpr unsigned kSeeds = 200;
constexpr int kPointsSeen = 20;
constexpr double kTargetError = 0.2;

using Row = NameMap<std::string>;
using Points = std::vector<OperatingPoint>;

struct Sweep {
  Points runs;
  double peak = 0;
};

std::vector<Row> ReadCsv(const std::string& path) {
  std::ifstream file(path);
  std::string header;
  std::getline(file, header);
  const auto names = Split(Trim(header), ',');
  std::vector<Row> rows;
  for (std::string line; std::getline(file, line);) {
    const auto cells = Split(Trim(line), ',');
    if (cells.size() != names.size()) continue;
    Row& row = rows.emplace_back();
    for (size_t i = 0; i < names.size(); ++i) row.emplace(names[i], cells[i]);
  }
  return rows;
}

double Number(const Row& row, const std::string& column) { return ParseNumber(row.at(column)).value_or(NAN); }

NameMap<Sweep> LlamaSweeps(const std::string& data) {
  NameMap<Sweep> sweeps;
  for (const Row& row : ReadCsv(data + "/inference/load-sweeps-llama-3.1-8b.csv")) {
    Sweep& sweep = sweeps[row.at("nominal_in") + "/" + row.at("nominal_out")];
    sweep.peak = std::max(sweep.peak, Number(row, "achieved_rps"));
    if (row.at("strategy") == "throughput") continue;
    sweep.runs.push_back({.rate = Number(row, "achieved_rps"),
                          .running = Number(row, "mean_concurrency"),
                          .latency_seconds = Number(row, "e2e_mean_s"),
                          .first_token_seconds = Number(row, "ttft_median_ms") / 1000,  // The mean has gaps.
                          .inter_token_seconds = Number(row, "itl_mean_ms") / 1000,
                          .input_tokens = Number(row, "mean_in_tokens"),
                          .output_tokens = Number(row, "mean_out_tokens")});
  }
  return sweeps;
}

// Each sweep's rows are in order of users. One that serves no more than an earlier one is overloaded.
NameMap<Sweep> PilotSweeps(const std::string& data) {
  NameMap<Sweep> sweeps;
  for (const Row& row : ReadCsv(data + "/load/llm_pilot_sweeps.csv")) {
    Sweep& sweep = sweeps[fmt::format("{} {}x{}", row.at("model"), row.at("n_gpus"), row.at("gpu_type"))];
    const double rate = Number(row, "req_per_s");
    if (rate <= sweep.peak) continue;
    sweep.peak = rate;
    sweep.runs.push_back({.rate = rate,
                          .running = Number(row, "users"),
                          .latency_seconds = Number(row, "users") / rate,  // The file has only the median.
                          .first_token_seconds = Number(row, "ttft_p50_ms") / 1000,
                          .inter_token_seconds = Number(row, "itl_p50_ms") / 1000,
                          .output_tokens = Number(row, "output_tokens_per_s") / rate});
  }
  return sweeps;
}

// The standard distributions differ between libraries.
double Uniform(std::mt19937& random, double from, double to) {
  return std::lerp(from, to, static_cast<double>(random()) / 0x1p32);
}

// Empty if there are not two runs at or below the cut.
Points HistoryOf(const Sweep& sweep, double cut, std::mt19937& random) {
  Points runs = sweep.runs;
  std::erase_if(runs, [&](const OperatingPoint& run) { return run.rate > cut * sweep.peak; });
  if (runs.size() < 2) return {};
  std::ranges::sort(runs, {}, &OperatingPoint::rate);
  Points points(kPointsSeen);
  for (OperatingPoint& point : points) {
    point.rate = Uniform(random, runs.front().rate, runs.back().rate);
    const auto above =
        std::ranges::lower_bound(runs.begin() + 1, runs.end() - 1, point.rate, {}, &OperatingPoint::rate);
    const OperatingPoint& below = *(above - 1);
    const double share = (point.rate - below.rate) / (above->rate - below.rate);
    for (const auto reading : {&OperatingPoint::running, &OperatingPoint::latency_seconds,
                               &OperatingPoint::first_token_seconds, &OperatingPoint::inter_token_seconds,
                               &OperatingPoint::input_tokens, &OperatingPoint::output_tokens}) {
      if (below.*reading) point.*reading = std::lerp(*(below.*reading), *((*above).*reading), share);
    }
  }
  return points;
}

double Median(std::vector<double> values) {
  if (values.empty()) return NAN;
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// One row of the table.
class Score {
 public:
  void Add(const std::optional<CapacityEstimate>& estimate, double peak, const std::string& name) {
    // "Unknown" counts as the worst error, so that refusing cannot improve the medians.
    likely_errors_.push_back(estimate ? std::abs(estimate->likely / peak - 1) : HUGE_VAL);
    low_errors_.push_back(estimate ? std::abs(estimate->low / peak - 1) : HUGE_VAL);
    if (!estimate) return;
    ++answers_;
    safe_ += estimate->low <= peak ? 1 : 0;
    held_ += estimate->low <= peak && peak <= estimate->high ? 1 : 0;
    lowest_low_ = std::min(lowest_low_, estimate->low / peak - 1);
    highest_low_ = std::max(highest_low_, {estimate->low / peak - 1, name});
    const double error = estimate->likely / peak - 1;
    if (std::abs(error) > std::abs(worst_likely_)) worst_likely_ = error;
  }

  [[nodiscard]] double WorseMedian() const { return std::max(Median(likely_errors_), Median(low_errors_)); }

  static void PrintHeader() {
    fmt::print(stderr, "{:<28}{:>6}{:>9}{:>8}{:>7}{:>7}{:>10}{:>7}  {}\n", "figures in %", "cases",
               "answered", "likely", "worst", "low", "low<=peak", "held", "low, least to most");
  }

  void Print(const std::string& name) const {
    fmt::print(stderr, "{:<28}{:>6}{:>9.1f}", name, low_errors_.size(),
               100 * answers_ / static_cast<double>(low_errors_.size()));
    if (answers_ > 0) {
      fmt::print(stderr, "{:>8.1f}{:>+7.0f}{:>7.1f}{:>10.1f}{:>7.1f}  {:+.0f} to {:+.0f} {}",
                 100 * Median(likely_errors_), 100 * worst_likely_, 100 * Median(low_errors_),
                 100 * safe_ / answers_, 100 * held_ / answers_, 100 * lowest_low_, 100 * highest_low_.first,
                 highest_low_.second);
    }
    fmt::print(stderr, "\n");
  }

 private:
  std::vector<double> likely_errors_;
  std::vector<double> low_errors_;
  double answers_ = 0;
  double safe_ = 0;
  double held_ = 0;
  double worst_likely_ = 0;
  double lowest_low_ = HUGE_VAL;
  std::pair<double, std::string> highest_low_{-HUGE_VAL, ""};
};

// What is done to a sweep's points before the estimator sees them.
enum class View { kAsMeasured, kNoisy, kRateAndLatency };

Score ScoreSweeps(const NameMap<Sweep>& sweeps, double cut, View view) {
  Score score;
  for (unsigned seed = 1; seed <= kSeeds; ++seed) {
    std::mt19937 random(seed);
    for (const auto& [name, sweep] : sweeps) {
      Points points = HistoryOf(sweep, cut, random);
      for (OperatingPoint& point : points) {
        if (view == View::kNoisy) *point.latency_seconds *= Uniform(random, 0.9, 1.1);
        if (view == View::kRateAndLatency) {
          point = {.rate = point.rate, .latency_seconds = point.latency_seconds};
        }
      }
      if (!points.empty()) score.Add(EstimateFromHistory(points, {}, std::nullopt), sweep.peak, name);
    }
  }
  return score;
}

// Against the rate at which the sweep's own runs cross a target.
Score ScoreTarget(const NameMap<Sweep>& sweeps, double cut) {
  constexpr double kSeconds = 0.015;
  Score score;
  for (unsigned seed = 1; seed <= kSeeds; ++seed) {
    std::mt19937 random(seed);
    for (const auto& [name, sweep] : sweeps) {
      const auto misses = std::ranges::find_if(
          sweep.runs, [&](const OperatingPoint& run) { return run.inter_token_seconds > kSeconds; });
      if (misses == sweep.runs.begin() || misses == sweep.runs.end()) continue;
      const OperatingPoint& meets = *(misses - 1);
      const double share = (kSeconds - *meets.inter_token_seconds) /
                           (*misses->inter_token_seconds - *meets.inter_token_seconds);
      score.Add(
          EstimateFromHistory(HistoryOf(sweep, cut, random), {.inter_token_seconds = kSeconds}, std::nullopt),
          std::lerp(meets.rate, misses->rate, share), name);
    }
  }
  return score;
}

struct Queue {
  const char* name;
  int workers;
  double wait_share;  // Of the wait with exponential service times. Fixed times halve it.

  // With a capacity of one request a second, by Erlang's formulas.
  [[nodiscard]] double LatencyAt(double rate) const {
    double blocked = 1;
    for (int n = 1; n <= workers; ++n) blocked = rate * workers * blocked / (n + rate * workers * blocked);
    return workers + wait_share * blocked / (1 - rate * (1 - blocked)) / (1 - rate);
  }
};

// Two weeks of hours, with 10% noise and a restart in one step of 50.
Points HistoryOf(const Queue& queue, double lightest, double heaviest, std::mt19937& random) {
  Points points(336);
  for (OperatingPoint& point : points) {
    point.rate = Uniform(random, lightest, heaviest);
    point.latency_seconds =
        queue.LatencyAt(point.rate) * Uniform(random, 0.9, 1.1) * (random() % 50 == 0 ? 20 : 1);
  }
  return points;
}

Score ScoreQueue(const Queue& queue) {
  Score score;
  for (unsigned seed = 1; seed <= kSeeds; ++seed) {
    std::mt19937 random(seed);
    for (const double heaviest : {0.35, 0.5, 0.65, 0.8, 0.95}) {
      const Points points = HistoryOf(queue, heaviest * Uniform(random, 0, 0.8), heaviest, random);
      score.Add(EstimateFromHistory(points, {}, std::nullopt), 1, fmt::format("at load {}", heaviest));
    }
  }
  return score;
}

double MicrosecondsPerCall(const Sweep& sweep) {
  std::mt19937 random(1);
  std::vector<double> times;
  for (int run = 0; run < 1000; ++run) {
    Points points;
    while (points.size() < 336) Append(points, HistoryOf(sweep, 0.65, random));
    points.resize(336);
    const auto start = std::chrono::steady_clock::now();
    if (!EstimateFromHistory(points, {.latency_seconds = 10}, std::nullopt)) return NAN;
    times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  return Median(times);
}

int Run(const std::string& data) {
  const NameMap<Sweep> llama = LlamaSweeps(data);
  const NameMap<Sweep> pilot = PilotSweeps(data);
  if (llama.empty() || pilot.empty()) {
    fmt::print(stderr, "No sweeps in {}. Pass the folder that holds inference/ and load/.\n", data);
    bench::Emit("All", "the sweeps are absent", "", "", "skipped");
    return 0;
  }
  const auto row = [](const char* name, const NameMap<Sweep>& sweeps, int cut, View view) {
    const Score score = ScoreSweeps(sweeps, cut / 100.0, view);
    score.Print(fmt::format("{}, cut {}", name, cut));
    return score.WorseMedian();
  };
  Score::PrintHeader();
  double worst = 0;
  for (const int cut : {35, 50, 65}) worst = std::max(worst, row("Llama", llama, cut, View::kAsMeasured));
  bench::Report("The worst median error of `likely` or `low`, at the cuts 35, 50 and 65",
                fmt::format("{:.1f}%", 100 * worst), "Under 20%", worst < kTargetError);
  for (const int cut : {20, 80}) row("Llama", llama, cut, View::kAsMeasured);
  for (const int cut : {35, 50, 65}) row("Llama noisy", llama, cut, View::kNoisy);
  for (const int cut : {35, 50, 65}) row("Llama latency only", llama, cut, View::kRateAndLatency);
  for (const int cut : {35, 50, 65}) {
    ScoreTarget(llama, cut / 100.0).Print(fmt::format("Llama 15 ms target, cut {}", cut));
  }
  for (const int cut : {35, 50, 65}) row("LLM-Pilot", pilot, cut, View::kAsMeasured);
  for (const Queue& queue : {Queue{"M/M/1", 1, 1}, {"M/D/1", 1, 0.5}, {"M/M/4", 4, 1}, {"M/M/16", 16, 1}}) {
    ScoreQueue(queue).Print(queue.name);
  }
  fmt::print(stderr, "one call on 336 points: {:.0f} microseconds\n",
             MicrosecondsPerCall(llama.begin()->second));
  return 0;
}

}  // namespace
}  // namespace gpuplan

int main(int argc, char** argv) { return gpuplan::Run(argc > 1 ? argv[1] : "../shared/data"); }
