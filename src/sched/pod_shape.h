#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/objects.h"
#include "sched/reason.h"

namespace gpuplan {

struct ClaimNeed {
  std::string shared_name;              // Empty if each pod has its own.
  std::vector<DeviceRequest> requests;  // Their selectors include their classes'.
};

// A pod as the API server would store it, less its name.
struct PodShape {
  using BoundVolume = std::pair<std::string, NodeConstraints>;  // Its claim, and the nodes that reach it.

  std::string ns;
  Labels labels;
  SharedSpec spec;
  Resources requests;
  int64_t priority = 0;
  bool never_preempts = false;
  std::vector<ClaimNeed> claims;
  std::vector<BoundVolume> volumes;
  bool has_unchecked_volumes = false;
  std::optional<Reason> flaw;  // Why it would be refused or held, wherever there is room.
};
using SharedShape = std::shared_ptr<const PodShape>;

// Fills in what the namespace's LimitRanges and the pod's RuntimeClass add. For a pod, a container's own
// limit comes before a default request; in Kueue's reckoning it is the other way round.
enum class Defaulting { kApiServer, kKueue };
SharedSpec WithDefaults(const SharedSpec& spec, std::string_view ns, const Objects& objects,
                        Defaulting order);

// The class that it names, else the cluster's default. Null if there is none.
const PriorityClass* PriorityClassOf(const PodSpec& spec, const Objects& objects);

// A pod that exists is not held to the LimitRanges of today.
SharedShape ShapeOfPod(std::string ns, Labels labels, const SharedSpec& spec, const Objects& objects,
                       bool exists = false);

// Slices and shares of a GPU are never added to whole ones.
struct GpuCount {
  int64_t gpus = 0;
  int64_t slices = 0;

  void Add(GpuCount each, int64_t times = 1) {
    gpus += Times(each.gpus, times);
    slices += Times(each.slices, times);
  }
  auto operator<=>(const GpuCount&) const = default;
};
// Only its node can tell that a resource is a share.
GpuCount GpusIn(const Resources& requests, const Node* node = nullptr);
// One DRA device, by its driver and its attribute "type".
GpuCount GpusInDevice(std::string_view driver, std::string_view type);
GpuCount GpusOf(const PodShape& shape, const Node* node = nullptr);

}  // namespace gpuplan
