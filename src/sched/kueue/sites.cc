#include "sched/kueue/sites.h"

#include <limits>

#include "base/text.h"
#include "model/job.h"

namespace gpuplan::kueue {

Id Sites::SiteOf(std::string_view flavor, Address address) {
  const bool is_host = !address.levels.empty() && address.levels.back() == kHostnameLabel;
  if (is_host) address = {{address.levels.back()}, {address.values.back()}};
  const Id site = keys_.IdOf(fmt::format("{}\n{}", is_host ? "" : flavor, Join(address.values, "\n")));
  if (site == addresses_.size()) {
    addresses_.push_back(std::move(address));
    stocks_.emplace_back();
  }
  return site;
}

void Sites::ClearCapacity() {
  for (std::vector<Stock>& stocks : stocks_) {
    for (Stock& stock : stocks) stock.capacity = 0;
  }
}

void Sites::Add(Layer layer, Id site, const Asks& asks, int64_t times) {
  std::vector<Stock>& stocks = stocks_[site];
  for (const auto& [resource, amount] : asks) {
    if (resource >= stocks.size()) stocks.resize(resource + 1);
    Stock& stock = stocks[resource];
    const int64_t change = times < 0 ? -Times(amount, -times) : Times(amount, times);
    if (layer == Layer::kCapacity) {
      stock.capacity = std::min(stock.capacity + change, limits::kResourceAmount);
    }
    if (layer == Layer::kUsed) stock.used += change;
    if (layer == Layer::kTentative) stock.tentative += change;
  }
}

void Sites::Add(Layer layer, const Seats& seats, const Asks& pod, int64_t sign) {
  for (const Seat& seat : seats) Add(layer, seat.site, pod, sign * seat.count);
}

int64_t Sites::Room(Id site, const Asks& pod, bool emptied) const {
  const std::vector<Stock>& stocks = stocks_[site];
  int64_t room = std::numeric_limits<int32_t>::max();
  for (const auto& [resource, amount] : pod) {
    if (resource >= stocks.size()) return 0;
    const Stock& stock = stocks[resource];
    room = std::min(room, (stock.capacity - stock.tentative - (emptied ? 0 : stock.used)) / amount);
  }
  return std::max<int64_t>(0, room);
}

}  // namespace gpuplan::kueue
