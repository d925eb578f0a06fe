#include "model/fleet.h"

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
  int64_t units = 0;
  for (const Holder& holder : holders) units += holder.units;
  return units;
}

GpuType Gpu::Type() const {
  if (mig) return GpuType::kMig;
  return sharing == GpuType::kFull && IsGridModel(model) ? GpuType::kGrid : sharing;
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
