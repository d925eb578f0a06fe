#include "sched/placement/growth.h"

#include "fleet/layout.h"
#include "fleet/node_match.h"
#include "sched/placement/filter.h"

namespace gpuplan {
namespace {

Resources AsOneNode(Resources capacity) {
  capacity["nodes"] = 1;
  return capacity;
}

// The first limit that this much more would pass.
const Resources::value_type* LimitPassed(const Growth::Pool& pool, const Resources& capacity) {
  const Resources more = AsOneNode(capacity);
  const auto passed = std::ranges::find_if(pool.spec.limits, [&](const auto& limit) {
    return Amount(pool.used, limit.first) + Amount(more, limit.first) > limit.second;
  });
  return passed != pool.spec.limits.end() ? &*passed : nullptr;
}

bool IsLargeEnough(const Node& node, const Resources& requests) {
  return std::ranges::all_of(
      requests, [&](const auto& each) { return each.second <= Amount(node.allocatable, each.first); });
}

}  // namespace

Growth::Growth(const Objects& objects, const NameMap<Resources>& daemons, bool in_the_long_run) {
  const std::set<std::string> starting = NodesStarting(objects);
  std::vector<const NodeClaim*> arriving;
  for (const NodeClaim& claim : objects.node_claims) {
    if (!in_the_long_run && IsArriving(claim, objects)) arriving.push_back(&claim);
  }
  for (const NodePool& spec : objects.node_pools) {
    Pool& pool = pools_.emplace_back(Pool{spec, KindsOf(spec, objects, daemons)});
    for (const Node& node : objects.nodes) {
      const bool is_replaced = in_the_long_run && (node.cordoned || node.ready == false);
      if (IsMember(node.meta, spec) && !is_replaced && !starting.contains(node.meta.name)) {
        AddResources(pool.used, AsOneNode(node.capacity));
      }
    }
    for (const NodeClaim* claim : arriving) {
      if (IsMember(claim->meta, spec)) AddResources(pool.used, AsOneNode(claim->capacity));
    }
    for (const auto& [name, amount] : spec.used) pool.used[name] = std::max(pool.used[name], amount);
  }
  std::ranges::stable_sort(pools_, std::greater(), [](const Pool& pool) { return pool.spec.weight; });
  for (const NodeClaim* claim : arriving) {
    Node& node =
        arriving_.emplace_back(Node{claim->meta, claim->capacity, claim->allocatable, claim->taints});
    if (!claim->node.empty()) node.meta.name = claim->node;
    node.meta.labels.Add(kHostnameLabel, node.meta.name);
  }
}

std::optional<Growth::Launch> Growth::LaunchFor(const PodShape& shape, bool largest, Hosts& hosts,
                                                const Objects& objects) {
  for (size_t at = 0; at < pools_.size(); ++at) {
    Pool& pool = pools_[at];
    const std::vector<NodeKind>& kinds = pool.kinds.known;
    for (size_t i = 0; pool.spec.grows && i < kinds.size(); ++i) {
      const NodeKind& kind = kinds[largest ? kinds.size() - 1 - i : i];
      if (!IsLargeEnough(kind.node, shape.requests) || LimitPassed(pool, kind.node.capacity) != nullptr) {
        continue;
      }
      for (Node& node : LabelledFor(shape.spec->nodes, kind.node, pool.spec)) {
        // No real node has a space in its name.
        node.meta.name = fmt::format("new {} {}", pool.spec.meta.name, Amount(pool.used, "nodes") + 1);
        node.meta.labels.Add(kHostnameLabel, node.meta.name);
        const HostId host = hosts.Put(std::move(node));
        if (!Filter(shape, hosts, objects).Check(host)) {
          AddResources(pool.used, AsOneNode(kind.node.capacity));
          return Launch{host, at, kind.node.capacity, kind.is_estimate};
        }
        hosts.DropLast();
      }
    }
  }
  return std::nullopt;
}

void Growth::Cancel(const Launch& launch, Hosts& hosts) {
  for (const auto& [name, amount] : AsOneNode(launch.capacity)) pools_[launch.pool].used[name] -= amount;
  hosts.DropLast();
}

Reasons Growth::Explain(const PodShape& shape, int64_t count) const {
  Resources of_all = shape.requests;
  for (auto& [name, amount] : of_all) amount = Times(amount, count);
  Reasons reasons;
  const bool wants_gpus = GpusOf(shape) != GpuCount();
  for (const Pool& pool : pools_) {
    if (!pool.spec.grows || !MayServe(pool.spec, shape.spec->nodes)) continue;
    const auto suitable = std::ranges::find_if(pool.kinds.known, [&](const NodeKind& kind) {
      const auto is_selected = [&](const Node& node) { return SelectsNode(shape.spec->nodes, node); };
      return IsLargeEnough(kind.node, shape.requests) &&
             std::ranges::any_of(LabelledFor(shape.spec->nodes, kind.node, pool.spec), is_selected);
    });
    const bool is_known = suitable != pool.kinds.known.end();
    if (!is_known && !(wants_gpus ? pool.kinds.others_have_gpus : pool.kinds.has_others)) continue;
    Arguments arguments = {{"pool", pool.spec.meta.name}};
    if (const auto* limit = LimitPassed(pool, is_known ? suitable->node.capacity : of_all)) {
      Append(arguments, {{"resource", limit->first}, {"limit", AmountText(limit->first, limit->second)}});
      reasons.push_back({Blocker::kCapacity, {"why.pool-limit", arguments}});
    } else if (!is_known) {
      reasons.insert(reasons.begin(), {Blocker::kUnknown, {"why.pool-unknown", arguments}});
    } else if (!shape.claims.empty()) {
      reasons.insert(reasons.begin(), {Blocker::kUnknown, {"why.pool-devices", arguments}});
    }
  }
  if (reasons.empty()) reasons.push_back({Blocker::kCapacity, {"why.no-pool"}});
  return reasons;
}

std::optional<int64_t> NodesLeft(const Growth::Pool& pool, const Resources& capacity) {
  if (!pool.spec.grows) return 0;
  std::optional<int64_t> left;
  for (const auto& [name, amount] : AsOneNode(capacity)) {
    const int64_t* limit = FindOrNull(pool.spec.limits, name);
    if (limit == nullptr || amount == 0) continue;
    const int64_t fitting = std::max<int64_t>(0, *limit - Amount(pool.used, name)) / amount;
    left = std::min(left.value_or(fitting), fitting);
  }
  return left;
}

}  // namespace gpuplan
