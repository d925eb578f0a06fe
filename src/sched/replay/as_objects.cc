#include "sched/replay/as_objects.h"

#include <set>

#include "base/text.h"

namespace gpuplan::replay {
namespace {

constexpr int64_t kBytesPerMib = 1 << 20;

Resources ResourcesOf(const Trace& trace, int64_t gpus, int64_t cpu, int64_t memory_mib) {
  Resources resources = {{trace.resource, gpus}, {"cpu", cpu}, {"memory", memory_mib * kBytesPerMib}};
  std::erase_if(resources, [](const auto& entry) { return entry.second == 0; });
  return resources;
}

// A reserve may have left the node less than its object has.
void TakeFromOriginal(const Trace& trace, const TraceNode& node, Node& made) {
  const Node* original = node.cluster ? FindObject(node.cluster->nodes, "", node.original) : nullptr;
  if (original == nullptr) return;
  made.meta.labels = WithLabel(original->meta.labels, kHostnameLabel, node.labels[kHostnameLabel]);
  made.taints = original->taints;
  Resources size = original->allocatable;
  const auto cap = [&](const char* name, int64_t units, int64_t unit) {
    size[name] = units > 0 ? std::min(size[name], (units + 1) * unit - 1) : limits::kResourceAmount;
  };
  cap("cpu", node.cpu, 1);
  cap("memory", node.memory_mib, kBytesPerMib);
  size[trace.resource] = node.gpus;
  size["pods"] = limits::kPodsPerSet;
  made.capacity = made.allocatable = size;
}

bool MindsOtherPods(const PodTemplate& pod) {
  return !pod.spec->affinities.empty() || !pod.spec->spread.empty() || !pod.spec->ports.empty();
}

}  // namespace

std::string ObjectNameFor(std::string_view name) {
  if (IsNamespaceName(Lower(name))) return Lower(name);
  constexpr size_t kLongestStem = 50;
  std::string stem;
  for (const char c : Lower(name.substr(0, kLongestStem))) {
    if (IsLetter(c) || IsDigit(c)) {
      stem += c;
    } else if (!stem.empty() && !stem.ends_with('-')) {
      stem += '-';
    }
  }
  uint32_t hash = 2166136261;  // FNV-1a.
  for (const char c : name) hash = (hash ^ static_cast<uint8_t>(c)) * 16777619;
  return fmt::format("{}{}{:06x}", stem, stem.empty() || stem.ends_with('-') ? "" : "-", hash >> 8);
}

const Objects* RulingCluster(const Trace& trace, std::span<const TraceNode> nodes) {
  if (trace.templates.empty()) return nullptr;
  const auto known =
      std::ranges::find_if(nodes, [](const TraceNode& node) { return node.cluster != nullptr; });
  return known != nodes.end() ? known->cluster.get() : nullptr;
}

std::vector<Node> NodeObjectsOf(const Trace& trace, std::span<const TraceNode> nodes) {
  std::vector<Node> objects;
  objects.reserve(nodes.size());
  for (const TraceNode& node : nodes) {
    Resources size = ResourcesOf(trace, node.gpus, node.cpu, node.memory_mib);
    size["pods"] = limits::kPodsPerSet;
    objects.push_back({.meta = {.name = node.name, .labels = node.labels},
                       .capacity = size,
                       .allocatable = size,
                       .ready = true});
    if (!trace.templates.empty()) TakeFromOriginal(trace, node, objects.back());
  }
  return objects;
}

Objects SurroundingsOf(const Trace& trace, std::span<const TraceNode> nodes) {
  Objects objects{.nodes = NodeObjectsOf(trace, nodes)};
  const Objects* cluster = RulingCluster(trace, nodes);
  if (cluster == nullptr) return objects;
  objects.namespaces = cluster->namespaces;
  objects.volume_claims = cluster->volume_claims;
  objects.volumes = cluster->volumes;
  std::set<std::string_view> names;
  for (const TraceNode& node : nodes) {
    names.insert(node.name);
    if (const auto* zones = node.cluster ? FindObject(node.cluster->numa, "", node.original) : nullptr) {
      objects.numa.emplace_back(*zones).meta.name = node.name;
    }
  }
  const bool are_minded = std::ranges::any_of(trace.templates, MindsOtherPods);
  std::ranges::copy_if(cluster->pods, std::back_inserter(objects.pods),
                       [&](const Pod& pod) { return are_minded || !pod.spec->affinities.empty(); });
  if (!are_minded && objects.pods.empty()) return objects;
  for (const Node& node : cluster->nodes) {
    if (!names.contains(node.meta.name)) objects.nodes.push_back({.meta = node.meta, .taints = node.taints});
  }
  return objects;
}

std::vector<SharedSpec> PodSpecsOf(const Trace& trace, std::span<const TraceNode> nodes,
                                   SharedSpec PodTemplate::* which) {
  const bool is_ruled = RulingCluster(trace, nodes) != nullptr;
  const std::string_view key = ModelLabelOf(nodes);
  std::set<std::pair<std::string, std::string>> products;  // With the model of each.
  for (const TraceNode& node : nodes) {
    if (node.gpus > 0 && !key.empty()) products.emplace(node.labels[key], node.model);
  }
  std::vector<SharedSpec> specs;
  specs.reserve(trace.asks.All().size());
  for (const Ask& ask : trace.asks.All()) {
    if (is_ruled) {
      specs.push_back(trace.templates[ask.pod].*which);
      continue;
    }
    PodSpec spec{.containers = {{.requests = ResourcesOf(trace, ask.gpus, ask.cpu, ask.memory_mib)}},
                 .nodes = {.tolerations = {{.any_value = true}}}};
    Requirement wanted{std::string(key), "In"};
    for (const auto& [product, model] : products) {
      if (ask.Takes(model)) wanted.values.push_back(product);
    }
    if (wanted.values.size() < products.size()) spec.nodes.affinity = {{wanted}};
    specs.push_back(std::make_shared<const PodSpec>(std::move(spec)));
  }
  return specs;
}

std::vector<PodSet> PodSetsOf(const TraceJob& job, const std::vector<SharedSpec>& specs) {
  std::vector<PodSet> sets;
  sets.reserve(job.pods.size());
  for (const Pods& pods : job.pods) {
    sets.push_back({.name = std::to_string(sets.size()), .count = pods.count, .spec = specs[pods.ask]});
  }
  return sets;
}

}  // namespace gpuplan::replay
