#pragma once

#include <string>
#include <vector>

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

// The names that one exporter's labels have in a store, for writing queries that others will run.
struct LabelScheme {
  std::string metric;          // One of the exporter's.
  bool names_holders = false;  // Otherwise the next two are a guess, or empty.
  std::string pod;
  std::string ns;
  std::string node;
  std::string gpu;
  std::string model;
  std::vector<std::string> models;  // The values of that label.
};

}  // namespace gpuplan
