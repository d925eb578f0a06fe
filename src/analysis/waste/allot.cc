#include "analysis/waste/allot.h"

#include <algorithm>
#include <cmath>

#include "base/collections.h"
#include "base/numbers.h"

namespace gpuplan {
namespace {

struct Weight {
  const PodName* pod;
  double weight;
};

double GpusIn(const std::vector<Slot>& slots) {
  double gpus = 0;
  for (const Slot& slot : slots) gpus += slot.gpus;
  return gpus;
}

class Allotter {
 public:
  explicit Allotter(NodeStep step) : step_(std::move(step)) {
    for (const Slot& slot : step_.slots) (slot.pod != nullptr ? named_ : unnamed_).push_back(slot);
  }

  std::vector<Allotment> Run() && {
    MarkUnhealthy();
    std::vector<const Stock*> stocks;
    for (const Claim& claim : step_.claims) {
      if (!Has(stocks, claim.stock)) stocks.push_back(claim.stock);
    }
    for (const Stock* stock : stocks) {
      if (stock->replicas > 1) {
        PlaceSharers(*stock);
      } else {
        PlaceSoleHolders(*stock);
      }
    }
    for (const Slot& slot : named_) Divide({slot}, {{slot.pod, 1}});
    for (const Slot& slot : unnamed_) AddUnheld(slot);
    return std::move(allotments_);
  }

 private:
  // Removes up to `gpus` from the slots that no series names.
  std::vector<Slot> Take(double& gpus, const Stock* stock, std::initializer_list<Activity> order) {
    std::vector<Slot> taken;
    for (const Activity activity : order) {
      for (Slot& slot : unnamed_) {
        const bool fits =
            slot.activity == activity && (stock == nullptr || slot.stock == nullptr || slot.stock == stock);
        const double part = fits ? std::min(gpus, slot.gpus) : 0;
        if (part <= kTolerance) continue;
        taken.push_back(slot);
        taken.back().gpus = part;
        slot.gpus -= part;
        gpus -= part;
      }
    }
    return taken;
  }

  std::vector<Slot> TakeAny(double gpus, const Stock& stock) {
    return Take(gpus, &stock, {Activity::kBusy, Activity::kUnmeasured, Activity::kQuiet, Activity::kFaulty});
  }

  void MarkUnhealthy() {
    double more = step_.unhealthy;
    for (const Slot& slot : step_.slots) more -= slot.activity == Activity::kFaulty ? slot.gpus : 0;
    for (Slot& slot : Take(more, nullptr, {Activity::kUnmeasured, Activity::kQuiet})) {
      slot.activity = Activity::kFaulty;
      unnamed_.push_back(slot);
    }
  }

  [[nodiscard]] std::vector<Slot> SlotsNaming(const Claim& claim) const {
    std::vector<Slot> slots;
    for (const Slot& slot : named_) {
      if (slot.stock == claim.stock && *slot.pod == *claim.pod) slots.push_back(slot);
    }
    return slots;
  }

  // A pod that series name on all its devices gets no more: the rest is only the lag between two scrapes.
  void PlaceSoleHolders(const Stock& stock) {
    std::vector<Weight> lacking;
    double lacking_in_all = 0;
    for (const Claim& claim : step_.claims) {
      const std::vector<Slot> has = SlotsNaming(claim);
      const double lacks = claim.units * claim.presence * stock.device_share - GpusIn(has);
      if (claim.stock != &stock || static_cast<double>(has.size()) >= claim.units || lacks <= kTolerance) {
        continue;
      }
      lacking.push_back({claim.pod, lacks});
      lacking_in_all += lacks;
    }
    Divide(TakeAny(lacking_in_all, stock), lacking);
  }

  // Exporters usually name one of a device's sharers. Then all the node's sharers divide the devices that
  // they hold between them, by their units.
  void PlaceSharers(const Stock& stock) {
    std::vector<Weight> sharers;
    double units = 0;
    double span = 0;
    bool all_named = true;
    for (const Claim& claim : step_.claims) {
      if (claim.stock != &stock) continue;
      sharers.push_back({claim.pod, claim.units * claim.presence});
      units += claim.units * claim.presence;
      span = std::min(1.0, span + claim.presence);
      all_named &= !SlotsNaming(claim).empty();
    }
    if (all_named) return;
    std::vector<Slot> held;
    const auto is_of_stock = [&](const Slot& slot) { return slot.stock == &stock; };
    std::ranges::copy_if(named_, std::back_inserter(held), is_of_stock);
    std::erase_if(named_, is_of_stock);
    for (const Slot& slot : held) {
      if (std::ranges::none_of(sharers, [&](const Weight& each) { return *each.pod == *slot.pod; })) {
        sharers.push_back({slot.pod, slot.gpus / stock.device_share});
      }
    }
    double at_most = units * stock.device_share - GpusIn(held);
    Append(held, Take(at_most, &stock, {Activity::kBusy}));
    const double at_least =
        static_cast<double>(RoundUp(units / span / stock.replicas)) * span * stock.device_share;
    Append(held, TakeAny(at_least - GpusIn(held), stock));
    Divide(held, sharers);
  }

  void Divide(const std::vector<Slot>& slots, const std::vector<Weight>& pods) {
    constexpr std::array kUses = {Use::kBusy, Use::kUnknown, Use::kIdle, Use::kError};
    double total = 0;
    for (const Weight& each : pods) total += each.weight;
    for (const Slot& slot : slots) {
      for (const Weight& each : pods) {
        allotments_.push_back({Bearer::kHolder, each.pod, kUses.at(static_cast<size_t>(slot.activity)),
                               slot.model, slot.gpus * each.weight / total, pods.size() > 1});
      }
    }
  }

  void AddUnheld(const Slot& slot) {
    const auto add = [&](Bearer party, Use use, double share = 1) {
      if (slot.gpus * share > 0) allotments_.push_back({party, nullptr, use, slot.model, slot.gpus * share});
    };
    if (slot.activity == Activity::kFaulty) return add(Bearer::kUnheld, Use::kError);
    if (slot.activity == Activity::kBusy) return add(Bearer::kUnattributed, Use::kBusy);
    if (!step_.claims_are_all && !slot.looks_unheld) return add(Bearer::kUnattributed, Use::kUnknown);
    add(Bearer::kUnheld, Use::kUnavailable, step_.unavailable);
    add(Bearer::kUnheld, step_.stranded ? Use::kStranded : Use::kFree, 1 - step_.unavailable);
  }

  NodeStep step_;
  std::vector<Slot> named_;
  std::vector<Slot> unnamed_;
  std::vector<Allotment> allotments_;
};

}  // namespace

std::vector<Allotment> Allot(NodeStep step) { return Allotter(std::move(step)).Run(); }

}  // namespace gpuplan
