#include <cmath>

#include <gtest/gtest.h>

#include "analysis/waste/allot.h"
#include "analysis/waste/showback.h"
#include "seeded.h"

namespace gpuplan {
namespace {

double AnyShare() { return *rc::gen::inRange(1, 101) / 100.0; }

template <typename T>
const T* AnyOrNone(const std::vector<T>& all) {
  const auto at = *rc::gen::inRange<size_t>(0, all.size() + 1);
  return at < all.size() ? &all[at] : nullptr;
}

const std::vector<PodName> kSomePods = {{"a", "1"}, {"a", "2"}, {"b", "1"}};
const std::vector<Stock> kSomeStocks = {{"", 1, 1}, {"", 1, 4}, {"1g.10gb", 1.0 / 7, 1}};

NodeStep AnyNodeStep() {
  NodeStep step{.claims_are_all = *rc::gen::arbitrary<bool>(),
                .unhealthy = static_cast<double>(*rc::gen::inRange(0, 2)),
                .unavailable = *rc::gen::element(0.0, 0.4, 1.0),
                .stranded = *rc::gen::arbitrary<bool>()};
  for (int i = *rc::gen::inRange(0, 9); i > 0; --i) {
    const Stock* stock = AnyOrNone(kSomeStocks);
    step.slots.push_back({.gpus = AnyShare(),
                          .activity = static_cast<Activity>(*rc::gen::inRange(0, 4)),
                          .stock = stock,
                          .pod = stock != nullptr ? AnyOrNone(kSomePods) : nullptr,
                          .looks_unheld = *rc::gen::arbitrary<bool>()});
  }
  for (const PodName& pod : kSomePods) {
    if (const Stock* stock = AnyOrNone(kSomeStocks)) {
      step.claims.push_back({&pod, stock, static_cast<double>(*rc::gen::inRange(1, 9)), AnyShare()});
    }
  }
  return step;
}

RC_GTEST_PROP(Ledger, EveryPartOfAStepGoesToExactlyOneUse, ()) {
  const NodeStep step = AnyNodeStep();
  std::map<Activity, double> measured;
  for (const Slot& slot : step.slots) measured[slot.activity] += slot.gpus;
  Hours hours;
  for (const Allotment& each : Allot(step)) {
    RC_ASSERT(each.gpus >= 0);
    RC_ASSERT((each.party == Bearer::kHolder) == (each.pod != nullptr));
    hours[each.use] += each.gpus;
  }
  double all = 0;
  for (const auto& [activity, gpus] : measured) all += gpus;
  RC_ASSERT(std::abs(hours.Total() - all) < 1e-6);
  RC_ASSERT(std::abs(hours[Use::kBusy] - measured[Activity::kBusy]) < 1e-6);
  RC_ASSERT(hours[Use::kIdle] <= measured[Activity::kQuiet] + 1e-6);
}

Line AnyLine() {
  Line line{{.party = static_cast<Bearer>(*rc::gen::inRange(0, 3)),
             .cluster = *rc::gen::element<std::string>("east", "west"),
             .model = *rc::gen::element<std::string>("H100", "T4"),
             .price_per_hour = AnyShare() * 7.3}};
  if (line.account.party == Bearer::kHolder) {
    line.account.team = *rc::gen::element<std::string>("a", "b", "c");
    line.account.ns = *rc::gen::element<std::string>("x", "y");
  }
  for (const Use use : AllOf<Use>()) line.hours[use] = AnyShare() * 100 / 7;
  return line;
}

RC_GTEST_PROP(Ledger, TheRowsOfEveryGroupingAddUpToTheCostToTheCent, (bool spread)) {
  std::vector<Line> lines(*rc::gen::inRange<size_t>(0, 40));
  double cost = 0;
  for (Line& line : lines) {
    line = AnyLine();
    cost += line.hours.Total() * line.account.price_per_hour.value_or(0);
  }
  const Showback showback(lines, {}, spread);
  RC_ASSERT(std::abs(static_cast<double>(showback.Total().cents) - 100 * cost) <= 0.5 + 1e-4);
  for (const Grouping grouping : AllOf<Grouping>()) {
    int64_t cents = 0;
    for (const Charge& row : showback.By(grouping)) cents += row.cents;
    RC_ASSERT(cents == showback.Total().cents);
  }
}

}  // namespace
}  // namespace gpuplan
