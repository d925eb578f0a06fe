#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/labels.h"

namespace gpuplan {

// What an hour of one physical GPU costs, where each condition that is set holds.
struct Price {
  std::string name;  // Such as "spot". May be empty.
  std::string model;
  std::string cluster;
  Labels node_labels;
  double per_hour = 0;
  bool assumed = false;
};

constexpr double kHoursPerMonth = 730;
constexpr std::string_view kAssumedPricesDate = "2026-05";

struct PriceList {
  std::string currency = "USD";
  std::vector<Price> prices;
  std::optional<double> vcpu_per_hour;

  // The one with the most conditions; of those, the most exact model, then the first. Without one, a price is
  // assumed, if the currency is that of the assumed prices. Null if there is none.
  [[nodiscard]] const Price* Find(std::string_view cluster, std::string_view model, const Labels& node) const;
  // The keys of the node labels that could change the price of this model here.
  [[nodiscard]] std::vector<std::string> LabelsThatMatter(std::string_view cluster,
                                                          std::string_view model) const;
};

}  // namespace gpuplan
