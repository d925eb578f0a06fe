#include "fleet/stacks/dra.h"

#include <map>

#include "base/text.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

struct PublishedDevice {
  const DraDevice* device = nullptr;
  std::string node;
  bool claimed = false;
};
using PublishedDevices = std::map<std::pair<std::string, std::string>, PublishedDevice>;  // By pool and name.

// Both "gpu-3" and "gpu-3-mig-1g10gb-0" are on GPU 3.
std::optional<int> IndexInName(std::string_view name) {
  return ConsumePrefix(name, "gpu-") ? ParseIndex(name.substr(0, name.find('-'))) : std::nullopt;
}

// While a driver replaces a pool's slices, those of the older generation are still listed.
PublishedDevices CurrentDevices(const Objects& objects) {
  NameMap<int64_t> generations;
  for (const ResourceSlice& slice : objects.slices) {
    generations[slice.pool] = std::max(generations[slice.pool], slice.generation);
  }
  PublishedDevices devices;
  for (const ResourceSlice& slice : objects.slices) {
    if (slice.generation < generations[slice.pool]) continue;
    for (const DraDevice& device : slice.devices) {
      devices[{slice.pool, device.name}] = {&device, slice.node.empty() ? slice.pool : slice.node};
    }
  }
  return devices;
}

Grant GrantOf(const DraDevice& device) {
  return {device.profile.empty() ? device.uuid : device.parent_uuid, IndexInName(device.name),
          ProfileName(device.profile)};
}

// Pods that share a claim share its one unit. A claim with no pod yet still holds its device.
void AddAssignments(const ResourceClaim& claim, const Grant& grant, std::vector<Assignment>& assignments) {
  if (claim.pods.empty()) {
    assignments.push_back({{claim.meta.ns, claim.meta.name}, grant, 1, "ResourceClaim/" + claim.meta.name});
  }
  for (const std::string& pod : claim.pods) {
    assignments.push_back({{claim.meta.ns, pod}, grant, &pod == &claim.pods.front() ? 1 : 0});
  }
}

void Declare(const PublishedDevice& published, std::vector<DeclaredGpu>& gpus) {
  const DraDevice& device = *published.device;
  const Grant grant = GrantOf(device);
  auto gpu = std::ranges::find_if(gpus, [&](const DeclaredGpu& known) {
    return grant.uuid.empty() ? known.index == grant.index : known.uuid == grant.uuid;
  });
  if (gpu == gpus.end()) gpu = gpus.insert(gpu, {grant.uuid, grant.index, device.model});
  if (device.profile.empty()) {
    gpu->memory_mib = device.memory_mib;
  } else if (!device.uuid.empty() || published.claimed) {
    gpu->slices.push_back(grant.profile);  // Dynamic MIG lists every placement, and only claimed ones exist.
  }
}

}  // namespace

NameMap<DraNode> DescribeDraNodes(const Objects& objects) {
  NameMap<DraNode> nodes;
  PublishedDevices devices = CurrentDevices(objects);
  for (const ResourceClaim& claim : objects.claims) {
    for (const ClaimedDevice& claimed : claim.devices) {
      if (PublishedDevice* published = FindOrNull(devices, std::pair(claimed.pool, claimed.name))) {
        published->claimed = true;
        AddAssignments(claim, GrantOf(*published->device), nodes[published->node].assignments);
      } else {
        // The driver names each pool after its node.
        AddAssignments(claim, {.index = IndexInName(claimed.name)}, nodes[claimed.pool].assignments);
      }
    }
  }
  for (const auto& [key, published] : devices) Declare(published, nodes[published.node].gpus);
  return nodes;
}

}  // namespace gpuplan
