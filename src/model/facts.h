#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/objects.h"
#include "model/steps.h"

// The history of Kubernetes objects, as kube-state-metrics recorded it.
namespace gpuplan {

enum class Fact {
  kNodeCapacity,     // Of each GPU resource.
  kNodeAllocatable,  // Likewise.
  kNodeSize,         // Allocatable cores and bytes of memory.
  kNodeRequested,    // The share of each of those two that unfinished pods request, on GPU nodes.
  kNodeReady,        // The share of the step; left out where it is all of it.
  kNodeCordoned,     // The share of the step; left out where it is none of it.
  kNodeLabels,
  kNamespaceLabels,
  kPodRequests,  // Of each GPU resource, a series for each container.
  kPodFinished,  // As kNodeCordoned, for pods that request GPUs. They go on requesting until they are
                 // deleted.
  kPodInfo,
  kPodOwner,
  kPodLabels,
  kReplicaSetOwner,
  kJobOwner,
  kJobCreated,  // These three are Unix times.
  kPodStarted,
  kPodCompleted,
};
constexpr auto NamesOf(Fact) {
  return std::array{"nodeCapacity", "nodeAllocatable", "nodeSize",        "nodeRequested",   "nodeReady",
                    "nodeCordoned", "nodeLabels",      "namespaceLabels", "podRequests",     "podFinished",
                    "podInfo",      "podOwner",        "podLabels",       "replicaSetOwner", "jobOwner",
                    "jobCreated",   "podStarted",      "podCompleted"};
}

constexpr bool IsAboutNodes(Fact fact) { return fact <= Fact::kNodeLabels; }

// The object that a series is about, and what its labels say of it.
struct FactSubject {
  std::string ns;
  std::string name;
  std::string node;  // A pod's.
  std::string ip;
  std::string resource;
  std::optional<OwnerRef> owner;
  Labels labels;         // Search them with LabelOf: most keys are spelled as in a metric.
  bool renamed = false;  // Prometheus put "exported_" before the labels that name the object.
};

struct FactSeries {
  FactSubject subject;
  std::vector<Step> steps;
};

struct FactStretch {
  Fact fact = Fact::kNodeCapacity;
  Range range;
  std::vector<FactSeries> series;
};

}  // namespace gpuplan
