#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/serving/ramp.h"

namespace gpuplan::serving {

struct Trial {
  size_t site = 0;
  Moves moves;
  Reach reach;
};

// Runs ramps, each once, and keeps count of what the ones that could be done without have cost.
class Trials {
 public:
  explicit Trials(const World& world);

  // With no moves, as far as it goes.
  const Ramp& Base(size_t site) { return Try(site, {}, {Reach::Kind::kServices}); }
  const Ramp& Try(size_t site, const Moves& moves, const Reach& reach = {});
  // Runs these side by side, so that Try finds them done.
  void Prepare(const std::vector<Trial>& trials);

  // The services whose demand is not served at the goal, in order.
  std::vector<size_t> Unserved(size_t site, const Moves& moves);
  std::vector<size_t> Unserved(const Moves& moves);

  // Whether so many more ramps of this site would be quick. A large cluster allows none.
  [[nodiscard]] bool Affords(size_t site, int64_t ramps) const { return runs_[site] + ramps <= allowance_; }

  [[nodiscard]] bool AffordsEverywhere(int64_t ramps) const {
    return std::ranges::max(runs_) + ramps <= allowance_;
  }

 private:
  using Ramps = std::map<Reach, Ramp>;

  Ramps& RampsOf(size_t site, const Moves& moves);
  static const Ramp* Covering(const Ramps& known, const Reach& reach);

  const World& world_;
  int64_t allowance_ = 0;  // For each site.
  std::vector<int64_t> runs_;
  std::map<std::pair<size_t, std::string>, Ramps> ramps_;
};

}  // namespace gpuplan::serving
