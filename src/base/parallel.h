#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <thread>
#include <vector>

namespace gpuplan {

// Calls `work` with each number below `count`, on as many threads as there are cores.
template <typename Work>
void ForEachInParallel(size_t count, const Work& work) {
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t i = next++; i < count; i = next++) work(i);
  };
  std::vector<std::thread> others;
  while (others.size() + 1 < std::min<size_t>(count, std::thread::hardware_concurrency())) {
    others.emplace_back(take_turns);
  }
  take_turns();
  for (std::thread& thread : others) thread.join();
}

}  // namespace gpuplan
