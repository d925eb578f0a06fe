#pragma once

#include <memory>
#include <vector>

#include "sources/history/metric_store.h"

namespace gpuplan {

// All the stores of one cluster as one history. It may have none.
class JoinedHistory : public History {
 public:
  explicit JoinedHistory(std::vector<std::unique_ptr<MetricStore>> stores) : stores_(std::move(stores)) {}

  Result<std::vector<Sample>> Latest(Signal signal, Time at) override;
  Result<std::vector<Series>> Read(Signal signal, const Range& range, const Wanted& wanted) override;
  Result<std::vector<FactSeries>> ReadFacts(Fact fact, const Range& range, const Wanted& wanted) override;
  Result<std::vector<LoadSeries>> ReadLoad(Measure measure, const Range& range) override;
  Result<std::vector<CpuUse>> ReadCpuUse(const Range& range) override;

  std::vector<std::string> TakeWarnings() override;

 private:
  template <typename Item, typename Ask>
  Result<std::vector<Item>> FromAll(Ask ask) {
    std::vector<Item> all;
    for (const std::unique_ptr<MetricStore>& store : stores_) {
      ASSIGN_OR_RETURN(std::vector<Item> items, ask(*store));
      Append(all, std::move(items));
    }
    return all;
  }

  // For what is added up, so that a second store's copy would count twice.
  template <typename Item, typename Ask>
  Result<std::vector<Item>> FromFirst(Ask ask) {
    for (const std::unique_ptr<MetricStore>& store : stores_) {
      Result<std::vector<Item>> items = ask(*store);
      if (!items || !items->empty()) return items;
    }
    return std::vector<Item>();
  }

  std::vector<std::unique_ptr<MetricStore>> stores_;
};

}  // namespace gpuplan
