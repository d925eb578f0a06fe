#include "fleet/join.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "fleet/devices.h"
#include "fleet/holders.h"
#include "fleet/layout.h"
#include "fleet/node_finder.h"
#include "fleet/observed.h"
#include "fleet/owners.h"
#include "fleet/pools.h"
#include "fleet/readings.h"
#include "fleet/states.h"

namespace gpuplan {
namespace {

// All that the inputs hold about one node.
struct NodeInputs {
  const Node* node = nullptr;
  std::vector<const Pod*> gpu_pods;
  bool has_pods = false;
  std::vector<Gpu> gpus;
};

std::string HostOf(const Subject& subject) {
  return subject.hosts.empty() ? subject.address : subject.hosts.front();
}

bool IsPlausible(const NodeLayout& layout) {
  return layout.gpus <= limits::kGpusPerNode && std::ranges::all_of(layout.offers, [](const Offer& offer) {
           return offer.devices <= limits::kGpusPerNode && offer.replicas <= limits::kReplicasPerDevice;
         });
}

class Joiner {
 public:
  Joiner(const ClusterInputs& inputs, const Settings& settings)
      : inputs_(inputs), objects_(inputs.objects), settings_(settings) {}

  Cluster Join(Notes& notes) && {
    cluster_.name = inputs_.name;
    cluster_.pods_listed = objects_.Listed("Pod");
    GatherObjects();
    GatherTelemetry();
    std::vector<std::string> names = Keys(nodes_);
    std::ranges::sort(names, NaturalLess);
    for (const std::string& name : names) JoinNode(name, nodes_[name]);
    cluster_.pools = AssignPools(cluster_.gpus);
    cluster_.pending = FindPending(objects_, cluster_.gpus, settings_.team_label);
    Report(notes);
    return std::move(cluster_);
  }

 private:
  void GatherObjects() {
    for (const Node& node : objects_.nodes) nodes_[node.meta.name].node = &node;
    for (const Pod& pod : objects_.pods) {
      if (!pod.IsBound()) continue;
      NodeInputs& node = nodes_[pod.node];
      node.has_pods = true;
      if (RequestsGpus(pod.requests)) node.gpu_pods.push_back(&pod);
    }
  }

  void GatherTelemetry() {
    const NodeFinder finder(objects_);
    for (const ObservedGpu& observed : Observe(inputs_.latest)) {
      Gpu gpu = GpuFromTelemetry(observed);
      exporter_names_pods_ |= !gpu.AllHolders().empty();
      gpu.node = finder.ByNameOrAddress(observed.subject);
      const bool is_known = FindObject(objects_.nodes, "", gpu.node) != nullptr;
      if (gpu.node.empty()) gpu.node = HostOf(observed.subject);
      if (HasImpossibleReading(observed)) clamped_.push_back(gpu.node);
      if (is_known || !objects_.Listed("Node")) {
        nodes_[gpu.node].gpus.push_back(std::move(gpu));
      } else {
        Unmatch(gpu);
      }
    }
  }

  void Unmatch(const Gpu& gpu) { cluster_.unmatched.push_back({gpu.uuid, gpu.node, gpu.model}); }

  NodeLayout LayoutOf(const Node& node, bool has_telemetry) {
    const std::optional<NodeLayout> layout = DescribeNode(node);
    if (!layout) return {};
    const bool plausible = IsPlausible(*layout);
    if ((!plausible || !layout->gpus) && !has_telemetry) uncounted_.push_back(node.meta.name);
    if (plausible && layout->gpus_estimated && !has_telemetry) estimated_.push_back(node.meta.name);
    return plausible ? *layout : NodeLayout{};
  }

  void JoinNode(const std::string& name, NodeInputs& inputs) {
    std::vector<Gpu>& gpus = inputs.gpus;
    NodeLayout layout;
    StateContext context{.idle_below = settings_.thresholds.idle_below,
                         .exporter_names_pods = exporter_names_pods_};
    if (inputs.node != nullptr) {
      layout = LayoutOf(*inputs.node, !gpus.empty());
      for (const Gpu& surplus : FitToLayout(layout, gpus)) Unmatch(surplus);
      context.pods_listed = cluster_.pods_listed;
      for (Gpu& gpu : gpus) gpu.node_unavailable = inputs.node->cordoned || inputs.node->ready == false;
    } else {
      AssumeUsualResources(inputs.gpu_pods, gpus);
      context.pods_listed = inputs.has_pods;  // Otherwise the name may not be a node's at all.
    }
    for (Gpu& gpu : gpus) gpu.node = name;
    for (const Pod* pod : PlaceHolders(objects_, inputs.gpu_pods, gpus)) {
      unplaced_.push_back(pod->meta.ns + "/" + pod->meta.name);
    }
    MarkUnhealthy(layout, gpus);
    for (Gpu& gpu : gpus) {
      SumSlices(gpu);
      DecideState(context, gpu);
      DescribeHolders(gpu);
      for (Slice& slice : gpu.slices) DescribeHolders(slice);
      for (const Device* device : gpu.Devices()) {
        judged_without_pods_ |= !context.pods_listed && device->held == Held::kNo;
      }
    }
    Append(cluster_.gpus, std::move(gpus));
  }

  void DescribeHolders(Device& device) {
    for (Holder& holder : device.holders) {
      Holder described = DescribeHolder(objects_, holder.pod, settings_.team_label);
      holder.owners = std::move(described.owners);
      holder.team = std::move(described.team);
      any_inferred_ |= holder.inferred;
    }
  }

  void Report(Notes& notes) {
    const auto listing = [](std::vector<std::string> names) {
      const size_t count = names.size();
      std::ranges::sort(names, NaturalLess);
      names.erase(std::ranges::unique(names).begin(), names.end());
      return Arguments{{"count", count}, {"names", JoinSome(names)}};
    };
    std::vector<std::string> hosts;
    hosts.reserve(cluster_.unmatched.size());
    for (const UnmatchedGpu& gpu : cluster_.unmatched)
      hosts.push_back(gpu.host.empty() ? gpu.uuid : gpu.host);

    if (!hosts.empty()) notes.Warn("note.unmatched", listing(hosts));
    if (!uncounted_.empty()) notes.Gap("note.uncounted-nodes", listing(uncounted_));
    if (!unplaced_.empty()) notes.Gap("note.unplaced-pods", listing(unplaced_));
    if (!clamped_.empty()) notes.Warn("note.clamped", listing(clamped_));
    if (!estimated_.empty()) notes.Assume("note.gpus-from-slices", listing(estimated_));
    if (!objects_.Listed("Node") && !cluster_.gpus.empty()) notes.Assume("note.no-nodes");
    if (any_inferred_) notes.Assume("note.holders-inferred");
    if (judged_without_pods_)
      notes.Assume("note.no-pods", {{"idleBelow", Ratio{settings_.thresholds.idle_below}}});
  }

  const ClusterInputs& inputs_;
  const Objects& objects_;
  const Settings& settings_;
  NameMap<NodeInputs> nodes_;
  Cluster cluster_;
  bool exporter_names_pods_ = false;

  // What the notes will report.
  std::vector<std::string> uncounted_;
  std::vector<std::string> estimated_;
  std::vector<std::string> unplaced_;
  std::vector<std::string> clamped_;
  bool any_inferred_ = false;
  bool judged_without_pods_ = false;
};

}  // namespace

Cluster JoinCluster(const ClusterInputs& inputs, const Settings& settings, Notes& notes) {
  return Joiner(inputs, settings).Join(notes);
}

}  // namespace gpuplan
