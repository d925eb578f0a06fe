#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/history.h"
#include "model/label_scheme.h"
#include "model/scheduling.h"

namespace gpuplan {

// History that is kept as labelled series, and may be shared by several clusters.
class MetricStore : public History {
 public:
  // For messages. It holds no credential.
  [[nodiscard]] virtual std::string Name() const = 0;

  // The labels, with __name__, of at least one series of every GPU that is current at `at`.
  virtual Result<std::vector<Labels>> GpuLabels(Time at) = 0;

  // Empty too if it will not tell.
  virtual std::vector<KnownAlert> AlertRules() { return {}; }

  void Select(Selector selector) { selector_ = std::move(selector); }
  [[nodiscard]] const std::optional<Selector>& Selected() const { return selector_; }

 private:
  std::optional<Selector> selector_;
};

}  // namespace gpuplan
