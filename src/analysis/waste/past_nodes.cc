#include "analysis/waste/past_nodes.h"

#include <algorithm>
#include <set>

#include "analysis/waste/cadence.h"
#include "fleet/layout.h"
#include "fleet/node_finder.h"
#include "fleet/observed.h"

namespace gpuplan {
namespace {

// As much of the period's Nodes and Pods as a NodeFinder reads.
Objects NamesAndAddresses(const Period& period) {
  Objects objects;
  for (const Fact fact : {Fact::kNodeAllocatable, Fact::kNodeSize, Fact::kNodeLabels}) {
    for (const auto& [subject, steps] : period.Of(fact)) {
      objects.nodes.push_back({.meta = {.name = subject.name, .labels = subject.labels}});
    }
  }
  for (const auto& [subject, steps] : period.Of(Fact::kPodInfo)) {
    objects.pods.push_back({.meta = {.name = subject.name}, .node = subject.node, .ip = subject.ip});
  }
  return objects;
}

// Exporters name the node, or their own pod, or only an address; and today's pods have other names and
// addresses.
class PastNodeFinder {
 public:
  PastNodeFinder(const Period& period, const PastObjects& objects, const Present& present)
      : past_(NamesAndAddresses(period)), then_(past_), now_(present.objects), present_(present) {
    for (const Signal signal : kActivitySignals) {
      for (const Series& series : period.Of(signal)) {
        std::string_view node = then_.ByNameOrAddress(series.subject);
        if (node.empty()) node = objects.NodeOf(series.subject.pod);
        if (!node.empty()) by_gpu_.try_emplace(GpuKey(series.subject), node);
      }
    }
  }

  // Empty if no Node of then or now fits.
  [[nodiscard]] std::string_view Find(const Subject& subject) const {
    if (const std::string_view node = then_.ByName(subject); !node.empty()) return node;
    if (const std::string* node = FindOrNull(by_gpu_, GpuKey(subject))) return *node;
    if (const std::string_view node = now_.ByName(subject); !node.empty()) return node;
    const std::string* node = FindOrNull(present_.node_of_gpu, GpuKey(subject));
    return node != nullptr ? std::string_view(*node) : "";
  }

 private:
  Objects past_;
  NodeFinder then_;
  NodeFinder now_;
  const Present& present_;
  NameMap<std::string> by_gpu_;
};

void AddFacts(const Period& period, const PastObjects& objects, PastNodes& sorted) {
  Cadence cadence;
  for (const Fact fact : {Fact::kNodeAllocatable, Fact::kNodeCapacity, Fact::kPodRequests}) {
    for (const FactSeries& series : period.Of(fact)) cadence.Observe(series.steps, period.range.step);
  }
  sorted.usual_samples = cadence.UsualOrMost();
  for (const Fact fact : {Fact::kNodeAllocatable, Fact::kNodeCapacity}) {
    for (const FactSeries& series : period.Of(fact)) {
      if (IsGpuResource(series.subject.resource)) {
        sorted.nodes[series.subject.name].facts[fact].push_back(&series);
      }
    }
  }
  std::map<PodName, std::vector<const FactSeries*>> finished;
  for (const FactSeries& series : period.Of(Fact::kPodFinished)) {
    finished[{series.subject.ns, series.subject.name}].push_back(&series);
  }
  // A request without a node is a pending pod's, unless the label was dropped from all of them.
  const auto has_node = [](const FactSeries& series) { return !series.subject.node.empty(); };
  const bool requests_name_nodes = std::ranges::any_of(period.Of(Fact::kPodRequests), has_node);
  for (const FactSeries& series : period.Of(Fact::kPodRequests)) {
    const PodName name{series.subject.ns, series.subject.name};
    const std::string node(requests_name_nodes ? series.subject.node : objects.NodeOf(name));
    if (node.empty() || !IsGpuResource(series.subject.resource)) continue;
    PastPod& pod = sorted.nodes[node].pods[name];
    pod.requests.push_back(&series);
    pod.finished = finished[name];
  }
}

// Telemetry of an unknown host may be that of a listed node which has none. Then counting both would double
// it.
void AddTelemetry(const Period& period, const PastObjects& objects, const Present& present,
                  PastNodes& sorted) {
  const PastNodeFinder finder(period, objects, present);
  NameMap<std::string> first_hosts;  // An exporter's pod, and so its name, may change while the GPU stays.
  std::set<std::string> unknown_hosts;
  std::map<Signal, Cadence> cadences;
  for (const auto& [signal, all] : period.signals) {
    for (const Series& series : all) {
      const std::string key = GpuKey(series.subject);
      std::string node(finder.Find(series.subject));
      if (node.empty()) {
        unknown_hosts.insert(node = first_hosts.try_emplace(key, HostOf(series.subject)).first->second);
      }
      const PodName* holder = objects.HolderIn(series.subject);
      sorted.exporter_names_pods |= holder != nullptr;
      sorted.nodes[node].gpus[key].Add(signal, series, holder);
      if (Has(kActivitySignals, signal)) cadences[signal].Observe(series.steps, period.range.step);
    }
  }
  const auto lacks_telemetry = [](const auto& entry) {
    return entry.second.IsListed() && entry.second.gpus.empty();
  };
  if (std::ranges::any_of(sorted.nodes, lacks_telemetry)) {
    sorted.unmatched = {unknown_hosts.begin(), unknown_hosts.end()};
  }
  for (const std::string& host : sorted.unmatched) sorted.nodes.erase(host);

  std::map<Signal, double> usual;
  for (const auto& [signal, cadence] : cadences) usual[signal] = cadence.UsualOrMost();
  for (auto& [name, node] : sorted.nodes) {
    for (auto& [key, gpu] : node.gpus) gpu.Measure(period.range, usual);
  }
}

}  // namespace

Present::Present(const Objects& all, const Cluster& cluster) : objects(all) {
  for (const Gpu& gpu : cluster.gpus) {
    PresentNode& node = nodes[gpu.node];
    node.object = FindObject(objects.nodes, "", gpu.node);
    ++node.gpus;
    if (node.model.empty()) node.model = gpu.model;
    if (!gpu.uuid.empty()) node_of_gpu[gpu.uuid] = gpu.node;
    exporter_names_pods |= std::ranges::any_of(
        gpu.AllHolders(), [](const Holder* holder) { return !holder->inferred && !holder->assigned; });
  }
  for (const Pod& pod : objects.pods) {
    PresentNode* node =
        pod.IsBound() && pod.started && RequestsGpus(pod.requests) ? FindOrNull(nodes, pod.node) : nullptr;
    if (node != nullptr) node->pods.push_back(&pod);
  }
}

const std::vector<const FactSeries*>& PastNode::Of(Fact fact) const {
  static const std::vector<const FactSeries*> kNone;
  const std::vector<const FactSeries*>* series = FindOrNull(facts, fact);
  return series != nullptr ? *series : kNone;
}

PastNodes SortByNode(const Period& period, const PastObjects& objects, const Present& present) {
  PastNodes sorted;
  AddFacts(period, objects, sorted);
  AddTelemetry(period, objects, present, sorted);
  for (const Fact fact : {Fact::kNodeSize, Fact::kNodeRequested, Fact::kNodeReady, Fact::kNodeCordoned}) {
    for (const FactSeries& series : period.Of(fact)) {
      if (PastNode* node = FindOrNull(sorted.nodes, series.subject.name)) {
        node->facts[fact].push_back(&series);
      }
    }
  }
  return sorted;
}

}  // namespace gpuplan
