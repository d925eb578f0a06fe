#include "analysis/serving/trials.h"

#include "base/parallel.h"

namespace gpuplan::serving {

Trials::Trials(const World& world) : world_(world), runs_(world.sites.size()) {
  // A ramp's time goes with the cluster's objects. This is about half a second of them.
  constexpr int64_t kObjectsInAll = 150'000;
  constexpr int64_t kMostRamps = 400;
  constexpr int64_t kFewestRamps = 16;
  int64_t objects = 1;
  for (const Site& site : world.sites) objects += std::ssize(site.setup.nodes) + std::ssize(site.Live().pods);
  allowance_ = std::min(kMostRamps, kObjectsInAll / objects);
  // The ramps that every report needs would use up so few.
  if (allowance_ < kFewestRamps) allowance_ = 0;
}

Trials::Ramps& Trials::RampsOf(size_t site, const Moves& moves) {
  std::string signature;
  for (const Move& move : moves) {
    if (move.Touches(site, world_)) signature += move.Signature();
  }
  return ramps_[{site, signature}];
}

// One that went farther passed the goal on its way.
const Ramp* Trials::Covering(const Ramps& known, const Reach& reach) {
  for (const auto& [done, ramp] : known) {
    const bool covers = reach.kind == Reach::Kind::kGoal ||
                        (reach.kind == Reach::Kind::kPools && done.kind == Reach::Kind::kServices);
    if (covers || done == reach) return &ramp;
  }
  return nullptr;
}

const Ramp& Trials::Try(size_t site, const Moves& moves, const Reach& reach) {
  Ramps& known = RampsOf(site, moves);
  if (const Ramp* ramp = Covering(known, reach)) return *ramp;
  ++runs_[site];
  return known[reach] = RunRamp(world_, site, moves, reach);
}

void Trials::Prepare(const std::vector<Trial>& trials) {
  std::vector<std::pair<const Trial*, Ramp*>> unknown;
  for (const Trial& trial : trials) {
    Ramps& known = RampsOf(trial.site, trial.moves);
    if (Covering(known, trial.reach) != nullptr) continue;
    ++runs_[trial.site];
    unknown.emplace_back(&trial, &known[trial.reach]);
  }
  ForEachInParallel(unknown.size(), [&](size_t i) {
    const auto [trial, ramp] = unknown[i];
    *ramp = RunRamp(world_, trial->site, trial->moves, trial->reach);
  });
}

std::vector<size_t> Trials::Unserved(size_t site, const Moves& moves) {
  const Ramp& ramp = Try(site, moves);
  std::vector<size_t> unserved;
  for (const size_t id : world_.IdsIn(site)) {
    if (!ramp.Of(id).Holds(world_.goal)) unserved.push_back(id);
  }
  return unserved;
}

std::vector<size_t> Trials::Unserved(const Moves& moves) {
  std::vector<size_t> unserved;
  for (size_t site = 0; site < world_.sites.size(); ++site) Append(unserved, Unserved(site, moves));
  return unserved;
}

}  // namespace gpuplan::serving
