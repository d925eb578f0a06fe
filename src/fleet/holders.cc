#include "fleet/holders.h"

#include <algorithm>
#include <limits>

#include "fleet/devices.h"
#include "fleet/layout.h"

namespace gpuplan {
namespace {

const Pod* PodOf(const Objects& objects, const Holder& holder) {
  return FindObject(objects.pods, holder.pod.ns, holder.pod.name);
}

// A label can outlive its pod, or name the exporter itself.
void DropDisprovedHolders(const Objects& objects, const std::string& node, Device& device) {
  std::erase_if(device.holders, [&](const Holder& holder) {
    const Pod* pod = PodOf(objects, holder);
    if (pod == nullptr || holder.assigned) return false;
    const bool is_elsewhere = pod->node != node && FindObject(objects.nodes, "", node) != nullptr;
    return !pod->IsBound() || is_elsewhere || !UsesGpus(*pod);
  });
  if (device.resource.empty() || !device.replicas) return;
  // More holders than units: those that objects confirm stay.
  std::ranges::stable_sort(device.holders, std::greater(), [&](const Holder& holder) {
    return std::pair(holder.assigned, PodOf(objects, holder) != nullptr);
  });
  while (device.HeldUnits() > *device.replicas && !device.holders.back().assigned) device.holders.pop_back();
}

Holder* FindHolder(Device& device, const PodName& pod) {
  const auto found = std::ranges::find(device.holders, pod, &Holder::pod);
  return found == device.holders.end() ? nullptr : &*found;
}

bool HoldsAny(const PodName& pod, const std::vector<Gpu>& gpus) {
  return std::ranges::any_of(gpus, [&](const Gpu& gpu) {
    return std::ranges::any_of(gpu.AllHolders(), [&](const Holder* holder) { return holder->pod == pod; });
  });
}

int64_t Room(const Device& device) {
  return device.replicas ? *device.replicas - device.HeldUnits() : std::numeric_limits<int64_t>::max();
}

// Gives the pod up to `units` of the device, and takes them off `units`.
void Give(Device& device, const PodName& pod, int64_t room, int64_t& units) {
  const int64_t given = std::min(units, room);
  if (given <= 0) return;
  units -= given;
  if (Holder* holder = FindHolder(device, pod)) {
    holder->units += given;
  } else {
    device.holders.push_back({.pod = pod, .units = given, .inferred = true});
  }
}

void PlaceUnits(const Objects& objects, const PodName& pod, int64_t units,
                const std::vector<Device*>& devices) {
  for (Device* device : devices) {
    if (const Holder* holder = FindHolder(*device, pod)) units -= holder->units;
  }
  for (Device* device : devices) {
    if (FindHolder(*device, pod) != nullptr) Give(*device, pod, Room(*device), units);
  }
  // A shared GPU that is busy has at least one sharer.
  for (Device* device : devices) {
    if (device->replicas != 1 && device->holders.empty() && device->utilization > 0) {
      Give(*device, pod, 1, units);
    }
  }
  for (const bool even_if_faulty : {false, true}) {
    for (Device* device : devices) {
      if (!device->fault || even_if_faulty) Give(*device, pod, Room(*device), units);
    }
  }
  // The node is full, so a label that names a pod which is not listed must be stale.
  for (Device* device : devices) {
    if (units <= 0) return;
    std::erase_if(device->holders, [&](const Holder& holder) {
      return !holder.assigned && PodOf(objects, holder) == nullptr;
    });
    Give(*device, pod, Room(*device), units);
  }
  Give(*devices.back(), pod, units, units);
}

}  // namespace

std::vector<const Pod*> PlaceHolders(const Objects& objects, const std::vector<const Pod*>& pods_on_node,
                                     std::vector<Gpu>& gpus) {
  for (Gpu& gpu : gpus) {
    DropDisprovedHolders(objects, gpu.node, gpu);
    for (Slice& slice : gpu.slices) DropDisprovedHolders(objects, gpu.node, slice);
  }
  std::vector<const Pod*> unplaced;
  for (const Pod* pod : pods_on_node) {
    for (const auto& [resource, units] : pod->requests) {
      if (units <= 0 || !IsGpuResource(resource)) continue;
      const std::vector<Device*> devices = DevicesOfferedAs(resource, gpus);
      const PodName name{pod->meta.ns, pod->meta.name};
      if (!devices.empty()) {
        PlaceUnits(objects, name, units, devices);
      } else if (!HoldsAny(name, gpus)) {
        unplaced.push_back(pod);
      }
    }
  }
  return unplaced;
}

}  // namespace gpuplan
