#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/history.h"
#include "model/labels.h"

namespace gpuplan {

// The label that picks one cluster out of a store.
struct Selector {
  std::string label;
  std::string value;
  // No other value was seen, so series without the label, such as a gateway's, are taken to be ours too.
  bool sole = false;

  [[nodiscard]] bool Matches(const Labels& labels) const {
    return labels[label] == value || (sole && labels[label].empty());
  }
};

// History that is kept as labelled series, and may be shared by several clusters.
class MetricStore : public History {
 public:
  // For messages. It holds no credential.
  [[nodiscard]] virtual std::string Name() const = 0;

  // The labels, with __name__, of at least one series of every GPU that is current at `at`.
  virtual Result<std::vector<Labels>> GpuLabels(Time at) = 0;

  // What the store said about the answers so far, which may mean that data is missing.
  virtual std::vector<std::string> TakeWarnings() { return {}; }

  void Select(Selector selector) { selector_ = std::move(selector); }
  [[nodiscard]] const std::optional<Selector>& Selected() const { return selector_; }

 private:
  std::optional<Selector> selector_;
};

}  // namespace gpuplan
