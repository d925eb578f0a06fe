#include "sources/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace gpuplan {

void ForEachCluster(size_t count, const std::function<void(size_t)>& work) {
  constexpr size_t kMostAtOnce = 16;
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t at = next++; at < count; at = next++) work(at);
  };
  // Futures, so that running out of memory is reported in the caller's thread.
  std::vector<std::future<void>> workers;
  for (size_t i = 1; i < std::min(count, kMostAtOnce); ++i) {
    workers.push_back(std::async(std::launch::async, take_turns));
  }
  take_turns();
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace gpuplan
