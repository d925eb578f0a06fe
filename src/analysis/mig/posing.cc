#include "analysis/mig/posing.h"

#include <algorithm>
#include <set>
#include <span>

#include "fleet/layout.h"
#include "fleet/node_match.h"
#include "sched/live_jobs.h"
#include "sched/pod_shape.h"

namespace gpuplan::mig {
namespace {

// Equal for constraints that select the same nodes in the same words.
void AppendKey(const NodeConstraints& constraints, std::string& key) {
  const auto add = [&](std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) key.append(word).push_back('\0');
  };
  for (const auto& [label, value] : constraints.selector.Entries()) add({"selector", label, value});
  for (const std::vector<Requirement>& term : constraints.affinity) {
    add({"term"});
    for (const Requirement& each : term) {
      add({"requirement", each.key, each.op});
      for (const std::string& value : each.values) add({"value", value});
    }
  }
  for (const Toleration& each : constraints.tolerations) {
    add({"toleration", each.key, each.value, each.effect, each.any_value ? "any" : ""});
  }
  add({"end"});
}

// Where it may run depends on other pods, or on volumes that were not read.
bool IsTied(const PodShape& shape) {
  const PodSpec& spec = *shape.spec;
  return shape.has_unchecked_volumes || !spec.ports.empty() ||
         std::ranges::any_of(spec.affinities, [](const PodAffinity& term) { return !term.weight; }) ||
         std::ranges::any_of(spec.spread, &SpreadConstraint::required);
}

class Poser {
 public:
  Poser(const Stock& stock, const Candidates& candidates, const ClusterView& view, Time clock)
      : stock_(stock),
        candidates_(candidates),
        view_(view),
        clock_(clock),
        posed_{.problem = {stock.geometry}} {
    for (const StockNode& node : stock.nodes) {
      for (const GpuPod& holder : node.holders) {
        for (const auto& [name, amount] : holder.pod->requests) {
          if (!IsGpuResource(name) && !Has(resources_, name)) resources_.push_back(name);
        }
      }
    }
    for (const PendingPod& pod : view.cluster.pending)
      awaited_pools_.insert(pod.pools.begin(), pod.pools.end());
  }

  Posed Pose() && {
    for (const StockNode& node : stock_.nodes) AddSite(node);
    return std::move(posed_);
  }

 private:
  [[nodiscard]] Amounts DemandOf(const Pod& pod) const {
    Amounts demand;
    demand.reserve(resources_.size());
    for (const std::string& name : resources_)
      demand.push_back(name == "pods" ? 1 : Amount(pod.requests, name));
    return demand;
  }

  // Pods without GPUs count as coming back after a drain.
  [[nodiscard]] Amounts RoomOn(const StockNode& node) const {
    Amounts room;
    room.reserve(resources_.size());
    for (const std::string& name : resources_) {
      const bool is_unlimited = name == "pods" && !node.node->allocatable.contains(name);
      room.push_back(is_unlimited ? limits::kResourceAmount : Amount(node.node->allocatable, name));
    }
    for (const Pod* pod : node.others)
      std::ranges::transform(room, DemandOf(*pod), room.begin(), std::minus());
    return room;
  }

  // The product label is left out: it changes with the layout, and so does a resized pod's selector.
  size_t ReachOf(const PodShape& shape) {
    NodeConstraints constraints = shape.spec->nodes;
    constraints.selector.Clear();
    for (const auto& [label, value] : shape.spec->nodes.selector.Entries()) {
      if (label != kProductLabel) constraints.selector.Add(label, value);
    }
    std::string key;
    AppendKey(constraints, key);
    for (const auto& [claim, nodes] : shape.volumes) AppendKey(nodes, key);
    std::vector<std::vector<bool>>& reaches = posed_.problem.reaches;
    const auto [entry, is_new] = reach_by_key_.try_emplace(std::move(key), reaches.size());
    if (!is_new) return entry->second;
    std::vector<bool>& reach = reaches.emplace_back();
    reach.reserve(stock_.nodes.size());
    for (const StockNode& each : stock_.nodes) {
      const Node& node = *each.node;
      const auto is_near = [&](const PodShape::BoundVolume& volume) {
        return SelectsNode(volume.second, node);
      };
      reach.push_back(SelectsNode(constraints, node) && std::ranges::all_of(shape.volumes, is_near) &&
                      FirstUntolerated(node.taints, constraints.tolerations) == nullptr);
    }
    return entry->second;
  }

  [[nodiscard]] std::optional<Spared> WhyItStays(const GpuPod& holder, bool could_return) const {
    const Candidate* candidate = candidates_.Of(holder.pod);
    if (candidate == nullptr || candidate->is_kept) return Spared::kKept;
    if (!candidate->smallest && LosesWork(*holder.pod, *candidate)) return Spared::kLosesWork;
    if (candidate->is_refused || (!could_return && !candidate->smallest)) {
      return Spared::kCannotReturn;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<SparedNode> WhySpared(const StockNode& node,
                                                    const std::vector<bool>& could_return) const {
    const auto spared = [&](Spared why, const Pod* pod = nullptr) {
      const bool is_named = pod != nullptr && !view_.inputs.IsAnonymous(pod->meta.ns);
      return SparedNode{node.node->meta.name, stock_.model, why,
                        is_named ? pod->meta.ns + "/" + pod->meta.name : ""};
    };
    for (size_t i = 0; i < node.holders.size(); ++i) {
      if (const auto why = WhyItStays(node.holders[i], could_return[i]))
        return spared(*why, node.holders[i].pod);
    }
    for (const Pod* pod : node.others) {
      if (!pod->meta.owner) return spared(Spared::kLosesWork, pod);
      if (KeepOn(pod->meta).until > clock_) return spared(Spared::kKept, pod);
    }
    for (const Gpu& gpu : std::span(node.first_gpu, static_cast<size_t>(node.gpus))) {
      const auto is_awaited = [&](const Slice& slice) { return awaited_pools_.contains(slice.pool); };
      if (std::ranges::any_of(gpu.slices, is_awaited)) return spared(Spared::kAwaited);
    }
    // Nothing was measured of whatever its slices were cut for.
    const bool has_slices = node.offered[kWhole] < node.gpus;
    const bool holds_slices =
        std::ranges::any_of(node.holders, [](const GpuPod& pod) { return pod.size != kWhole; });
    return has_slices && !holds_slices ? std::optional(spared(Spared::kUnusedSlices)) : std::nullopt;
  }

  void AddTenant(const Pod* pod, Tenant tenant) {
    Problem& problem = posed_.problem;
    const Candidate* candidate = candidates_.Of(pod);
    size_t group = problem.groups.size();
    if (candidate->smallest) group = group_of_.try_emplace(candidate, group).first->second;
    if (group == problem.groups.size()) {
      problem.groups.push_back({.smallest = candidate->smallest.value_or(tenant.home.size)});
    }
    problem.groups[group].tenants.push_back(problem.tenants.size());
    problem.tenants.push_back(std::move(tenant));
    posed_.pods.push_back(pod);
  }

  void AddSite(const StockNode& node) {
    const SiteId id = posed_.problem.sites.size();
    std::vector<Tenant> tenants;
    std::vector<bool> could_return;
    for (const GpuPod& holder : node.holders) {
      const Pod& pod = *holder.pod;
      const SharedShape shape = ShapeOfPod(pod.meta.ns, {}, SpecOf(pod), view_.inputs.objects, true);
      const size_t reach = ReachOf(*shape);
      could_return.push_back(posed_.problem.reaches[reach][id]);
      tenants.push_back({{id, holder.size},
                         holder.units,
                         DemandOf(pod),
                         IsTied(*shape) ? std::nullopt : std::optional(reach)});
    }
    const std::optional<SparedNode> spared = WhySpared(node, could_return);
    if (spared) posed_.spared.push_back(*spared);
    Site site{.gpus = node.gpus, .offered = node.offered, .room = RoomOn(node), .may_drain = !spared};
    Amounts at_home(resources_.size());
    for (size_t i = 0; i < tenants.size(); ++i) {
      const Candidate* candidate = candidates_.Of(node.holders[i].pod);
      if (site.may_drain || (candidate != nullptr && candidate->smallest)) {
        std::ranges::transform(at_home, tenants[i].demand, at_home.begin(), std::plus());
        AddTenant(node.holders[i].pod, std::move(tenants[i]));
      } else {
        site.fixed[tenants[i].home.size] += tenants[i].units;
        std::ranges::transform(site.room, tenants[i].demand, site.room.begin(), std::minus());
      }
    }
    // On a node that is overcommitted, those that are there can still stay.
    std::ranges::transform(site.room, at_home, site.room.begin(),
                           [](int64_t a, int64_t b) { return std::max(a, b); });
    posed_.problem.sites.push_back(std::move(site));
  }

  const Stock& stock_;
  const Candidates& candidates_;
  const ClusterView& view_;
  Time clock_;
  Posed posed_;
  std::vector<std::string> resources_ = {"cpu", "memory", "pods"};
  std::set<std::string> awaited_pools_;
  NameMap<size_t> reach_by_key_;
  std::map<const Candidate*, size_t> group_of_;
};

}  // namespace

Posed Pose(const Stock& stock, const Candidates& candidates, const ClusterView& view, Time clock) {
  return Poser(stock, candidates, view, clock).Pose();
}

}  // namespace gpuplan::mig
