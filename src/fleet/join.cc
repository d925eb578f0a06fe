#include "fleet/join.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "fleet/devices.h"
#include "fleet/grants.h"
#include "fleet/holders.h"
#include "fleet/layout.h"
#include "fleet/node_finder.h"
#include "fleet/node_health.h"
#include "fleet/observed.h"
#include "fleet/owners.h"
#include "fleet/pools.h"
#include "fleet/readings.h"
#include "fleet/stacks/dra.h"
#include "fleet/stacks/fractions.h"
#include "fleet/states.h"

namespace gpuplan {
namespace {

// All that the inputs hold about one node.
struct NodeInputs {
  const Node* node = nullptr;
  std::vector<const Pod*> gpu_pods;
  bool has_pods = false;
  std::vector<Gpu> gpus;
  std::vector<DeclaredGpu> dra_gpus;
  std::vector<Assignment> assignments;
};

// DRA and a device plugin may publish the same GPUs, which are never added up.
void AddDra(const std::vector<DeclaredGpu>& declared, NodeLayout& layout) {
  if (declared.empty()) return;
  layout.gpus = std::max<int64_t>(layout.gpus.value_or(0), std::ssize(declared));
  layout.gpus_estimated = false;
  Append(layout.declared, declared);
}

void OfferThroughDra(std::vector<Gpu>& gpus) {
  for (Gpu& gpu : gpus) {
    for (Device* device : gpu.Devices()) {
      if (!device->resource.empty()) continue;
      device->resource = "gpu.nvidia.com";
      device->sharing = GpuType::kFull;
      device->replicas = 1;
    }
  }
}

bool IsPlausible(const NodeLayout& layout) {
  return layout.gpus <= limits::kGpusPerNode && std::ranges::all_of(layout.offers, [](const Offer& offer) {
           return offer.devices <= limits::kGpusPerNode && offer.replicas <= limits::kReplicasPerDevice;
         });
}

class Joiner {
 public:
  Joiner(const ClusterInputs& inputs, const Settings& settings, std::optional<Time> clock)
      : inputs_(inputs),
        objects_(inputs.objects),
        settings_(settings),
        cluster_{.rejecting = FindRejectingNodes(objects_, clock)} {}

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
      if (UsesGpus(pod)) node.gpu_pods.push_back(&pod);
      for (const Grant& grant : pod.grants) node.assignments.push_back({{pod.meta.ns, pod.meta.name}, grant});
    }
    for (auto& [name, dra] : DescribeDraNodes(objects_)) {
      if (objects_.Listed("Node") && FindObject(objects_.nodes, "", name) == nullptr) continue;
      nodes_[name].dra_gpus = std::move(dra.gpus);
      Append(nodes_[name].assignments, std::move(dra.assignments));
    }
  }

  void GatherTelemetry() {
    if (inputs_.latest.empty()) return;
    const NodeFinder finder(objects_);
    const std::set<std::string> stale = StaleGpus(inputs_);
    for (const ObservedGpu& observed : Observe(inputs_.latest)) {
      Gpu gpu = GpuFromTelemetry(observed);
      has_telemetry_ = true;
      if (stale.contains(GpuKey(observed.subject))) ForgetReadings(gpu);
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

  // Makes the node's GPUs, and returns whether all that could hold them was listed.
  bool BuildGpus(NodeInputs& inputs, NodeLayout& layout) {
    std::vector<Gpu>& gpus = inputs.gpus;
    if (inputs.node == nullptr && inputs.dra_gpus.empty()) {
      const bool only_holders = !has_telemetry_ && !objects_.Listed("Node");
      ApplyAssignments(inputs.assignments, only_holders, gpus);
      if (only_holders) AddRequested(inputs.gpu_pods, gpus);
      AssumeUsualResources(inputs.gpu_pods, gpus);
      for (Gpu& gpu : gpus) {
        for (Device* device : gpu.Devices()) {
          if (only_holders) device->replicas = std::nullopt;  // So that no pool's size seems known.
        }
        only_held_seen_ |= only_holders;
      }
      return inputs.has_pods;  // Otherwise the name may not be a node's at all.
    }
    if (inputs.node != nullptr) layout = LayoutOf(*inputs.node, !gpus.empty() || !inputs.dra_gpus.empty());
    AddDra(inputs.dra_gpus, layout);
    AddDeclared(layout.declared, gpus);
    for (const Gpu& surplus : FitToLayout(layout, gpus)) Unmatch(surplus);
    if (inputs.node != nullptr) MarkStarts(inputs.node->mig_placements, gpus);
    const bool only_dra = layout.offers.empty();
    if (!inputs.dra_gpus.empty()) OfferThroughDra(gpus);
    ApplyAssignments(inputs.assignments, false, gpus);

    if (inputs.node != nullptr && !inputs.node->totals.empty()) return true;
    // Where no ResourceSlice offers GPUs, a pod's claims are for something else, such as an NVLink domain.
    if (inputs.dra_gpus.empty()) return cluster_.pods_listed;
    if (objects_.Listed("ResourceClaim")) return only_dra || cluster_.pods_listed;
    return cluster_.pods_listed && std::ranges::none_of(inputs.gpu_pods, &Pod::has_claims);
  }

  [[nodiscard]] bool IsUnavailable(const Node& node) const {
    return node.cordoned || node.ready == false ||
           std::ranges::find(cluster_.rejecting, node.meta.name, &RejectingNode::name) !=
               cluster_.rejecting.end();
  }

  void JoinNode(const std::string& name, NodeInputs& inputs) {
    std::ranges::stable_sort(inputs.gpu_pods, {}, &Pod::fill_order);
    std::vector<Gpu>& gpus = inputs.gpus;
    NodeLayout layout;
    const StateContext context{settings_.thresholds.idle_below, BuildGpus(inputs, layout),
                               exporter_names_pods_};
    cluster_.holdings_listed |= context.pods_listed || cluster_.pods_listed;
    for (Gpu& gpu : gpus) {
      gpu.node = name;
      gpu.node_unavailable = inputs.node != nullptr && IsUnavailable(*inputs.node);
    }
    for (const Pod* pod : PlaceHolders(objects_, inputs.gpu_pods, gpus)) {
      unplaced_.push_back(pod->meta.ns + "/" + pod->meta.name);
    }
    ShareFractions(objects_, inputs.gpu_pods, gpus);
    ApplyTotals(layout, gpus);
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
      if (holder.owners.empty()) holder.owners = std::move(described.owners);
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
    for (const UnmatchedGpu& gpu : cluster_.unmatched) {
      hosts.push_back(gpu.host.empty() ? gpu.uuid : gpu.host);
    }

    if (!hosts.empty()) notes.Warn("note.unmatched", listing(hosts));
    if (!uncounted_.empty()) notes.Gap("note.uncounted-nodes", listing(uncounted_));
    if (!unplaced_.empty()) notes.Gap("note.unplaced-pods", listing(unplaced_));
    if (!clamped_.empty()) notes.Warn("note.clamped", listing(clamped_));
    if (!estimated_.empty()) notes.Assume("note.gpus-from-slices", listing(estimated_));
    if (only_held_seen_) notes.Gap("note.only-held");
    if (!objects_.Listed("Node") && !only_held_seen_ && !cluster_.gpus.empty()) notes.Assume("note.no-nodes");
    if (any_inferred_) notes.Assume("note.holders-inferred");
    if (judged_without_pods_) {
      notes.Assume("note.no-pods", {{"idleBelow", Ratio{settings_.thresholds.idle_below}}});
    }
  }

  const ClusterInputs& inputs_;
  const Objects& objects_;
  const Settings& settings_;
  NameMap<NodeInputs> nodes_;
  Cluster cluster_;
  bool has_telemetry_ = false;
  bool exporter_names_pods_ = false;

  // What the notes will report.
  std::vector<std::string> uncounted_;
  std::vector<std::string> estimated_;
  std::vector<std::string> unplaced_;
  std::vector<std::string> clamped_;
  bool only_held_seen_ = false;
  bool any_inferred_ = false;
  bool judged_without_pods_ = false;
};

}  // namespace

Cluster JoinCluster(const ClusterInputs& inputs, const Settings& settings, std::optional<Time> clock,
                    Notes& notes) {
  return Joiner(inputs, settings, clock).Join(notes);
}

}  // namespace gpuplan
