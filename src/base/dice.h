#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace gpuplan {

// Seeded draws. The standard's distributions differ between libraries, and these do not.
class Dice {
 public:
  explicit Dice(uint64_t seed) : bits_(seed) {}

  size_t Below(size_t count) { return bits_() % count; }

  template <typename T>
  void Shuffle(std::vector<T>& list) {
    for (size_t left = list.size(); left > 1; --left) std::swap(list[left - 1], list[Below(left)]);
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace gpuplan
