#include "sched/placement/devices.h"

#include "fleet/node_match.h"

namespace gpuplan {
namespace {

// Gives each want a device of its own. An earlier want moves to another if a later one has no other choice.
class Matching {
 public:
  explicit Matching(size_t devices) : holders_(devices) {}

  bool Add(size_t claim, const std::vector<size_t>& choices) {
    wants_.push_back({claim, choices});
    std::vector<bool> tried(holders_.size());
    return Seat(wants_.size() - 1, tried);
  }

  [[nodiscard]] std::vector<std::vector<size_t>> ByClaim(size_t claims) const {
    std::vector<std::vector<size_t>> picked(claims);
    for (size_t device = 0; device < holders_.size(); ++device) {
      if (const std::optional<size_t> want = holders_[device]) picked[wants_[*want].claim].push_back(device);
    }
    return picked;
  }

 private:
  struct Want {
    size_t claim = 0;
    std::vector<size_t> choices;
  };

  bool Seat(size_t want, std::vector<bool>& tried) {
    for (const size_t device : wants_[want].choices) {
      if (tried[device]) continue;
      tried[device] = true;
      if (holders_[device] && !Seat(*holders_[device], tried)) continue;
      holders_[device] = want;
      return true;
    }
    return false;
  }

  std::vector<Want> wants_;
  std::vector<std::optional<size_t>> holders_;
};

}  // namespace

NameMap<std::vector<HostDevice>> DevicesByNode(const std::vector<DeviceSlice>& slices) {
  std::map<std::pair<std::string, std::string>, int64_t> newest;
  for (const DeviceSlice& slice : slices) {
    int64_t& generation = newest[{slice.driver, slice.pool}];
    generation = std::max(generation, slice.generation);
  }
  NameMap<std::vector<HostDevice>> by_node;
  for (const DeviceSlice& slice : slices) {
    if (slice.generation < newest[{slice.driver, slice.pool}]) continue;
    for (const OfferedDevice& device : slice.devices) {
      by_node[slice.node].push_back({{slice.driver, slice.pool, device.name}, device.attributes});
    }
  }
  return by_node;
}

std::optional<std::vector<std::vector<size_t>>> PickDevices(const std::vector<const ClaimNeed*>& claims,
                                                            const std::vector<HostDevice>& devices) {
  Matching matching(devices.size());
  for (size_t claim = 0; claim < claims.size(); ++claim) {
    for (const DeviceRequest& request : claims[claim]->requests) {
      std::vector<size_t> free;
      int64_t suitable = 0;
      for (size_t i = 0; i < devices.size(); ++i) {
        if (!Selects(request.selector, devices[i].attributes)) continue;
        ++suitable;
        if (!devices[i].taken) free.push_back(i);
      }
      for (int64_t left = request.count.value_or(std::max<int64_t>(suitable, 1)); left > 0; --left) {
        if (!matching.Add(claim, free)) return std::nullopt;
      }
    }
  }
  return matching.ByClaim(claims.size());
}

}  // namespace gpuplan
