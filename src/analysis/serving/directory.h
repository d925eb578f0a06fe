#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "analysis/serving/service.h"

namespace gpuplan::serving {

// Finds the service that a series is about. Engines do not know their pod, so it goes by what the scraper
// added.
class Directory {
 public:
  Directory(const Site& site, std::span<const Service> services);

  // An index into the services. A pod that is gone is known by the name that its workload gave it.
  [[nodiscard]] std::optional<size_t> Find(const LoadSubject& subject) const;

 private:
  using Index = std::unordered_map<std::string, std::optional<size_t>>;  // Empty where several share a key.

  const Site& site_;
  Index by_pod_;
  Index by_address_;
  Index by_workload_;
  Index by_model_;  // Under "" are all that run a model server.
};

}  // namespace gpuplan::serving
