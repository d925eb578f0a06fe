#include "fleet/grants.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "fleet/layout.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

// By UUID; else the GPU at that index, or any GPU, that has none and so can take it.
Gpu* FindGpu(const std::string& uuid, std::optional<int> index, bool any_unnamed, std::vector<Gpu>& gpus) {
  auto found = std::ranges::find_if(gpus, [&](const Gpu& gpu) { return !uuid.empty() && gpu.uuid == uuid; });
  if (found == gpus.end()) {
    found = std::ranges::find_if(gpus, [&](const Gpu& gpu) {
      return (uuid.empty() || gpu.uuid.empty()) &&
             (index ? gpu.index == index : any_unnamed && !uuid.empty());
    });
  }
  if (found == gpus.end()) return nullptr;
  if (found->uuid.empty()) found->uuid = uuid;
  return &*found;
}

Slice& AddSlice(Gpu& gpu, const std::string& profile, std::optional<int> start = std::nullopt) {
  gpu.mig = true;
  gpu.slices.emplace_back().profile = profile;
  gpu.slices.back().start = start;
  return gpu.slices.back();
}

// With several slices of the profile, which one a pod has is a guess unless telemetry names it.
struct Found {
  Device* device = nullptr;
  bool guessed = false;
};

Found FindDevice(const Assignment& assignment, bool may_add, std::vector<Gpu>& gpus) {
  const Grant& grant = assignment.grant;
  Gpu* gpu = FindGpu(grant.uuid, grant.index, true, gpus);
  if (gpu == nullptr && may_add) {
    gpu = &gpus.emplace_back();
    gpu->uuid = grant.uuid;
    gpu->index = grant.index;
  }
  if (gpu == nullptr || grant.profile.empty()) return {gpu};
  // The one that another pod of the same claim just took, or else the busiest that is vacant.
  const auto fitness = [&](const Slice& slice) {
    return std::pair(slice.holders.empty() == (assignment.units > 0), slice.utilization);
  };
  Slice* best = nullptr;
  int measured = 0;
  for (Slice& slice : gpu->slices) {
    if (slice.profile != grant.profile) continue;
    if (grant.start && slice.start == grant.start) return {&slice};
    if (std::ranges::find(slice.holders, assignment.pod, &Holder::pod) != slice.holders.end()) {
      return {&slice};
    }
    if (best == nullptr || fitness(slice) > fitness(*best)) best = &slice;
    measured += slice.id ? 1 : 0;
  }
  if (may_add && (best == nullptr || !fitness(*best).first)) {
    return {&AddSlice(*gpu, grant.profile, grant.start)};
  }
  return {best, measured > 1};
}

}  // namespace

void AddDeclared(const std::vector<DeclaredGpu>& declared, std::vector<Gpu>& gpus) {
  for (const DeclaredGpu& each : declared) {
    Gpu* known = FindGpu(each.uuid, each.index, false, gpus);
    Gpu& gpu = known != nullptr ? *known : gpus.emplace_back();
    if (known == nullptr) gpu.uuid = each.uuid;
    if (gpu.model.empty()) gpu.model = ModelName(each.model);
    gpu.index = FirstOf(gpu.index, each.index);
    if (!gpu.memory_total_mib || gpu.memory_total_is_short) {
      gpu.memory_total_mib = FirstOf(each.memory_mib, gpu.memory_total_mib);
    }
    if (!each.healthy && !gpu.fault) gpu.fault = Fault{.kind = Fault::Kind::kUnhealthy};
    if (!gpu.slices.empty()) continue;
    for (const std::string& profile : each.slices) AddSlice(gpu, profile);
  }
}

void MarkStarts(const std::vector<Grant>& placements, std::vector<Gpu>& gpus) {
  for (const Grant& placement : placements) {
    Gpu* gpu = FindGpu("", placement.index, false, gpus);
    if (gpu == nullptr) continue;
    const auto slice = std::ranges::find_if(
        gpu->slices, [&](const Slice& each) { return each.guessed && each.profile == placement.profile; });
    if (slice == gpu->slices.end()) continue;
    slice->start = placement.start;
    slice->guessed = false;
  }
}

void ApplyAssignments(const std::vector<Assignment>& assignments, bool may_add, std::vector<Gpu>& gpus) {
  for (const Assignment& assignment : assignments) {
    const auto [device, guessed] = FindDevice(assignment, may_add, gpus);
    if (device == nullptr) continue;
    auto holder = std::ranges::find(device->holders, assignment.pod, &Holder::pod);
    if (holder == device->holders.end()) {
      holder = device->holders.insert(holder, {.pod = assignment.pod, .inferred = guessed});
    }
    holder->units = (holder->assigned ? holder->units : 0) + assignment.units;
    holder->assigned = true;
    if (!assignment.owner.empty()) holder->owners = {assignment.owner};
    if (assignment.grant.memory_mib && device->resource.empty()) {
      device->sharing = GpuType::kFraction;
      device->replicas = std::nullopt;  // Only its Node tells into how many parts it is split.
    }
  }
}

void AddRequested(const std::vector<const Pod*>& pods, std::vector<Gpu>& gpus) {
  for (const Pod* pod : pods) {
    if (!pod->grants.empty()) continue;
    for (const auto& [name, amount] : pod->requests) {
      std::string_view profile = name;
      const bool is_slice = ConsumePrefix(profile, "nvidia.com/mig-");
      for (int64_t i = 0; IsGpuResource(name) && i < std::min<int64_t>(amount, limits::kGpusPerNode); ++i) {
        const auto mig = std::ranges::find_if(gpus, &Gpu::mig);
        Gpu& gpu = is_slice && mig != gpus.end() ? *mig : gpus.emplace_back();
        Device& device = is_slice ? static_cast<Device&>(AddSlice(gpu, std::string(profile))) : gpu;
        device.holders.push_back({.pod = {pod->meta.ns, pod->meta.name}});
      }
    }
  }
}

}  // namespace gpuplan
