#include "model/trace.h"

#include <set>

#include "base/numbers.h"
#include "base/text.h"
#include "model/catalogue.h"
#include "model/job.h"

namespace gpuplan::replay {
namespace {

bool AllHaveLabel(std::span<const TraceNode> nodes, std::string_view key) {
  return !nodes.empty() && std::ranges::all_of(nodes, [&](const TraceNode& node) {
    return node.gpus == 0 || !node.labels[key].empty();
  });
}

}  // namespace

bool Ask::Takes(std::string_view model) const {
  return models.empty() || model.empty() ||
         std::ranges::any_of(Split(models, '|'), [&](std::string_view each) {
           return each == model || ModelMatches(model, each);
         });
}

int64_t Trace::GpusOf(const TraceJob& job) const {
  int64_t milli = 0;
  for (const Pods& pods : job.pods) milli += asks[pods.ask].Milli() * pods.count;
  return milli;
}

std::vector<std::string> Trace::Tenants() const {
  std::set<size_t> used;
  for (const TraceJob& job : jobs) used.insert(job.origin);
  std::set<std::string> names;
  for (const size_t origin : used) names.insert(origins[origin].tenant);
  return {names.begin(), names.end()};
}

Interval Trace::Span() const {
  Interval span{Time::max(), Time::min()};
  for (const TraceJob& job : jobs) {
    span = {std::min(span.start, job.submit), std::max(span.end, job.submit + job.duration)};
  }
  return span;
}

std::vector<Pods> Trace::Spread(const Ask& sum, int64_t pods) {
  Ask each = sum;
  each.cpu = DivideRoundingUp(sum.cpu, pods);
  each.memory_mib = DivideRoundingUp(sum.memory_mib, pods);
  each.gpus = DivideRoundingUp(sum.gpus, pods);
  const int64_t larger = sum.gpus % pods;
  if (larger == 0) return {{asks.IdOf(each), pods}};
  const size_t first = asks.IdOf(each);
  --each.gpus;
  return {{first, larger}, {asks.IdOf(each), pods - larger}};
}

TraceNode Named(TraceNode node, std::string name) {
  if (node.labels[kHostnameLabel].empty()) node.labels.Add(kHostnameLabel, name);
  node.name = std::move(name);
  return node;
}

std::string_view ModelLabelOf(std::span<const TraceNode> nodes) {
  constexpr auto kKeys = std::to_array<std::string_view>(
      {kProductLabel, "cloud.google.com/gke-accelerator", "karpenter.k8s.aws/instance-gpu-name",
       "amd.com/gpu.product-name", "node.kubernetes.io/instance-type"});
  const auto* found =
      std::ranges::find_if(kKeys, [&](std::string_view key) { return AllHaveLabel(nodes, key); });
  return found != kKeys.end() ? *found : "";
}

std::vector<std::string> FabricLevelsOf(std::span<const TraceNode> nodes) {
  const std::vector<std::vector<std::string>> by_provider = {
      {"network.topology.nvidia.com/spine", "network.topology.nvidia.com/block",
       "network.topology.nvidia.com/leaf"},
      {"cloud.google.com/gce-topology-block", "cloud.google.com/gce-topology-subblock"},
      {"topology.k8s.aws/network-node-layer-2", "topology.k8s.aws/network-node-layer-3"},
      {std::string(kBlockLabel), std::string(kRackLabel)},
      {"network.topology.nvidia.com/accelerator"},
      {"nvidia.com/gpu.clique"}};
  for (std::vector<std::string> levels : by_provider) {
    std::erase_if(levels, [&](const std::string& key) { return !AllHaveLabel(nodes, key); });
    if (!levels.empty()) return levels;
  }
  return {};
}

std::vector<std::string> StaticQuotas::Unlimited(const Trace& trace) const {
  std::set<std::string> names;
  for (const TraceJob& job : trace.jobs) {
    if (const std::string& key = KeyOf(trace.origins[job.origin]); !limits.contains(key)) names.insert(key);
  }
  return {names.begin(), names.end()};
}

}  // namespace gpuplan::replay
