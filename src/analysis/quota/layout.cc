// Where GPUs and jobs lie: scattered jobs, distant NICs, and free GPUs that no large pod can use.

#include "fleet/layout.h"

#include <set>

#include "analysis/quota/review.h"
#include "base/text.h"

namespace gpuplan {
namespace {

constexpr std::array kNvlinkLabels = {"nvidia.com/gpu.clique", "network.topology.nvidia.com/accelerator"};
// Each provider's, from the narrowest.
constexpr std::array kSwitchLabels = {
    "network.topology.nvidia.com/leaf",      "network.topology.nvidia.com/block",
    "network.topology.nvidia.com/spine",     "cloud.google.com/gce-topology-subblock",
    "cloud.google.com/gce-topology-block",   "topology.k8s.aws/network-node-layer-3",
    "topology.k8s.aws/network-node-layer-2", "topology.kubernetes.io/rack"};

// The labels that name a domain in full, the widest first. A rack's name may repeat in another block.
using Level = std::vector<std::string>;

std::vector<Level> LevelsOf(const Objects& setup) {
  std::vector<Level> levels;
  levels.reserve(kNvlinkLabels.size() + kSwitchLabels.size());
  for (const char* label : kNvlinkLabels) levels.push_back({label});
  for (const kueue::Topology& topology : setup.topologies) {
    for (auto end = topology.levels.end(); end != topology.levels.begin(); --end) {
      if (end[-1] != kHostnameLabel) levels.emplace_back(topology.levels.begin(), end);
    }
  }
  for (const char* label : kSwitchLabels) levels.push_back({label});
  return levels;
}

// Empty if the node lacks a label.
std::string DomainOf(const Node& node, const Level& level) {
  std::vector<std::string> path;
  for (const std::string& label : level) {
    if (path.emplace_back(node.meta.labels[label]).empty()) return "";
  }
  return Join(path, "/");
}

class ScatterFinder {
 public:
  explicit ScatterFinder(Review& review)
      : review_(review), hosts_(review.twin.Nodes().hosts), levels_(LevelsOf(review.scene.setup)) {}

  void Check(const TwinJob& job) {
    std::vector<const Resident*> pods;
    for (const PodId pod : job.pods) {
      if (GpusOf(*hosts_.PodAt(pod).shape).gpus > 0) pods.push_back(&hosts_.PodAt(pod));
    }
    for (size_t level = 0; pods.size() > 1 && level < levels_.size(); ++level) {
      std::set<std::string> domains;
      for (const Resident* pod : pods) domains.insert(DomainOf(hosts_[pod->host].node, levels_[level]));
      if (domains.size() < 2 || domains.contains("")) continue;
      const size_t fewest = FewestDomains(*pods.front(), std::ssize(pods), level);
      if (fewest >= domains.size()) continue;
      const std::string& label = levels_[level].back();
      review_
          .Find("job-scattered", Severity::kWatch, NameOfJob(job).Text(),
                {{"count", domains.size()},
                 {"fewest", fewest},
                 {"level", label},
                 {"names", JoinSome({domains.begin(), domains.end()})},
                 {"domains", Term{Has(kNvlinkLabels, label) ? "domains.nvlink" : "domains.network"}}})
          .Of(NameOfJob(job));
      return;
    }
  }

 private:
  // If the nodes of its model were empty.
  size_t FewestDomains(const Resident& pod, int64_t pods, size_t level) {
    const std::string resource = GpuResourceIn(pod.shape->requests);
    const int64_t each = Amount(pod.shape->requests, resource);
    if (each == 0) return std::numeric_limits<size_t>::max();
    const std::string_view model = hosts_[pod.host].node.meta.labels["nvidia.com/gpu.product"];
    const auto [known, is_new] = rooms_.try_emplace({level, resource, each, std::string(model)});
    if (is_new) {
      NameMap<int64_t> by_domain;
      for (const Node& node : review_.scene.setup.nodes) {
        if (node.meta.labels["nvidia.com/gpu.product"] == model) {
          by_domain[DomainOf(node, levels_[level])] += Amount(node.allocatable, resource) / each;
        }
      }
      by_domain.erase("");
      for (const auto& [domain, room] : by_domain) known->second.push_back(room);
      std::ranges::sort(known->second, std::greater());
    }
    size_t fewest = 0;
    while (pods > 0 && fewest < known->second.size()) pods -= known->second[fewest++];
    return pods > 0 ? std::numeric_limits<size_t>::max() : fewest;
  }

  Review& review_;
  const Hosts& hosts_;
  std::vector<Level> levels_;
  std::map<std::tuple<size_t, std::string, int64_t, std::string>, std::vector<int64_t>> rooms_;
};

bool IsNicResource(std::string_view name) {
  return std::ranges::any_of(std::array{"rdma", "hostdev", "sriov", "mlnx", "/efa", "roce", "infiniband"},
                             [&](const char* part) { return Contains(name, part); });
}

// By the NUMA zones that it publishes, where those list NICs at all.
int64_t GpusInZonesWithoutNic(const NumaTopology& numa) {
  const auto has_nic = [](const NumaZone& zone) {
    return std::ranges::any_of(zone.allocatable,
                               [](const auto& each) { return each.second > 0 && IsNicResource(each.first); });
  };
  int64_t gpus = 0;
  for (const NumaZone& zone : numa.zones) gpus += has_nic(zone) ? 0 : GpusIn(zone.allocatable).gpus;
  return std::ranges::any_of(numa.zones, has_nic) ? gpus : 0;
}

void FindDistantNics(Review& review) {
  NameMap<int64_t> off_numa;  // GPUs by node.
  NameMap<int64_t> off_switch;
  for (const Gpu& gpu : review.scene.view.cluster.gpus) {
    const std::vector<std::string>& links = gpu.topology.nic_links;
    if (links.empty() || Has(links, "PIX") || Has(links, "PXB")) continue;
    ++(Has(links, "PHB") || Has(links, "NODE") ? off_switch : off_numa)[gpu.node];
  }
  for (const NumaTopology& numa : review.scene.setup.numa) {
    if (const int64_t gpus = GpusInZonesWithoutNic(numa); gpus > 0) {
      off_numa.try_emplace(numa.meta.name, gpus);
    }
  }
  for (const auto& [nodes, where] :
       {std::pair(&off_numa, "nic.numa"), std::pair(&off_switch, "nic.switch")}) {
    int64_t gpus = 0;
    for (const auto& [node, count] : *nodes) gpus += count;
    if (gpus == 0) continue;
    review.Find("gpu-far-from-nic", nodes == &off_numa ? Severity::kRisk : Severity::kWatch, "",
                {{"count", gpus}, {"names", JoinSome(Keys(*nodes))}, {"where", Term{where}}});
  }
}

struct RoomOnNodes {
  FreeRoom room;
  std::vector<const Node*> nodes;
  bool has_empty_node = false;

  void Add(const Node& node, int64_t free) {
    const int64_t size = Amount(node.allocatable, room.resource);
    nodes.push_back(&node);
    has_empty_node |= free == size;
    room.total += size;
    room.free += free;
    room.node_size = std::max(room.node_size, size);
    if (free > room.largest_pod) std::tie(room.largest_pod, room.nodes_for_it) = std::pair(free, 0);
    room.nodes_for_it += free > 0 && free == room.largest_pod ? 1 : 0;
  }
};

// By model and resource.
std::map<std::pair<std::string, std::string>, RoomOnNodes> FreeRoomOf(const Review& review) {
  const Hosts& hosts = review.twin.Nodes().hosts;
  std::map<std::pair<std::string, std::string>, RoomOnNodes> pools;
  for (HostId id = 0; id < hosts.Size(); ++id) {
    const Node& node = hosts[id].node;
    const std::optional<NodeLayout> layout =
        node.cordoned || node.ready == false ? std::nullopt : DescribeNode(node);
    for (const Offer& offer : layout ? layout->offers : std::vector<Offer>()) {
      if (Amount(node.allocatable, offer.resource) == 0 || !offer.profile.empty() ||
          offer.sharing != GpuType::kFull) {
        continue;
      }
      const FreeRoom none{review.scene.view.inputs.name, layout->model, offer.resource};
      pools.try_emplace({layout->model, offer.resource}, RoomOnNodes{none})
          .first->second.Add(node, std::max<int64_t>(0, hosts.Free(id, offer.resource)));
    }
  }
  return pools;
}

void FindFragmentation(const RoomOnNodes& pool, Review& review) {
  const FreeRoom& room = pool.room;
  const auto would_fit_if_packed = [&](const SharedShape& pod) {
    const int64_t wanted = Amount(pod->requests, room.resource);
    return wanted > room.largest_pod && wanted <= room.free &&
           std::ranges::any_of(pool.nodes, [&](const Node* node) { return Suits(*node, *pod); });
  };
  const auto waiter = std::ranges::find_if(review.report.waiting, [&](const WaitingJob& job) {
    return job.standing.blocker == Blocker::kFragmentation &&
           std::ranges::any_of(PodsLacking(review.scene.parties[job.party], review.scene),
                               would_fit_if_packed);
  });
  const bool waits = waiter != review.report.waiting.end();
  if (!waits && (room.free < room.node_size || pool.has_empty_node)) return;
  review.Find("fragmentation", waits ? Severity::kRisk : Severity::kWatch,
              room.model.empty() ? room.resource : room.model,
              {{"free", room.free},
               {"largest", room.largest_pod},
               {"size", room.node_size},
               {"job", waits ? waiter->name.Text() : ""},
               {"waits", Term{waits ? "fragmentation.waits" : "word.nothing"}}});
}

}  // namespace

void ReviewLayout(Review& review) {
  ScatterFinder finder(review);
  for (const TwinJob& job : review.twin.Jobs()) {
    if (job.is_gang || job.kind == "Job") finder.Check(job);
  }
  FindDistantNics(review);
  if (!review.scene.live.Listed("Pod")) return;
  for (const auto& [key, pool] : FreeRoomOf(review)) {
    review.report.room.push_back(pool.room);
    FindFragmentation(pool, review);
  }
}

}  // namespace gpuplan
