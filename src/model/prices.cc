#include "model/prices.h"

#include <algorithm>
#include <tuple>

#include "base/collections.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

// Our own round figures for renting on demand, in US dollars, as of kAssumedPricesDate. The first match
// counts.
const std::vector<Price>& AssumedPrices() {
  static const std::vector<Price> kPrices = [] {
    std::vector<Price> prices;
    for (const auto& [model, per_hour] : {std::pair("T4", 0.35),
                                          {"L4", 0.7},
                                          {"A10", 1.0},
                                          {"A10G", 1.0},
                                          {"V100", 1.0},
                                          {"L40S", 1.4},
                                          {"A100-SXM4-40GB", 1.4},
                                          {"A100-PCIE-40GB", 1.4},
                                          {"A100", 1.8},
                                          {"H100", 3.0},
                                          {"H200", 4.0},
                                          {"MI300X", 3.0},
                                          {"B200", 6.0}}) {
      prices.push_back({.model = model, .per_hour = per_hour, .assumed = true});
    }
    return prices;
  }();
  return kPrices;
}

bool Covers(const Price& price, std::string_view cluster, std::string_view model) {
  return (price.cluster.empty() || price.cluster == cluster) &&
         (price.model.empty() || ModelMatches(model, price.model));
}

auto Exactness(const Price& price) {
  const size_t conditions =
      price.node_labels.Entries().size() + (price.cluster.empty() ? 0 : 1) + (price.model.empty() ? 0 : 1);
  return std::tuple(conditions, price.model.size());
}

}  // namespace

const Price* PriceList::Find(std::string_view cluster, std::string_view model, const Labels& node) const {
  const auto holds = [&](const Labels::Entry& wanted) {
    return LabelOf(node, wanted.first) == wanted.second;
  };
  const Price* best = nullptr;
  for (const Price& price : prices) {
    if (!Covers(price, cluster, model) || !std::ranges::all_of(price.node_labels.Entries(), holds)) continue;
    if (best == nullptr || Exactness(price) > Exactness(*best)) best = &price;
  }
  // A vGPU is named after its card, and is only a part of it.
  if (best != nullptr || currency != "USD" || IsGridModel(model)) return best;
  const auto assumed = std::ranges::find_if(
      AssumedPrices(), [&](const Price& price) { return Covers(price, cluster, model); });
  return assumed != AssumedPrices().end() ? &*assumed : nullptr;
}

std::vector<std::string> PriceList::LabelsThatMatter(std::string_view cluster, std::string_view model) const {
  std::vector<std::string> keys;
  for (const Price& price : prices) {
    if (!Covers(price, cluster, model)) continue;
    for (const auto& [key, value] : price.node_labels.Entries()) {
      if (!Has(keys, key)) keys.emplace_back(key);
    }
  }
  return keys;
}

}  // namespace gpuplan
