#include "model/pod_spec.h"

namespace gpuplan {
namespace {

// An init container runs beside the sidecars before it, and the others beside all sidecars.
template <typename AmountsOf>
Resources PeakOf(const PodSpec& spec, AmountsOf amounts_of) {
  Resources running;
  Resources peak;
  const auto raise_peak = [&](const Resources& needed) {
    for (const auto& [name, amount] : needed) peak[name] = std::max(peak[name], amount);
  };
  for (const Container& container : spec.containers) {
    Resources amounts = amounts_of(container);
    AddResources(amounts, running);
    if (container.is_init) raise_peak(amounts);
    if (!container.is_init || container.is_sidecar) running = std::move(amounts);
  }
  raise_peak(running);
  return peak;
}

}  // namespace

Resources Container::Requests() const {
  Resources amounts = requests;
  amounts.insert(limits.begin(), limits.end());
  return amounts;
}

Resources PodSpec::Requests() const {
  Resources amounts = PeakOf(*this, [](const Container& container) { return container.Requests(); });
  amounts.insert(whole.limits.begin(), whole.limits.end());
  for (const auto& [name, amount] : whole.requests) amounts[name] = amount;
  AddResources(amounts, overhead);
  return amounts;
}

Resources PodSpec::Limits() const {
  Resources amounts = PeakOf(*this, [](const Container& container) { return container.limits; });
  for (const auto& [name, amount] : whole.limits) amounts[name] = amount;
  for (auto& [name, amount] : amounts) amount += amount > 0 ? Amount(overhead, name) : 0;
  return amounts;
}

}  // namespace gpuplan
