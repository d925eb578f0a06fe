#include "model/fleet.h"

#include <algorithm>

#include "base/numbers.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

template <typename DevicePointer, typename AnyGpu>
std::vector<DevicePointer> DevicesOf(AnyGpu& gpu) {
  if (!gpu.mig) return {&gpu};
  std::vector<DevicePointer> devices;
  devices.reserve(gpu.slices.size());
  for (auto& slice : gpu.slices) devices.push_back(&slice);
  return devices;
}

}  // namespace

int64_t Device::HeldUnits() const {
  int64_t units = unnamed_units;
  for (const Holder& holder : holders) units += holder.units;
  return units;
}

double Device::Allocation() const {
  const bool in_parts = std::ranges::any_of(holders, &Holder::reserves_for_others);
  return in_parts ? ReservedMemory().value_or(1) : static_cast<double>(HeldUnits());
}

std::optional<double> Device::ReservedMemory() const {
  if (sharing == GpuType::kTimeSliced) return std::nullopt;
  if (sharing != GpuType::kFraction || holders.empty()) {
    return std::min(1.0, ShareOf(HeldUnits(), replicas.value_or(1)).value_or(0));
  }
  double reserved = 0;
  for (const Holder& holder : holders) reserved += holder.reserves_for_others ? 0 : holder.share.value_or(1);
  return std::min(reserved, 1.0);
}

GpuType Gpu::Type() const {
  if (mig) return GpuType::kMig;
  return sharing == GpuType::kFull && IsGridModel(model) ? GpuType::kGrid : sharing;
}

std::optional<double> PowerLimitOf(const Gpu& gpu) {
  return gpu.power_limit_watts > 0 ? gpu.power_limit_watts : RatedWatts(gpu.model);
}

std::vector<const Device*> Gpu::Devices() const { return DevicesOf<const Device*>(*this); }
std::vector<Device*> Gpu::Devices() { return DevicesOf<Device*>(*this); }

std::vector<const Holder*> Gpu::AllHolders() const {
  std::vector<const Holder*> all;
  all.reserve(holders.size());
  for (const Holder& holder : holders) all.push_back(&holder);
  for (const Slice& slice : slices) {
    for (const Holder& holder : slice.holders) all.push_back(&holder);
  }
  return all;
}

}  // namespace gpuplan
