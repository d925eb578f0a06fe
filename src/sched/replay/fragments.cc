#include "sched/replay/fragments.h"

namespace gpuplan::replay {
namespace {

constexpr int64_t kTypicalPercent = 95;

using AskCount = std::pair<int64_t, Ask>;

// The most frequent asks that together make up nearly all pods.
std::vector<AskCount> TypicalAsks(const Trace& trace) {
  std::vector<int64_t> by_id(trace.asks.All().size());
  int64_t all = 0;
  for (const TraceJob& job : trace.jobs) {
    for (const Pods& pods : job.pods) {
      by_id[pods.ask] += pods.count;
      all += pods.count;
    }
  }
  std::map<Ask, int64_t> counts;
  for (size_t id = 0; id < by_id.size(); ++id) {
    Ask ask = trace.asks[id];
    ask.memory_mib = 0;
    ask.pod = 0;
    if (ask.gpus == 0) ask.share = 0;
    counts[ask] += by_id[id];
  }
  std::vector<AskCount> typical;
  typical.reserve(counts.size());
  for (const auto& [ask, count] : counts) typical.emplace_back(count, ask);
  std::ranges::sort(typical, std::greater());
  size_t kept = 0;
  for (int64_t covered = 0; covered * 100 < all * kTypicalPercent; ++kept) covered += typical[kept].first;
  typical.resize(kept);
  return typical;
}

}  // namespace

Fragments::Fragments(const Trace& trace, const std::vector<std::string>& models) : sizes_(models.size()) {
  std::vector<AskCount> typical = TypicalAsks(trace);
  std::ranges::sort(typical, {}, [](const AskCount& each) {
    return std::tuple(each.second.share, each.second.gpus, each.second.cpu);
  });
  for (const auto& [count, ask] : typical) {
    typical_pods_ += count;
    for (size_t model = 0; model < models.size(); ++model) {
      if (ask.gpus == 0 || !ask.Takes(models[model])) continue;
      std::vector<Size>& sizes = sizes_[model];
      if (sizes.empty() || sizes.back().share != ask.share || sizes.back().gpus != ask.gpus) {
        sizes.push_back({ask.share, ask.gpus});
      }
      sizes.back().cpus.push_back(ask.cpu);
      sizes.back().pods.push_back(sizes.back().pods.back() + count);
    }
  }
}

double Fragments::After(const Machine& machine, const Ask& ask, int gpu) const {
  const int64_t idle = machine.idle - ask.Milli();
  if (idle == 0) return 0;
  const int64_t cpu = machine.cpu - ask.cpu;
  const int64_t whole = machine.whole - (gpu == kFreshGpu ? ask.gpus : 0);
  const int64_t opened = gpu == kFreshGpu && ask.IsShare() ? kWholeGpu - ask.share : 0;
  int64_t usable_in_all = 0;
  for (const Size& size : sizes_[machine.model]) {
    if (whole < size.gpus && size.share == kWholeGpu) break;
    int64_t usable = whole * kWholeGpu + (opened >= size.share ? opened : 0);
    for (size_t i = 0; size.share < kWholeGpu && i < machine.parts.size(); ++i) {
      const int64_t part = machine.parts[i] - (static_cast<int>(i) == gpu ? ask.share : 0);
      if (part >= size.share && part < kWholeGpu) usable += part;
    }
    const auto fitting = cpu >= size.cpus.back() ? size.cpus.end() : std::ranges::upper_bound(size.cpus, cpu);
    usable_in_all += usable * size.pods[static_cast<size_t>(fitting - size.cpus.begin())];
  }
  return static_cast<double>(idle) - static_cast<double>(usable_in_all) / static_cast<double>(typical_pods_);
}

}  // namespace gpuplan::replay
