#include "sched/placement/preemption.h"

namespace gpuplan {
namespace {

int64_t StartOf(const Resident& pod) { return pod.started.value_or(Time::max()).time_since_epoch().count(); }

// All of lower priority are taken off, and as many as can are put back, the most important first.
std::vector<PodId> VictimsOn(HostId host, Filter& filter, Hosts& hosts) {
  std::vector<PodId> lower;
  std::ranges::copy_if(hosts[host].pods, std::back_inserter(lower),
                       [&](PodId pod) { return hosts.PodAt(pod).shape->priority < filter.shape.priority; });
  if (lower.empty() || filter.RefusesForGood(host)) return {};
  std::ranges::sort(lower, {}, [&](PodId pod) {
    return std::tuple(-hosts.PodAt(pod).shape->priority, StartOf(hosts.PodAt(pod)), pod);
  });
  const auto set_bound = [&](PodId pod, bool is_bound) {
    hosts.SetBound(pod, is_bound);
    filter.neighbours.Count(hosts.PodAt(pod), is_bound ? 1 : -1);
  };
  for (const PodId pod : lower) set_bound(pod, false);
  const bool helps = !filter.Check(host);
  std::vector<PodId> victims;
  for (const PodId pod : lower) {
    set_bound(pod, true);
    if (!helps || !filter.Check(host)) continue;
    set_bound(pod, false);
    victims.push_back(pod);
  }
  for (const PodId pod : victims) set_bound(pod, true);
  return victims;
}

// The lower the better: the highest priority among them, then their sum, their number, and how long they ran.
auto HarmOf(const std::vector<PodId>& victims, const Hosts& hosts) {
  constexpr int64_t kAboveAnyPriority = int64_t{1} << 31;  // So that one more victim always adds to the sum.
  int64_t sum = 0;
  for (const PodId pod : victims) sum += hosts.PodAt(pod).shape->priority + kAboveAnyPriority;
  const Resident& first = hosts.PodAt(victims.front());
  return std::tuple(first.shape->priority, sum, victims.size(), -StartOf(first));
}

}  // namespace

std::optional<Clearing> FindClearing(Filter& filter, std::span<const HostId> candidates, Hosts& hosts) {
  std::optional<Clearing> best;
  if (!MayPreempt(filter.shape, hosts)) return best;
  for (const HostId host : candidates) {
    std::vector<PodId> victims = VictimsOn(host, filter, hosts);
    if (!victims.empty() && (!best || HarmOf(victims, hosts) < HarmOf(best->victims, hosts))) {
      best = {host, std::move(victims)};
    }
  }
  return best;
}

}  // namespace gpuplan
