#pragma once

#include <optional>
#include <vector>

#include "analysis/queues/scene.h"

namespace gpuplan {

// What the twin makes of a job, if nothing is changed.
struct Outlook {
  std::optional<bool> starts;  // Empty where it cannot see enough.
  Reasons reasons;
  std::vector<Evicted> evicts;
  std::optional<bool> starts_at_limit;  // Once the pools have grown.
  NameMap<int64_t> new_nodes;           // By pool. With none, it starts on nodes that are on their way.
  std::vector<std::string> pools;       // Those that would give it nodes.
};

// Lets a twin of the scene run, once for all its jobs.
class Outlooks {
 public:
  explicit Outlooks(const Scene& scene);

  [[nodiscard]] Outlook Of(const Party& party) const;

 private:
  std::vector<Outlook> jobs_;
};

}  // namespace gpuplan
