#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/serving/move.h"
#include "sched/twin.h"

namespace gpuplan::serving {

struct QuotaShortage {
  const Service* service = nullptr;
  std::vector<size_t> jobs;  // Its own, in the twin.
  int64_t replicas = 0;      // That it lacks.
};

// The quotas that would admit all those replicas as the twin stands, by the pool of the first that needs
// each.
std::map<std::string, std::vector<Move::QuotaRise>> QuotaRisesFor(const std::vector<QuotaShortage>& shortages,
                                                                  const Twin& twin);

}  // namespace gpuplan::serving
