#include "sched/replay/machine.h"

#include "base/limits.h"

namespace gpuplan::replay {
namespace {

void CountKind(const Ask& ask, int64_t change, std::vector<std::pair<int64_t, int64_t>>& kinds) {
  if (ask.gpus == 0) return;
  const auto found = std::ranges::find(kinds, KindOf(ask), &std::pair<int64_t, int64_t>::first);
  if (found == kinds.end()) {
    kinds.emplace_back(KindOf(ask), change);
    return;
  }
  found->second += change;
  if (found->second == 0) kinds.erase(found);
}

}  // namespace

int64_t Machine::RoomFor(const Ask& ask) const {
  if (ask.Milli() > idle || ask.cpu > cpu || ask.memory_mib > memory_mib) return 0;
  if (ask.IsShare()) return whole > 0 || TightestFor(ask) != kFreshGpu ? limits::kPodsPerSet : 0;
  int64_t room = ask.gpus > 0 ? whole / ask.gpus : limits::kPodsPerSet;
  if (room * ask.cpu > cpu) room = cpu / ask.cpu;
  if (room * ask.memory_mib > memory_mib) room = memory_mib / ask.memory_mib;
  return room;
}

int Machine::TightestFor(const Ask& ask) const {
  int tightest = kFreshGpu;
  int64_t least = kWholeGpu;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i] < ask.share || parts[i] >= least) continue;
    least = parts[i];
    tightest = static_cast<int>(i);
  }
  return tightest;
}

int Machine::Take(const Ask& ask, int gpu) {
  cpu -= ask.cpu;
  memory_mib -= ask.memory_mib;
  idle -= ask.Milli();
  CountKind(ask, 1, kinds);
  if (gpu == kFreshGpu) whole -= ask.gpus;
  if (!ask.IsShare()) return gpu;
  if (gpu == kFreshGpu) {
    gpu = static_cast<int>(std::ranges::find(parts, kWholeGpu) - parts.begin());
    if (gpu == std::ssize(parts)) parts.push_back(kWholeGpu);
  }
  parts[static_cast<size_t>(gpu)] -= ask.share;
  return gpu;
}

void Machine::Give(const Ask& ask, int gpu) {
  cpu += ask.cpu;
  memory_mib += ask.memory_mib;
  idle += ask.Milli();
  CountKind(ask, -1, kinds);
  if (ask.IsShare()) parts[static_cast<size_t>(gpu)] += ask.share;
  if (!ask.IsShare() || parts[static_cast<size_t>(gpu)] == kWholeGpu) whole += ask.gpus;
}

}  // namespace gpuplan::replay
