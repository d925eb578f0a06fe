#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "commands/fleet.h"
#include "commands/service/once_cache.h"
#include "fleet/anonymous.h"

// What stands between the viewers of a server and a cluster's history.
namespace gpuplan {

// Answers by signal and range, for all clusters.
class HistoryCache {
 public:
  struct Entry {
    std::variant<std::vector<Series>, std::vector<FactSeries>, std::vector<LoadSeries>, std::vector<CpuUse>>
        series;
    std::vector<std::string> warnings;
  };

  explicit HistoryCache(size_t bytes);

  // A history that any thread may use, and that asks `source` one thing at a time and nothing twice. With
  // `is_settled`, what is well before the cluster's clock cannot change, and is kept for its later loads too.
  std::shared_ptr<History> InFrontOf(std::shared_ptr<History> source, const LoadedCluster& loaded,
                                     bool is_settled);

  [[nodiscard]] size_t Bytes() const { return entries_.Size(); }

 private:
  OnceCache<Result<std::shared_ptr<const Entry>>> entries_;
};

std::shared_ptr<History> AnonymousHistory(std::shared_ptr<History> source,
                                          std::shared_ptr<const Anonymizer> anonymizer);

}  // namespace gpuplan
