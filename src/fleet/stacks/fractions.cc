#include "fleet/stacks/fractions.h"

#include <algorithm>

#include "base/numbers.h"
#include "base/text.h"

namespace gpuplan {
namespace {

bool IsReservation(const Holder& holder) { return IsReservationNamespace(holder.pod.ns); }

// HAMi's and Volcano's requests are for each GPU. A pod that asks for no amount gets all of it.
std::optional<double> ShareRequestedBy(const Pod& pod, const Gpu& gpu) {
  double mib = pod.fraction.value_or(Fraction()).memory_mib.value_or(0);
  if (pod.fraction && pod.fraction->share) return pod.fraction->share;
  for (const auto& [name, amount] : pod.requests) {
    if (name.ends_with("/gpumem-percentage") || name.ends_with("/vgpu-memory-percentage")) {
      return static_cast<double>(amount) / 100;
    }
    if (name.ends_with("/gpumem") || (Contains(name, "/") && name.ends_with("-memory"))) {
      mib = static_cast<double>(amount);
    }
  }
  double granted = 0;
  for (const Grant& grant : pod.grants) granted += grant.uuid == gpu.uuid ? grant.memory_mib.value_or(0) : 0;
  if (granted > 0) mib = granted;
  return mib > 0 ? ShareOf(mib, gpu.memory_total_mib.value_or(0)) : 1;
}

void AddSharer(const Objects& objects, const Pod& pod, std::vector<Gpu>& gpus) {
  for (Gpu& gpu : gpus) {
    const auto reservation = std::ranges::find_if(gpu.holders, IsReservation);
    if (reservation == gpu.holders.end()) continue;
    const Pod* keeper = FindObject(objects.pods, reservation->pod.ns, reservation->pod.name);
    const bool can_match = keeper != nullptr && !keeper->gpu_groups.empty() && !pod.gpu_groups.empty();
    if (can_match && !Has(pod.gpu_groups, keeper->gpu_groups.front())) continue;
    reservation->reserves_for_others = true;
    const bool inferred = !can_match || reservation->inferred;
    std::erase_if(gpu.holders,
                  [&](const Holder& holder) { return holder.pod == PodName{pod.meta.ns, pod.meta.name}; });
    gpu.holders.push_back({.pod = {pod.meta.ns, pod.meta.name}, .units = 0, .inferred = inferred});
    if (!can_match) return;
  }
}

}  // namespace

void ShareFractions(const Objects& objects, const std::vector<const Pod*>& pods, std::vector<Gpu>& gpus) {
  for (const Pod* pod : pods) {
    if (pod->fraction) AddSharer(objects, *pod, gpus);
  }
  for (Gpu& gpu : gpus) {
    if (std::ranges::any_of(gpu.holders, IsReservation)) gpu.sharing = GpuType::kFraction;
    if (gpu.sharing != GpuType::kFraction) continue;
    for (Holder& holder : gpu.holders) {
      const Pod* pod = FindObject(objects.pods, holder.pod.ns, holder.pod.name);
      if (pod != nullptr && !IsReservation(holder)) holder.share = ShareRequestedBy(*pod, gpu);
    }
  }
}

}  // namespace gpuplan
