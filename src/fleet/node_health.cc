#include "fleet/node_health.h"

#include <algorithm>
#include <map>

#include "fleet/layout.h"
#include "fleet/observed.h"

namespace gpuplan {
namespace {

constexpr int64_t kFewestRejections = 3;
constexpr std::chrono::hours kRejectionsCountFor{24};

}  // namespace

std::set<std::string> StaleGpus(const ClusterInputs& inputs) {
  struct Counter {
    std::set<Time> steps;
    std::set<double> values;
  };
  NameMap<Counter> counters;
  for (const Stretch& stretch : inputs.past) {
    if (stretch.signal != Signal::kEnergyJoules || stretch.range.end - stretch.range.start != kStaleWindow) {
      continue;
    }
    for (const Series& series : stretch.series) {
      Counter& counter = counters[GpuKey(series.subject)];
      for (const Step& step : series.steps) {
        counter.steps.insert(step.end);
        counter.values.insert(step.max);
      }
    }
  }
  std::set<std::string> stale;
  const std::vector<Sample>* latest = FindOrNull(inputs.latest, Signal::kEnergyJoules);
  if (latest == nullptr) return stale;
  for (const Sample& sample : *latest) counters[GpuKey(sample.subject)].values.insert(sample.value);
  for (const auto& [key, counter] : counters) {
    // A counter that is always 0 is one that the GPU does not support.
    if (counter.steps.size() == kStaleSteps && counter.values.size() == 1 && *counter.values.begin() > 0) {
      stale.insert(key);
    }
  }
  return stale;
}

std::vector<RejectingNode> FindRejectingNodes(const Objects& objects, std::optional<Time> clock) {
  std::map<std::string_view, std::optional<Time>> last_admitted;
  for (const Pod& pod : objects.pods) {
    if (pod.started && !pod.rejected && RequestsGpus(pod.requests)) {
      last_admitted[pod.node] = std::max(last_admitted[pod.node], pod.started);
    }
  }
  NameMap<RejectingNode> nodes;
  for (const Pod& pod : objects.pods) {
    if (!pod.rejected || !RequestsGpus(pod.requests)) continue;
    if (pod.started &&
        (pod.started < last_admitted[pod.node] || (clock && *clock - *pod.started > kRejectionsCountFor))) {
      continue;
    }
    RejectingNode& node = nodes[pod.node];
    node.name = pod.node;
    ++node.pods;
    if (pod.started && (!node.since || pod.started < node.since)) node.since = pod.started;
  }
  std::vector<RejectingNode> rejecting;
  for (auto& [name, node] : nodes) {
    const Node* object = FindObject(objects.nodes, "", name);
    if (node.pods >= kFewestRejections && object != nullptr && object->ready != false) {
      rejecting.push_back(std::move(node));
    }
  }
  return rejecting;
}

}  // namespace gpuplan
