#include "sched/placement/numa.h"

#include <bit>

#include "base/text.h"

namespace gpuplan {
namespace {

constexpr size_t kMostZones = 8;  // The kubelet's own limit.

bool IsGuaranteed(const PodSpec& spec) {
  return std::ranges::all_of(spec.containers, [](const Container& container) {
    return std::ranges::all_of(std::array{"cpu", "memory"}, [&](const char* name) {
      const int64_t limit = Amount(container.limits, name);
      return limit > 0 && Amount(container.Requests(), name) == limit;
    });
  });
}

// Devices always care where they are. Memory does in a Guaranteed pod, and CPUs if they are whole too.
Resources Pinned(Resources requests, bool is_guaranteed, const NumaTopology& node) {
  std::erase_if(requests, [&](const auto& entry) {
    const auto has_it = [&](const NumaZone& zone) { return Amount(zone.allocatable, entry.first) > 0; };
    const bool is_pinned =
        Contains(entry.first, "/") || (is_guaranteed && (entry.first != "cpu" || entry.second % 1000 == 0));
    return entry.second == 0 || !is_pinned || std::ranges::none_of(node.zones, has_it);
  });
  return requests;
}

bool ZonesCover(const NumaTopology& node, unsigned zones, Resources NumaZone::* stock,
                const Resources::value_type& need) {
  int64_t sum = 0;
  for (size_t i = 0; i < node.zones.size(); ++i) {
    if ((zones >> i & 1U) != 0) sum += Amount(node.zones[i].*stock, need.first);
  }
  return sum >= need.second;
}

// A set of zones that has them all free, and that is for each resource as small as on an empty machine.
std::optional<unsigned> PreferredZones(const Resources& needs, const NumaTopology& node) {
  const unsigned all = (1U << node.zones.size()) - 1;
  std::vector<int> widths;
  for (const auto& need : needs) {
    int narrowest = std::popcount(all);
    for (unsigned zones = 1; zones < all; ++zones) {
      if (ZonesCover(node, zones, &NumaZone::allocatable, need)) {
        narrowest = std::min(narrowest, std::popcount(zones));
      }
    }
    widths.push_back(narrowest);
  }
  const auto [least, most] = std::ranges::minmax(widths);
  if (least != most || (node.policy == NumaPolicy::kSingleNode && most > 1)) return std::nullopt;
  for (unsigned zones = 1; zones <= all; ++zones) {
    const auto is_free = [&](const auto& need) {
      return ZonesCover(node, zones, &NumaZone::available, need);
    };
    if (std::popcount(zones) == most && std::ranges::all_of(needs, is_free)) return zones;
  }
  return std::nullopt;
}

void TakeFromZones(Resources needs, unsigned zones, NumaTopology& node, NumaShare& share) {
  for (size_t i = 0; i < node.zones.size(); ++i) {
    if ((zones >> i & 1U) == 0) continue;
    for (auto& [name, amount] : needs) {
      const int64_t taken = std::min(amount, node.zones[i].available[name]);
      node.zones[i].available[name] -= taken;
      share[i][name] += taken;
      amount -= taken;
    }
  }
}

bool CanRefuse(const NumaTopology& node) {
  return node.policy >= NumaPolicy::kRestricted && node.zones.size() <= kMostZones;
}

}  // namespace

std::optional<NumaShare> AlignToNuma(const PodSpec& spec, const NumaTopology& node) {
  if (!CanRefuse(node)) return NumaShare();
  NumaShare share(node.zones.size());
  NumaTopology left = node;
  const bool is_guaranteed = IsGuaranteed(spec);
  for (const Container& unit : node.pod_scope ? std::vector<Container>{{spec.Requests()}} : spec.containers) {
    const Resources needs = Pinned(unit.Requests(), is_guaranteed, node);
    if (needs.empty()) continue;
    const std::optional<unsigned> zones = PreferredZones(needs, left);
    if (!zones) return std::nullopt;
    if (!unit.is_init || unit.is_sidecar) TakeFromZones(needs, *zones, left, share);
  }
  return share;
}

NumaShare GuessNumaShare(const PodSpec& spec, NumaTopology& unclaimed) {
  if (!CanRefuse(unclaimed)) return {};
  NumaTopology in_use = unclaimed;
  for (NumaZone& zone : in_use.zones) {
    for (const auto& [name, all] : zone.allocatable) {
      zone.available[name] = std::max<int64_t>(0, all - zone.available[name]);
    }
  }
  NumaShare share(in_use.zones.size());
  const Resources needs = Pinned(spec.Requests(), IsGuaranteed(spec), in_use);
  if (!needs.empty()) TakeFromZones(needs, PreferredZones(needs, in_use).value_or(~0U), in_use, share);
  CountNumaShare(share, -1, unclaimed);
  return share;
}

void CountNumaShare(const NumaShare& share, int64_t sign, NumaTopology& node) {
  for (size_t i = 0; i < share.size(); ++i) {
    for (const auto& [name, amount] : share[i]) node.zones[i].available[name] -= sign * amount;
  }
}

}  // namespace gpuplan
