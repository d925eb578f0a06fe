#include "fleet/node_finder.h"

namespace gpuplan {
namespace {

void Remember(std::unordered_map<std::string_view, std::string_view>& index, std::string_view key,
              std::string_view node) {
  if (key.empty()) return;
  const auto [entry, is_new] = index.try_emplace(key, node);
  if (!is_new && entry->second != node) entry->second = "";
}

}  // namespace

NodeFinder::NodeFinder(const Objects& objects) {
  for (const Node& node : objects.nodes) {
    const std::string_view name = node.meta.name;
    Remember(nodes_, name, name);
    Remember(short_names_, name.substr(0, name.find('.')), name);
    Remember(short_names_, node.meta.labels["kubernetes.io/hostname"], name);
    Remember(addresses_, node.internal_ip, name);
    for (const DeclaredGpu& gpu : node.declared) Remember(uuids_, gpu.uuid, name);
  }
  for (const ResourceSlice& slice : objects.slices) {
    if (!objects.Listed("Node")) Remember(nodes_, slice.node, slice.node);
    for (const DraDevice& device : slice.devices) {
      Remember(uuids_, device.profile.empty() ? device.uuid : device.parent_uuid, slice.node);
    }
  }
  for (const Pod& pod : objects.pods) {
    if (!pod.IsBound()) continue;
    if (!objects.Listed("Node")) Remember(nodes_, pod.node, pod.node);
    Remember(pods_, pod.meta.name, pod.node);
    Remember(addresses_, pod.ip, pod.node);
    for (const Grant& grant : pod.grants) Remember(uuids_, grant.uuid, pod.node);
  }
}

std::string_view NodeFinder::ByName(const Subject& subject) const {
  if (const std::string_view* node = FindOrNull(uuids_, subject.uuid); node != nullptr && !node->empty()) {
    return *node;
  }
  for (const Index* index : {&nodes_, &short_names_, &pods_}) {
    for (const std::string& host : subject.hosts) {
      const std::string_view* node = FindOrNull(*index, host);
      if (node != nullptr && !node->empty()) return *node;
    }
  }
  const std::string_view* node = FindOrNull(nodes_, subject.address);
  return node != nullptr ? *node : "";
}

std::string_view NodeFinder::ByNameOrAddress(const Subject& subject) const {
  if (const std::string_view node = ByName(subject); !node.empty()) return node;
  const std::string_view* node = FindOrNull(addresses_, subject.address);
  return node != nullptr ? *node : "";
}

}  // namespace gpuplan
