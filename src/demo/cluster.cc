#include "demo/cluster.h"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "base/text.h"

namespace gpuplan::demo {
namespace {

using namespace std::chrono_literals;

// SplitMix64's finalizer. The standard distributions differ between libraries.
uint64_t Mix(uint64_t value) {
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27) * 0x94D049BB133111EB;
  return value ^ value >> 31;
}

void AddDevices(const SampleNode& node, uint64_t seed, std::vector<SampleDevice>& devices) {
  const NodeGroup& group = *node.group;
  for (int index = 0; index < group.gpus; ++index) {
    const std::string hex = RandomHex(SeedFor(seed, fmt::format("{}/{}", node.name, index)), 32);
    SampleDevice device{.node = &node,
                        .index = index,
                        .uuid = fmt::format("GPU-{}-{}-{}-{}-{}", hex.substr(0, 8), hex.substr(8, 4),
                                            hex.substr(12, 4), hex.substr(16, 4), hex.substr(20)),
                        .memory_mib = group.memory_mib,
                        .lost = node.has_lost_gpu && index == group.gpus - 1};
    if (group.slices.empty()) devices.push_back(device);
    for (const std::string& profile : group.slices) {
      device.profile = profile;
      device.memory_mib = SliceMemoryMiB(profile);
      ++device.slice_id;
      devices.push_back(device);
    }
  }
}

// Takes the pod's units from the devices of one node, if it has them all.
bool TryNode(SamplePod& pod, std::span<SampleDevice> devices) {
  const SampleNode& node = *devices.front().node;
  if (node.cordoned || node.group->name != pod.service->group) return false;
  std::vector<SampleDevice*> taken;
  for (SampleDevice& device : devices) {
    const bool has_room =
        device.profile == pod.service->profile && std::ssize(device.pods) < node.group->replicas;
    if (has_room && std::ssize(taken) < pod.service->units) taken.push_back(&device);
  }
  if (std::ssize(taken) < pod.service->units) return false;
  for (SampleDevice* device : taken) device->pods.push_back(&pod);
  for (SampleDevice* device : std::span(taken).last(static_cast<size_t>(pod.service->unused_units))) {
    device->unused = true;
  }
  pod.node = &node;
  return true;
}

SamplePod MakePod(const Service& service, uint64_t seed, int number) {
  const uint64_t own_seed = SeedFor(seed, fmt::format("{}/{}/{}", service.ns, service.name, number));
  switch (service.behaviour) {
    case Behaviour::kTraining:
      return {&service, fmt::format("{}-{}-{}", service.name, number, RandomHex(own_seed, 5)), nullptr,
              kTrainingSince};
    case Behaviour::kNotebook:
      return {&service, fmt::format("{}-{}", service.name, number), nullptr, kNow - 4 * 24h};
    case Behaviour::kServing:
      break;
  }
  // The number keeps the names of a large cluster apart.
  const std::string suffix = fmt::format("{}{:02x}", RandomHex(own_seed, 3), number);
  return {&service, fmt::format("{}-{}-{}", service.name, TemplateHash(service), suffix), nullptr,
          kNow - kHistory - 24h};
}

}  // namespace

double Noise(uint64_t seed, uint64_t index) {
  return static_cast<double>(Mix(Mix(seed) + index) >> 11) * 0x1.0p-53;
}

std::string RandomHex(uint64_t seed, size_t digits) {
  std::string hex;
  while (hex.size() < digits) hex += fmt::format("{:016x}", Mix(seed + hex.size() + 1));
  return hex.substr(0, digits);
}

uint64_t SeedFor(uint64_t seed, std::string_view name) {
  for (const char c : name) seed = Mix(seed + static_cast<unsigned char>(c));
  return seed;
}

int SliceMemoryMiB(std::string_view profile) {
  std::string_view gigabytes = profile.substr(profile.find('.') + 1);
  ConsumeSuffix(gigabytes, "gb");
  return static_cast<int>(ParseInteger(gigabytes).value_or(0)) * 1024 - 512;
}

std::string TemplateHash(const Service& service) { return RandomHex(SeedFor(0, service.name), 9); }

SampleCluster::SampleCluster(ClusterPlan outline) : plan(std::move(outline)) {
  for (const NodeGroup& group : plan.groups) {
    for (int number = 1; number <= group.nodes; ++number) {
      const bool last = number == group.nodes;
      nodes.push_back({&group, fmt::format("{}-{}-{}", plan.name, group.name, number),
                       fmt::format("10.{}.{}.{}", plan.seed, nodes.size() / 250, nodes.size() % 250 + 2),
                       last && group.last_is_cordoned, last && group.last_gpu_is_lost});
    }
  }
  std::vector<size_t> first_device = {0};
  for (const SampleNode& node : nodes) {
    AddDevices(node, plan.seed, devices);
    first_device.push_back(devices.size());
  }
  for (const Service& service : plan.services) {
    for (int number = 0; number < service.pods; ++number) pods.push_back(MakePod(service, plan.seed, number));
  }

  // Each pod tries the nodes in turn, starting where the last one went.
  size_t at = 0;
  for (SamplePod& pod : pods) {
    if (pod.service->units == 0) pod.node = &nodes[++at % nodes.size()];
    for (size_t tried = 0; tried < nodes.size() && pod.node == nullptr; ++tried) {
      const size_t node = at % nodes.size();
      if (!TryNode(pod, std::span(devices).subspan(first_device[node],
                                                   first_device[node + 1] - first_device[node]))) {
        ++at;
      }
    }
  }
}

}  // namespace gpuplan::demo
