#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/waste/past_gpu.h"
#include "analysis/waste/past_objects.h"
#include "model/fleet.h"

// A period's series, sorted by the node that they are about.
namespace gpuplan {

// A node that exists now.
struct PresentNode {
  const Node* object = nullptr;
  int64_t gpus = 0;
  std::string model;
  std::vector<const Pod*> pods;  // Those with GPUs and a start time.
};

struct Present {
  Present(const Objects& all, const Cluster& cluster);

  const Objects& objects;
  NameMap<PresentNode> nodes;
  NameMap<std::string> node_of_gpu;
  bool exporter_names_pods = false;
};

struct PastPod {
  std::vector<const FactSeries*> requests;
  std::vector<const FactSeries*> finished;
};

struct PastNode {
  std::map<Fact, std::vector<const FactSeries*>> facts;
  std::map<PodName, PastPod> pods;
  NameMap<PastGpu> gpus;

  [[nodiscard]] const std::vector<const FactSeries*>& Of(Fact fact) const;
  [[nodiscard]] bool IsListed() const { return !Of(Fact::kNodeAllocatable).empty(); }
};

struct PastNodes {
  NameMap<PastNode> nodes;
  std::vector<std::string> unmatched;  // Hosts whose telemetry is left out.
  bool exporter_names_pods = false;
  double usual_samples = 1;  // Of kube-state-metrics, in a step.
};

PastNodes SortByNode(const Period& period, const PastObjects& objects, const Present& present);

}  // namespace gpuplan
